"""The static encoder: a word is the sum of hashed vectors of its parts, and a phrase is the sum of its words."""

from collections.abc import Sequence

import numpy as np
from numba import njit

from ontolink.arrays import Ragged, ragged

TABLE_FILE = "table.npy"
DIMENSIONS = 192
SHORTEST, LONGEST = 3, 5
STEM_REPEATS = 3
"""A word's stem counts as this many of its parts, which keeps its inflections close together."""


def numbered(phrases: Sequence[Sequence[str]]) -> tuple[list[str], Ragged]:
    """The distinct words of some phrases, and each phrase as positions among them."""
    numbers: dict[str, int] = {}
    lists = ragged([[numbers.setdefault(word, len(numbers)) for word in phrase] for phrase in phrases])
    return list(numbers), lists


def word_parts(words: Sequence[str], stems: Sequence[str], buckets: int) -> Ragged:
    """Each word's rows in a table of `buckets` rows: the word itself, its stem, and its 3- to 5-grams."""
    marked = "".join([f"<{word}>{root}\n" for word, root in zip(words, stems, strict=True)])
    return Ragged(*_hash_parts(np.frombuffer(marked.encode("utf-32-le"), np.uint32), len(words), buckets))


def word_vectors(table: np.ndarray, words: Sequence[str], stems: Sequence[str]) -> np.ndarray:
    return sum_rows(table, *word_parts(words, stems, len(table)), True)


def directions(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors, and the lengths that they had."""
    lengths = np.maximum(np.sqrt(np.square(vectors).sum(axis=1)), np.float32(1e-9))
    return vectors / lengths[:, None], lengths


@njit(cache=True, fastmath=True)
def sum_rows(table: np.ndarray, offsets: np.ndarray, items: np.ndarray, damped: bool) -> np.ndarray:
    """For each list, the sum of those rows of the table: over the root of their number, if `damped`."""
    sums = np.zeros((len(offsets) - 1, table.shape[1]), np.float32)
    for i in range(len(sums)):
        share = np.float32(1 / np.sqrt(max(offsets[i + 1] - offsets[i], 1)) if damped else 1)
        for at in range(offsets[i], offsets[i + 1]):
            row = items[at]
            for d in range(table.shape[1]):
                sums[i, d] += share * np.float32(table[row, d])
    return sums


@njit(cache=True)
def _hash_parts(text: np.ndarray, count: int, buckets: int) -> tuple[np.ndarray, np.ndarray]:
    """`text` holds the code points of "<word>stem" and a line end, for each word."""
    offsets = np.zeros(count + 1, np.int64)
    items = np.empty((LONGEST - SHORTEST + 1) * len(text) + STEM_REPEATS * count, np.int32)
    n = start = 0
    for word in range(count):
        end = start + 1
        while text[end - 1] != 62:  # ">"
            end += 1
        stop = end
        while text[stop] != 10:
            stop += 1
        items[n] = _hash(text, start, end, 1) % buckets
        for repeat in range(STEM_REPEATS):
            items[n + 1 + repeat] = _hash(text, end, stop, 2) % buckets
        n += 1 + STEM_REPEATS
        for size in range(SHORTEST, LONGEST + 1):
            for at in range(start, end - size + 1):
                items[n] = _hash(text, at, at + size, 0) % buckets
                n += 1
        offsets[word + 1] = n
        start = stop + 1
    return offsets, items[:n]


@njit(cache=True)
def _hash(text: np.ndarray, start: int, end: int, salt: int) -> int:
    """FNV-1a over code points."""
    value = 2166136261 + salt
    for at in range(start, end):
        value = ((value ^ text[at]) * 16777619) & 0xFFFFFFFF
    return value ^ (value >> 15)
