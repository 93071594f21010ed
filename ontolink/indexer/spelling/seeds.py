"""Finds the words that begin or end almost as a given one does, without comparing it with them all.

A seed is what is left of a word's first or last seven letters once `slack` of them are struck out. Two words share a
seed if either end differs by at most `slack` edits, however many edits lie elsewhere.
"""

from itertools import combinations

import numpy as np

from ontolink.indexer.spelling.letters import CODES, code_points, letter_codes

_END = 7
_CROWDED = 200  # A seed that more words share ("ation") is skipped; the rarer seeds of the same word find it.


def build_seeds(words: np.ndarray, rows: np.ndarray, slack: int) -> tuple[np.ndarray, np.ndarray]:
    """A hash table from seed to the `rows` of its words: where each bucket starts, and the buckets end to end."""
    bits = max(8, (len(rows) * 32 * slack).bit_length())
    entries = np.sort(_buckets(words[rows], slack, bits).astype(np.int64) << 32 | rows[:, None], axis=None)
    entries = entries[np.diff(entries, prepend=-1) != 0]
    sizes = np.bincount(entries >> 32, minlength=1 << bits)
    return np.concatenate(([0], sizes.cumsum())).astype(np.int32), entries.astype(np.int32)


def find_seeds(starts: np.ndarray, rows: np.ndarray, words: np.ndarray, slack: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pair of a position in `words` and a row that share a bucket, as often as they do."""
    buckets = _buckets(words, slack, len(starts).bit_length() - 1)
    first = starts[buckets]
    sizes = starts[buckets + 1] - first
    sizes[sizes > _CROWDED] = 0
    asking = np.repeat(np.arange(len(words), dtype=np.int32), sizes.sum(axis=1))
    places = np.repeat(first.ravel() - (sizes.cumsum(dtype=np.int32) - sizes.ravel()), sizes.ravel())
    return asking, rows[places + np.arange(len(places), dtype=np.int32)]


def letter_sets(words: np.ndarray) -> np.ndarray:
    """One bit for each letter that a word has, and one for each that it has twice. An edit changes at most two."""
    once, twice = np.zeros((2, len(words)), np.uint64)
    for column in letter_codes(code_points(words)).T:
        bit = (np.uint64(1) << column.astype(np.uint64)) >> np.uint64(1)
        twice |= once & bit
        once |= bit
    return once | twice << np.uint64(32)


def _buckets(words: np.ndarray, slack: int, bits: int) -> np.ndarray:
    codes = letter_codes(code_points(words))
    padded = np.pad(codes, ((0, 0), (0, _END)))
    backwards = np.strings.str_len(words)[:, None] - 1 - np.arange(_END)  # Negative places fall in the padding.
    ends = (padded[:, :_END], np.take_along_axis(padded, backwards, axis=1))
    kept = np.array(list(combinations(range(_END), _END - slack)))
    seeds = []
    for side, letters in enumerate(ends):
        seed = np.full((len(words), len(kept)), side, np.uint32)
        for place in kept.T:
            seed = seed * np.uint32(CODES) + letters[:, place]
        seeds.append(seed)
    return (np.hstack(seeds) * np.uint32(2654435761) >> np.uint32(32 - bits)).astype(np.intp)
