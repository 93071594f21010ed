"""What the compiled loops share. Importing this also spares Numba's first call a third of its time."""

import sys
from contextlib import suppress
from importlib import import_module

import numpy as np
from numba import njit

_BLAS = "scipy.linalg.cython_blas"

inlined = njit(cache=True, error_model="numpy", forceinline=True)
"""For a small function that inner loops call."""


def _start_numba_without_scipy() -> None:
    """Numba imports SciPy's linear algebra only to choose a loop for `np.correlate`. It does as well without."""
    if "scipy.linalg" not in sys.modules:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        try:
            with suppress(ImportError):
                import_module("numba.np.arraymath")
        finally:
            del sys.modules[_BLAS]


_start_numba_without_scipy()


@inlined
def put(out: np.ndarray, row: int, column: int, values: tuple[float, ...]) -> None:
    """Write values into a row, from a column on."""
    for at in range(len(values)):
        out[row, column + at] = values[at]


@inlined
def bit_count(mask: int) -> int:
    count = 0
    while mask:
        count, mask = count + 1, mask & (mask - 1)
    return count
