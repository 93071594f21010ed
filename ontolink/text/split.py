"""Cut a batch of notes where `TOKEN.split` would, making a string only for each distinct part."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.language.sentences import code_points
from ontolink.language.words import TOKEN

# Kinds of code point. A mark belongs to a token, and is no letter or digit.
_UNMET, _SEPARATOR, _MARK, _LETTER = range(4)
_APOSTROPHES, _ESSES = (ord("'"), ord("’")), (ord("s"), ord("S"))


class Parts(NamedTuple):
    """Separators at even positions and tokens at odd ones. Each note ends with an empty token, to keep that so.

    Attributes:
        distinct: The text of each distinct part.
        which: Each part's position in `distinct`.
        starts, ends: Each part's code points in its note.
        bounds: The first part of each note, and then the number of parts.
        points, origins: The notes as `code_points` gives them.
    """

    distinct: list[str]
    which: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    bounds: np.ndarray
    points: np.ndarray
    origins: np.ndarray


def cut(texts: Sequence[str]) -> Parts:
    whole, (points, origins) = "".join(texts), code_points(texts)
    edges, bounds = _edges(points, _kinds_covering(points), origins)
    which, firsts = _number(points, edges)
    distinct = [whole[start:end] for start, end in zip(edges[firsts].tolist(), edges[firsts + 1].tolist(), strict=True)]
    origin = np.repeat(origins[:-1], np.diff(bounds))
    return Parts(distinct, which, edges[:-1] - origin, edges[1:] - origin, bounds, points, origins)


@cache
def _kinds() -> np.ndarray:
    return np.zeros(sys.maxunicode + 1, np.uint8)


def _kinds_covering(points: np.ndarray) -> np.ndarray:
    """The kind of every code point met so far."""
    kinds = _kinds()
    for point in np.flatnonzero(np.bincount(points[kinds.take(points) == _UNMET])).tolist():
        char = chr(point)
        kinds[point] = _LETTER if char.isalnum() or char == "_" else _MARK if TOKEN.match(char) else _SEPARATOR
    return kinds


@njit(cache=True)
def _edges(points: np.ndarray, kinds: np.ndarray, origins: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each part starts and the last one ends, and the first part of each note."""
    edges, bounds = np.empty(2 * len(points) + 2 * len(origins), np.int64), np.zeros(len(origins), np.int64)
    n = edges[0] = 0
    for note in range(1, len(origins)):
        at, end, empty = origins[note - 1], origins[note], False
        while not empty:
            while at < end and kinds[points[at]] == _SEPARATOR:
                at += 1
            edges[n + 1], empty = at, at == end
            while at < end and kinds[points[at]] != _SEPARATOR:
                at += 1
            possessive = at + 1 < end and points[at] in _APOSTROPHES and points[at + 1] in _ESSES
            if possessive and (at + 2 == end or kinds[points[at + 2]] != _LETTER):
                at += 2
            edges[n + 2], n = at, n + 2
        bounds[note] = n
    return edges[: n + 1], bounds


@njit(cache=True)
def _number(points: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which distinct part each part is, and the first part of each, through an open hash table."""
    which, firsts = np.empty(len(edges) - 1, np.int32), np.empty(len(edges) - 1, np.int64)
    bits = int(np.log2(len(edges))) + 2
    slots, count = np.zeros(1 << bits, np.int32), 0
    for part in range(len(which)):
        start, size = edges[part], edges[part + 1] - edges[part]
        key = size
        for at in range(start, start + size):
            key = (key + points[at]) * 0x1E3779B97F4A7C15
        slot = key >> (64 - bits)
        while True:
            slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                firsts[count], count = part, count + 1
                slots[slot] = count
                break
            other = firsts[slots[slot] - 1]
            same, at = edges[other + 1] - edges[other] == size, 0
            while same and at < size:
                same, at = points[edges[other] + at] == points[start + at], at + 1
            if same:
                break
        which[part] = slots[slot] - 1
    return which, firsts[:count]
