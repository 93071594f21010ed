"""A Bloom filter of small facts about stems and concepts, which the linker asks millions of times a second."""

import numpy as np
from numba import njit

from ontolink.arrays import Ragged

# The kinds of fact, each about two numbers.
SAME_NAME = 1  # two stems occur in one name
SAME_CONCEPT = 2  # two stems, or substitutes for them, occur among one concept's names
SUBSTITUTE = 3  # one stem can stand for the other
IN_NAMES = 4  # a concept has the stem in one of its names
IN_DEFINITION = 5  # a concept has the stem in its definition
IN_PARENT = 6  # a parent of the concept has the stem in one of its names
WHOLE_NAME = 7  # a bag of stems (see `bag_key`) is a name

_BITS_PER_FACT = 20
_MOST_POOLED = 40


@njit(cache=True)
def mix(value: int) -> int:
    """SplitMix64's finalizer, as a non-negative integer."""
    z = np.uint64(value) + np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((z ^ (z >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@njit(cache=True)
def bag_key(key: int, stem: int) -> int:
    """The key of a bag of stems, from 0, after adding one more. Order does not matter."""
    return (key + (mix(stem) >> 8)) & (2**55 - 1)


@njit(cache=True)
def _place(size: int, kind: int, a: int, b: int) -> tuple[int, int]:
    key = mix((a << 32) ^ (a >> 32) ^ (b << 3) ^ kind)
    return (key >> 18) & (size - 1), (1 << (key & 63)) | (1 << ((key >> 6) & 63)) | (1 << ((key >> 12) & 63))


@njit(cache=True)
def contains(bloom: np.ndarray, kind: int, a: int, b: int) -> bool:
    """Whether a fact was recorded. It is wrongly true less than once in a hundred times."""
    at, bits = _place(len(bloom), kind, a, b)
    return a >= 0 and b >= 0 and (bloom[at] & bits) == bits


def build_bloom(
    names: Ragged, pooled: Ragged, widened: Ragged, defined: Ragged, inherited: Ragged, substitutes: Ragged
) -> np.ndarray:
    """The filter, from lists of stems.

    `names` has a list for each name and `substitutes` one for each stem. The rest have one for each concept: the
    stems of its names, those and their substitutes, those of its definition, and those of its parents' names.
    """
    pairs = sum(int(np.square(np.minimum(np.diff(s.offsets), _MOST_POOLED)).sum()) for s in (names, widened))
    count = pairs // 2 + sum(len(s.items) for s in (pooled, defined, inherited))
    bloom = np.zeros(2 ** int(np.ceil(np.log2(max(count, 10_000) * _BITS_PER_FACT / 64))), np.int64)
    _record_pairs(bloom, SAME_NAME, *names)
    _record_pairs(bloom, SAME_CONCEPT, *names)
    _record_pairs(bloom, SAME_CONCEPT, *widened)
    for kind, lists in (IN_NAMES, pooled), (IN_DEFINITION, defined), (IN_PARENT, inherited), (SUBSTITUTE, substitutes):
        _record_members(bloom, kind, *lists)
    _record_members(bloom, WHOLE_NAME, np.array([0, len(names.offsets) - 1]), bag_keys(*names))
    return bloom


@njit(cache=True)
def bag_keys(offsets: np.ndarray, stems: np.ndarray) -> np.ndarray:
    keys = np.zeros(len(offsets) - 1, np.int64)
    for i in range(len(keys)):
        for at in range(offsets[i], offsets[i + 1]):
            keys[i] = bag_key(keys[i], stems[at])
    return keys


@njit(cache=True)
def _record_pairs(bloom: np.ndarray, kind: int, offsets: np.ndarray, stems: np.ndarray) -> None:
    for i in range(len(offsets) - 1):
        members = stems[offsets[i] : min(offsets[i + 1], offsets[i] + _MOST_POOLED)]
        for a in members:
            for b in members:
                if a != b:
                    at, bits = _place(len(bloom), kind, np.int64(a), np.int64(b))
                    bloom[at] |= bits


@njit(cache=True)
def _record_members(bloom: np.ndarray, kind: int, offsets: np.ndarray, members: np.ndarray) -> None:
    for owner in range(len(offsets) - 1):
        for member in members[offsets[owner] : offsets[owner + 1]]:
            at, bits = _place(len(bloom), kind, owner, np.int64(member))
            bloom[at] |= bits
