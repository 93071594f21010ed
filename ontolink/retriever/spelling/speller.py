"""Weighs the possible repairs of a word against each other, and against the word being right as it is."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ontolink.errors import InputError
from ontolink.indexer.spelling.letters import word_costs
from ontolink.indexer.spelling.tables import SpellingTables
from ontolink.indexer.spelling.tblat import MAX_LETTERS, File, Matrix
from ontolink.language import ENGLISH, Language
from ontolink.retriever.spelling.candidates import near_words, word_runs
from ontolink.retriever.spelling.edits import edit_costs

METHODS = ("auto", "edit", "tblat", "both", "none")
MIN_LETTERS = 4
_BEST_METHOD = "edit"
_MOST_REPAIRS = 3
_LEAST_CONFIDENCE = 0.02
_BATCH = 2048

# Costs are negative log probabilities.
_PART_OF_RUN = 3.0
# The letter model has seen the very words that typos come from, so its costs are flattened.
_NEW_WORD_BASE, _NEW_WORD_SLOPE = 6.0, 0.75
_TBLAT_BASE, _TBLAT_SLOPE = 3.0, 7.0  # From the score that a pair falls short by to a cost.
_TBLAT_SHARE = 0.2  # Of the cost, under "both".


class Repair(NamedTuple):
    """One word, or several that were run together. `confidence` is the probability that they were meant, for a text
    in which an unknown word is as likely to be misspelt as to be right."""

    words: tuple[str, ...]
    confidence: float


class Speller:
    """Repairs words with the tables in a folder, which are opened on first use."""

    def __init__(self, folder: Path, method: str = "auto", language: Language = ENGLISH) -> None:
        if method not in METHODS:
            raise InputError(f"Unknown spelling method {method!r}. Choose from {', '.join(METHODS)}.")
        self.folder, self._language = Path(folder), language
        self.method = _BEST_METHOD if method == "auto" else method

    @classmethod
    def build(
        cls,
        folder: Path,
        word_counts: Mapping[str, int],
        pairs: File | None = None,
        matrix: File | None = None,
        cutoffs: File | None = None,
    ) -> "Speller":
        """Writes the tables for an ontology's lower-case words.

        TBLAT's matrix and cut-offs come from the files of those names, else from the words and misspellings in
        `pairs`, else from generated misspellings.
        """
        SpellingTables.fit(word_counts, pairs, matrix, cutoffs).save(Path(folder))
        return cls(folder)

    def repair(self, words: Sequence[str]) -> list[tuple[Repair, ...]]:
        """Up to three repairs for each lower-case word, best first. A repair may be an ordinary word.

        A word of the ontology or of ordinary English gets none. No word's repairs depend on the other words.
        """
        repairs: dict[str, tuple[Repair, ...]] = {}
        wanted = sorted({word for word in words if MIN_LETTERS <= len(word) <= MAX_LETTERS and word.isalpha()})
        if wanted and self.method != "none":
            unknown = np.array(wanted)[self._tables.find(np.array(wanted)) < 0]
            unknown = unknown[~self._inflected(unknown.tolist())]
            for start in range(0, len(unknown), _BATCH):
                repairs |= self._repair(unknown[start : start + _BATCH])
        return [repairs.get(word, ()) for word in words]

    def is_ordinary(self, word: str) -> bool:
        """Whether a lower-case word is ordinary English, or a regular inflection of it."""
        return bool(self._listed([word, *self._language.base_forms(word)]).any())

    def ordinary_words(self) -> list[str]:
        """The ordinary English words, most frequent first."""
        return self._tables.ordinary_words()

    @cached_property
    def _tables(self) -> SpellingTables:
        return SpellingTables.load(self.folder)

    def _listed(self, words: Sequence[str]) -> np.ndarray:
        rows = self._tables.find(np.array(words, str))
        return (rows >= 0) & (self._tables.english_rank[rows] > 0)

    def _inflected(self, words: Sequence[str]) -> np.ndarray:
        bases = [(at, base) for at, word in enumerate(words) for base in self._language.base_forms(word)]
        inflected = np.zeros(len(words), bool)
        inflected[np.array([at for at, _ in bases], int)[self._listed([base for _, base in bases])]] = True
        return inflected

    def _repair(self, typos: np.ndarray) -> dict[str, tuple[Repair, ...]]:
        tables = self._tables
        asking, rows, distances = near_words(tables, typos)
        costs = tables.costs[rows] + self._error_costs(tables.words[rows], typos[asking], distances)
        runs = word_runs(tables, typos)
        run_costs = [sum(tables.costs.item(row) + _PART_OF_RUN for row in run) for _, run in runs]
        asking = np.concatenate((asking, np.array([at for at, _ in runs], int)))
        weights = np.exp(-np.concatenate((costs, run_costs)))
        unchanged = np.exp(-_NEW_WORD_BASE - _NEW_WORD_SLOPE * word_costs(tables.letter_model, typos))
        confidences = weights / (unchanged + np.bincount(asking, weights, len(typos)))[asking]
        likely = np.flatnonzero(confidences >= _LEAST_CONFIDENCE)
        repairs: dict[str, tuple[Repair, ...]] = {}
        for at in likely[np.argsort(-confidences[likely], kind="stable")].tolist():
            typo = typos.item(asking[at])
            if len(found := repairs.get(typo, ())) < _MOST_REPAIRS:
                meant = (rows[at],) if at < len(rows) else runs[at - len(rows)][1]
                repairs[typo] = (*found, Repair(tuple(map(tables.words.item, meant)), round(confidences.item(at), 4)))
        return repairs

    def _error_costs(self, words: np.ndarray, typos: np.ndarray, distances: np.ndarray) -> np.ndarray:
        if self.method == "edit":
            return edit_costs(words, typos, distances)
        scores, perfect = Matrix(self._tables.transitions, self._tables.probabilities).scores(words, typos)
        costs = _TBLAT_BASE + _TBLAT_SLOPE * np.sqrt(np.maximum(perfect - scores, 0))
        if self.method == "tblat":
            return np.where(scores >= self._tables.cutoffs[np.strings.str_len(typos)], costs, np.inf)
        return _TBLAT_SHARE * costs + (1 - _TBLAT_SHARE) * edit_costs(words, typos, distances)
