"""What the user is told while Numba compiles the kernels, on the first run in a new environment."""

import multiprocessing
import sys
import time
from functools import cache

from numba.core import event

_QUIET_SECONDS = 3.0
_REPORT_SECONDS = 10.0


@cache
def report_compiling() -> None:
    """From now on, show the progress of any compiling that takes long enough to be noticed."""
    event.register("numba:compile", _Progress())


class _Progress(event.Listener):
    """Numba sends these events only for a function that its cache does not hold."""

    def __init__(self) -> None:
        self._starts: list[float] = []
        self._compiled, self._seconds, self._report_at = 0, 0.0, _QUIET_SECONDS

    def on_start(self, compiling: event.Event) -> None:
        self._starts.append(time.monotonic())

    def on_end(self, compiling: event.Event) -> None:
        seconds = time.monotonic() - self._starts.pop()
        if self._starts or not compiling.data["dispatcher"].py_func.__module__.startswith("ontolink."):
            return
        self._compiled, self._seconds = self._compiled + 1, self._seconds + seconds
        if self._seconds >= self._report_at and multiprocessing.parent_process() is None:
            first = self._report_at == _QUIET_SECONDS
            why = ". This takes about a minute, and happens once." if first else f": {self._compiled} steps done"
            print(f"ontolink: compiling for this machine{why}", file=sys.stderr)
            self._report_at = self._seconds + _REPORT_SECONDS
