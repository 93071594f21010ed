"""Python's cycle collector, set for a process that is ontolink's own."""

import atexit
import gc


def collect_seldom() -> None:
    """Importing Numba and making mentions create many objects and few cycles, and exit need not look for any."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
