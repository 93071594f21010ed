"""Small tools for the arrays that the compiled stages share."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

inlined = njit(cache=True, error_model="numpy", forceinline=True)
"""For a small function that inner loops call."""


class Ragged(NamedTuple):
    """Lists of integers in two arrays: list `i` is `items[offsets[i] : offsets[i + 1]]`."""

    offsets: np.ndarray
    items: np.ndarray


def ragged(lists: Sequence[Collection[int]]) -> Ragged:
    offsets = np.zeros(len(lists) + 1, np.int64)
    np.cumsum([len(items) for items in lists], out=offsets[1:])
    return Ragged(offsets, np.fromiter((item for items in lists for item in items), np.int32, offsets[-1]))


def chained(parts: Sequence[Ragged]) -> Ragged:
    """The lists of each part in turn."""
    lengths = np.concatenate([[0], *(np.diff(part.offsets) for part in parts)])
    return Ragged(np.cumsum(lengths), np.concatenate([part.items for part in parts]))


def take(lists: Ragged, chosen: np.ndarray) -> Ragged:
    """Some of the lists, in the order given."""
    return Ragged(*_take(*lists, np.asarray(chosen, np.int64)))


@njit(cache=True, boundscheck=True)
def _take(offsets: np.ndarray, items: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(len(chosen) + 1, np.int64)
    for i, row in enumerate(chosen):
        starts[i + 1] = starts[i] + offsets[row + 1] - offsets[row]
    taken = np.empty(starts[-1], items.dtype)
    for i, row in enumerate(chosen):
        for at in range(starts[i + 1] - starts[i]):
            taken[starts[i] + at] = items[offsets[row] + at]
    return starts, taken


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """Probabilities from log odds."""
    return 0.5 + 0.5 * np.tanh(np.asarray(logits, np.float64) / 2)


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


def logit(probabilities: np.ndarray | float) -> np.ndarray:
    """Log odds from probabilities, which are kept a little away from 0 and 1."""
    clipped = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))


def softmax(logits: np.ndarray) -> np.ndarray:
    """Probabilities from each row of log odds."""
    odds = np.exp(logits - logits.max(axis=1, keepdims=True, initial=-np.inf))
    return odds / odds.sum(axis=1, keepdims=True)


class Column:
    """An array that grows at its end. Views that were taken earlier stay valid."""

    def __init__(self, dtype: type) -> None:
        self._store: np.ndarray = np.empty(1024, dtype)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def extend(self, values: Sequence[float]) -> None:
        end = self._size + len(values)
        if end > len(self._store):
            self._store = np.resize(self._store, 2 * end)
        self._store[self._size : end], self._size = values, end

    @property
    def values(self) -> np.ndarray:
        return self._store[: self._size]
