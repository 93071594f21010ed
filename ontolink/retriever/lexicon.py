"""The words met in notes so far, each with its vector and traits, so that a phrase is a short list of row numbers."""

from math import log
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ontolink.indexer.index import Index
from ontolink.indexer.ngrams import DIMENSIONS, directions, word_vectors

# Bits of `WordTable.flags`.
MODIFIER = 1
NUMBER = 2
NEGATION = 4

_RAREST = 30_000
_FIRST_ROWS = 2**16
"""Rows take no memory until they are filled, and growing would hold two copies at once."""


class WordTable(NamedTuple):
    """A row for each word.

    Attributes:
        vector: Its static vector, whose length is its weight in a phrase.
        weight: That length.
        stem: Its stem's number in the index, or -1.
        flags: What sort of word it is.
        commonness: From 0 for a word that ordinary English hardly has, to 1 for its commonest.
        key: A hash of its letters, good for this process only.
        root: A lasting hash of its stem, which all numbers share.
    """

    vector: np.ndarray
    weight: np.ndarray
    stem: np.ndarray
    flags: np.ndarray
    commonness: np.ndarray
    key: np.ndarray
    root: np.ndarray


class Lexicon:
    """Hands out rows at once, and fills them in together when the table is next read."""

    def __init__(self, index: Index) -> None:
        self.words: list[str] = []
        self._index = index
        self._rows: dict[str, int] = {}
        self._filled = 0
        self._table = _empty(_FIRST_ROWS)

    def row(self, word: str) -> int:
        row = self._rows.setdefault(word, len(self.words))
        if row == len(self.words):
            self.words.append(word)
        return row

    @property
    def table(self) -> WordTable:
        if self._filled < len(self.words):
            self._fill()
        return self._table

    def _fill(self) -> None:
        if len(self.words) > len(self._table.key):
            old, self._table = self._table, _empty(2 * len(self.words))
            for column, values in zip(self._table, old, strict=True):
                column[: self._filled] = values[: self._filled]
        new, table = slice(self._filled, len(self.words)), self._table
        words = self.words[new]
        language = self._index.language
        negations = language.word_sets["negations"]
        stems = [language.stem(word) for word in words]
        known, english, idle = self._index.stems, self._index.english, language.modifiers
        table.vector[new] = word_vectors(self._index.ngram_table, words, stems)
        table.weight[new] = directions(table.vector[new])[1]
        table.stem[new] = [known.get(root, -1) for root in stems]
        table.flags[new] = [
            MODIFIER * (w in idle) | NUMBER * w[0].isdigit() | NEGATION * (w in negations) for w in words
        ]
        table.commonness[new] = [1 - log(english.get(word, _RAREST - 1) + 1, _RAREST) for word in words]
        table.key[new] = list(map(hash, words))
        table.root[new] = [0 if root.isdigit() else crc32(root.encode(errors="replace")) for root in stems]
        self._filled = len(self.words)


def _empty(rows: int) -> WordTable:
    columns = (np.zeros(rows, kind) for kind in (np.float32, np.int32, np.int32, np.float32, np.int64, np.int64))
    return WordTable(np.zeros((rows, DIMENSIONS), np.float32), *columns)
