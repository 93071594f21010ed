"""The labelled notes that the shipped models learn from, and the indexes that they are seen through."""

import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ontolink.formats import read_gold
from ontolink.indexer.build import write_index
from ontolink.indexer.encoders import FITTED
from ontolink.indexer.index import SCORER, Index
from ontolink.indexer.ontology import Ontology
from ontolink.indexer.publish import staged
from ontolink.indexer.selection import Selection
from ontolink.indexer.sources import bundled_hpo, read_ontology
from ontolink.indexer.tables import LabelStatistics
from ontolink.records import Note
from ontolink.scoring.batch import ScoredBatch
from ontolink.scoring.cascade import Cascade
from ontolink.scoring.scorer import Scorer
from ontolink.training.targets import assessed
from ontolink.training.train import taught_index, within
from scripts.scorer_data.generated import generated_notes
from scripts.scorer_data.lessons import shippable, with_repeats
from scripts.scorer_data.written import written_notes

FOLDS = 3


class Corpus(NamedTuple):
    """How a kind of notes is labelled, and how much it counts.

    Attributes:
        absent: Whether absent findings are labelled as fully as others.
        complete: Whether the labels aim at every true finding.
        open: Whether its licence lets it go into models that can hold text.
    """

    weight: float
    absent: bool = True
    complete: bool = True
    open: bool = True


CORPORA = {
    "visits": Corpus(1),
    "further": Corpus(1),
    "letters": Corpus(1),
    "whole": Corpus(0.5),
    "passages": Corpus(0.3),
    "clinic": Corpus(0.5),
    "literature": Corpus(0.5),
    "omim": Corpus(2, complete=False),
    "exams": Corpus(2.5, absent=False, complete=False, open=False),
    "cases": Corpus(2.5, absent=False, complete=False, open=False),
    "ncbi": Corpus(1.5),
}
HPO_KINDS = [kind for kind in CORPORA if kind != "ncbi"]
_WRITTEN = ("further", "whole", "passages", "clinic", "literature")


class Workshop:
    """Reads each corpus and builds each index once. Indexes stay in `work` for later runs."""

    def __init__(self, corpora: Path, medic: Path, work: Path) -> None:
        self._corpora, self._medic, self.work = corpora, medic, work
        self.notes, self.index = cache(self._notes), cache(self._index)  # type: ignore[arg-type]
        self.hpo = cache(lambda: read_ontology(bundled_hpo()))

    def part(self, kind: str, fold: int, index: Index, step: int = 1) -> list[Note]:
        """Every `step`th note of a fold, with the labels that an index can give."""
        return [within(note, index) for note in self.notes(kind) if fold_of(note) == fold][::step]

    def held_out(self, kind: str, fold: int, wanted: Callable[[Note], bool] = bool) -> ScoredBatch:
        """A fold's notes as the classifier gets them, through an index and a scorer that have not seen them."""
        index = self.index("medic") if kind == "ncbi" else self.index("hpo", fold)
        notes = generated_notes(index, 700, FOLDS + fold) if kind == "generated" else self.part(kind, fold, index)
        cascade = Cascade(index, scorer=Scorer.load(self.work / f"{fold}-{SCORER}"))
        return assessed(cascade, list(filter(wanted, notes)))

    def lessons(self, without: int | None = None) -> LabelStatistics:
        kinds = [kind for kind in HPO_KINDS if CORPORA[kind].open]
        notes = [note for kind in kinds for note in self.notes(kind) if fold_of(note) != without]
        return shippable(notes, self.index("untaught"))

    def _notes(self, kind: str) -> list[Note]:
        notes = written_notes(kind) if kind in _WRITTEN else read_gold(self._corpora / f"{kind}.fit.jsonl")
        return list(map(with_repeats, notes)) if kind in ("visits", "letters") else notes

    def _index(self, view: str, fold: int = 0) -> Index:
        """ "hpo" has learned from the open notes of the other folds, and "exams" and "ncbi" were trained on theirs."""
        folder = self.work / f"{view}-{fold}"
        if not folder.exists():
            with staged(folder) as new:
                if view in ("exams", "ncbi"):
                    base = self.index("hpo", fold) if view == "exams" else self.index("medic")
                    taught_index(new, base, [note for note in self.notes(view) if fold_of(note) != fold])
                else:
                    prior = self.lessons(fold) if view == "hpo" else LabelStatistics()
                    roots = {"small": ["HP:0000366", "HP:0000598", "HP:0001250"], "bare": ["HP:0000118"]}.get(view, [])
                    write_index(new, self._ontology(view), Selection(roots), [FITTED], prior=prior)
        return Index(folder)

    def _ontology(self, view: str) -> Ontology:
        if view == "medic":
            return read_ontology(self._medic)
        # Under another name, none of the package's data about HPO applies.
        return replace(self.hpo(), name="plain") if view in ("bare", "small") else self.hpo()


def fold_of(note: Note) -> int:
    return zlib.crc32(note.text.encode()) % FOLDS
