"""The speller's tables on disk: one .npy file each, memory-mapped when read."""

import json
import random
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ontolink.errors import OntologyError
from ontolink.indexer.index import mapped
from ontolink.indexer.spelling.letters import fit_letter_model
from ontolink.indexer.spelling.seeds import build_seeds, letter_sets
from ontolink.indexer.spelling.tblat import MAX_LETTERS, File, Matrix, read_cutoffs, read_pairs
from ontolink.indexer.typos import misspell
from ontolink.language import ENGLISH, Language

VERSION = 1
ONTOLOGY_SLACK, ENGLISH_SLACK = 2, 1
_ONTOLOGY_SHARE = 0.7  # Of all misspelt words, those taken to be the ontology's.
_GENERATED_PAIRS = 50_000


class SpellingTables(NamedTuple):
    """`words` are the ontology's and ordinary English ones, sorted. The next five arrays lie beside them."""

    words: np.ndarray
    lengths: np.ndarray
    letter_sets: np.ndarray
    costs: np.ndarray  # The negative log probability that a word is meant.
    in_ontology: np.ndarray
    english_rank: np.ndarray  # 1 for the most frequent word, and 0 for one that is not ordinary.
    ontology_starts: np.ndarray
    ontology_rows: np.ndarray
    english_starts: np.ndarray
    english_rows: np.ndarray
    letter_model: np.ndarray
    transitions: np.ndarray
    probabilities: np.ndarray
    cutoffs: np.ndarray

    @classmethod
    def fit(
        cls,
        word_counts: Mapping[str, int],
        pairs: File | None,
        matrix: File | None,
        cutoffs: File | None,
        language: Language = ENGLISH,
    ) -> "SpellingTables":
        own = {word: count for word, count in word_counts.items() if word.isalpha() and len(word) <= MAX_LETTERS}
        english = language.ordinary_words()
        listed = sorted(own.keys() | english.keys())
        words = np.array(listed)
        ranks = {word: rank for rank, word in enumerate(english, 1)}
        in_ontology = np.array([word in own for word in listed])
        # An ontology repeats some words far more than notes do, so its counts are flattened.
        own_weights = np.array([max(own.get(word, 0), 1) for word in listed]) ** 0.75 * in_ontology
        english_weights = np.array([english.get(word, 0) for word in listed], float)
        prior = _ONTOLOGY_SHARE * own_weights / max(own_weights.sum(), 1)
        prior += (1 - _ONTOLOGY_SHARE) * english_weights / english_weights.sum()
        lengths = np.strings.str_len(words)
        examples = read_pairs(pairs) if pairs else _generate_pairs(words[lengths >= 4], prior[lengths >= 4])
        transitions = Matrix.from_file(matrix) if matrix else Matrix.from_pairs(*examples)
        return cls(
            words,
            lengths.astype(np.int8),
            letter_sets(words),
            -np.log(prior).astype(np.float32),
            in_ontology,
            np.array([ranks.get(word, 0) for word in listed], np.int32),
            *build_seeds(words, np.flatnonzero(in_ontology & (lengths >= 3)), ONTOLOGY_SLACK),
            *build_seeds(words, np.flatnonzero(~in_ontology & (lengths >= 3)), ENGLISH_SLACK),
            fit_letter_model(words),
            *transitions,
            read_cutoffs(cutoffs) if cutoffs else transitions.cutoffs(*examples),
        )

    def ordinary_words(self) -> list[str]:
        """The ordinary English words, most frequent first."""
        return self.words[np.argsort(self.english_rank)[np.count_nonzero(self.english_rank == 0) :]].tolist()

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, table in self._asdict().items():
            np.save(folder / f"spelling-{name}.npy", table, allow_pickle=False)
        (folder / "spelling.json").write_text(json.dumps({"version": VERSION}))

    @classmethod
    def load(cls, folder: Path) -> "SpellingTables":
        try:
            if json.loads((folder / "spelling.json").read_text()) != {"version": VERSION}:
                raise ValueError("another version of ontolink wrote them")
            return cls(*(mapped(folder / f"spelling-{name}.npy") for name in cls._fields))
        except (OSError, ValueError, EOFError) as error:
            raise OntologyError(f"The spelling tables in {folder} cannot be read ({error}). Index again.") from error

    def find(self, words: np.ndarray) -> np.ndarray:
        """The row of each word, or -1."""
        rows = self.words.searchsorted(words.astype(self.words.dtype)).clip(max=len(self.words) - 1)
        return np.where(self.words[rows] == words, rows, -1)


def _generate_pairs(words: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rng = random.Random(0)
    meant = rng.choices(words.tolist(), np.sqrt(prior).tolist(), k=_GENERATED_PAIRS)
    return np.array(meant), np.array([misspell(word, rng) for word in meant])
