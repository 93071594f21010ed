"""Phrases to their nearest names, in batches, over all of an index's encoders."""

from typing import NamedTuple

import faiss
import numpy as np
from numba import njit

from ontolink.arrays import Ragged, take
from ontolink.errors import InputError
from ontolink.indexer.bloom import mix
from ontolink.indexer.encoders import FITTED
from ontolink.indexer.index import Index
from ontolink.retriever.lexicon import Lexicon
from ontolink.retriever.searcher import Searcher, warn_of_idle_gpu

_CACHE_ENTRIES = 2**20
"""Names that are remembered, over all phrases."""

_SPARE = 4
"""Further names that are fetched, so that a tie at the cut is settled here and not by the device."""

_LISTS_FOR_THREADS = 100_000
"""A search that reads this many lists, over all its queries, takes long enough to share among threads."""

_SECOND_OPINION = (0.6, 0.98)
"""Further encoders are consulted on phrases whose best similarity lies between these."""


class Hits(NamedTuple):
    """For each phrase, rows of names from the nearest down (then -1), and their similarities."""

    rows: np.ndarray
    similarity: np.ndarray


class Retriever:
    """`fast` keeps to the fitted encoder. `effort`, one of `RECALLS`, says how many lists `lookup` reads."""

    def __init__(self, index: Index, width: int, fast: bool = False, effort: str = "usual") -> None:
        spaces = index.manifest["spaces"]
        if fast and spaces[0]["encoder"] != FITTED:
            raise InputError("the fast setting needs the fitted encoder, and this index was built without it")
        warn_of_idle_gpu()
        self._searchers = [Searcher(index, number) for number in range(1 if fast else len(spaces))]
        self.device = self._searchers[0].device
        self._width, self._effort = width, effort
        slots = _CACHE_ENTRIES // width
        self._keys = np.zeros(slots, np.int64)
        self._remembered = Hits(np.zeros((slots, width), np.int32), np.zeros((slots, width), np.float32))

    def lookup(self, lexicon: Lexicon, phrases: Ragged) -> tuple[Hits, np.ndarray]:
        """The hits of the distinct phrases, and which of them each phrase is. Recent phrases are not searched again."""
        keys, first, which = np.unique(
            _phrase_keys(*phrases, lexicon.table.key), return_index=True, return_inverse=True
        )
        slots = keys % len(self._keys)
        hits = Hits(*(column[slots] for column in self._remembered))
        new = np.flatnonzero(self._keys[slots] != keys)
        if len(new):
            found = self.search(lexicon, take(phrases, first[new]), self._width, self._effort)
            free, keep = np.unique(slots[new], return_index=True)
            self._keys[free] = keys[new[keep]]
            for column, remembered, values in zip(hits, self._remembered, found, strict=True):
                column[new], remembered[free] = values, values[keep]
        return hits, which

    def search(self, lexicon: Lexicon, phrases: Ragged, width: int, effort: str = "thorough") -> Hits:
        """The `width` nearest names of each phrase, which is a list of lexicon rows."""
        first, *others = self._searchers
        queries = first.encode(lexicon, phrases)
        rows = _nearest(first, queries, width + _SPARE, effort)
        hits = Hits(*_best(rows, first.similarity(queries, rows), width))
        best = hits.similarity[:, 0]
        if others and len(unsure := np.flatnonzero((best > _SECOND_OPINION[0]) & (best < _SECOND_OPINION[1]))):
            asked = [(searcher, searcher.encode(lexicon, take(phrases, unsure))) for searcher in others]
            rows = np.hstack(
                [rows[unsure], *(_nearest(searcher, vectors, width, effort) for searcher, vectors in asked)]
            )
            opinions = [searcher.similarity(vectors, rows) for searcher, vectors in [(first, queries[unsure]), *asked]]
            hits.rows[unsure], hits.similarity[unsure] = _best(rows, np.mean(opinions, axis=0), width)
        return hits


def _nearest(searcher: Searcher, queries: np.ndarray, count: int, effort: str) -> np.ndarray:
    """FAISS's threads spin for a while after each search, so a short one is left to this thread alone."""
    threads = faiss.omp_get_max_threads()
    if len(queries) * searcher.space.probes[effort] < _LISTS_FOR_THREADS:
        faiss.omp_set_num_threads(1)
    try:
        return searcher.nearest(queries, count, effort)
    finally:
        faiss.omp_set_num_threads(threads)


@njit(cache=True)
def _phrase_keys(offsets: np.ndarray, rows: np.ndarray, word_keys: np.ndarray) -> np.ndarray:
    keys = np.ones(len(offsets) - 1, np.int64)
    for i in range(len(keys)):
        for at in range(offsets[i], offsets[i + 1]):
            keys[i] = mix(keys[i] ^ word_keys[rows[at]])
    return keys


@njit(cache=True)
def _best(rows: np.ndarray, similarity: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The most similar distinct rows, the earlier row first in a tie. They come nearly sorted, so insert each."""
    best = np.full((len(rows), width + 1), -1, np.int32)
    values = np.full((len(rows), width + 1), -1, np.float32)
    for i in range(len(rows)):
        count = 0
        for j in range(rows.shape[1]):
            row, value, at = rows[i, j], similarity[i, j], count
            while at and (values[i, at - 1] < value or (values[i, at - 1] == value and best[i, at - 1] > row)):
                at -= 1
            if row >= 0 and not (at and best[i, at - 1] == row):
                for moved in range(count, at, -1):
                    best[i, moved], values[i, moved] = best[i, moved - 1], values[i, moved - 1]
                best[i, at], values[i, at] = row, value
                count = min(count + 1, width)
    return best[:, :width].copy(), values[:, :width].copy()
