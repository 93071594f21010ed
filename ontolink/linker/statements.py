"""The step that reads what needs no search: measured values and typed IDs, and phrases that are never linked."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ontolink.indexer.index import Index
from ontolink.linker.measurements import find_measurements, load_rules
from ontolink.linker.typed_ids import TypedIds
from ontolink.records import Span
from ontolink.scoring.batch import ScoredBatch, Statement
from ontolink.text.alignment import extents_of


class Statements:
    """Adds a row for each statement, and rules out the candidates that lie within a normal value or a listed phrase."""

    def __init__(self, index: Index, never_link: Sequence[str] = ()) -> None:
        self._rules = load_rules(index.manifest["ontology"])
        self._typed_ids = TypedIds(index)
        words = (re.findall(r"[^\W_]+", phrase) for phrase in sorted(never_link, key=len, reverse=True))
        phrases = "|".join(r"[\W_]{1,9}".join(own) for own in words if own)
        self._never = re.compile(rf"\b(?:{phrases})\b", re.IGNORECASE) if phrases else None

    def __call__(self, batch: ScoredBatch) -> ScoredBatch:
        statements: list[Statement] = []
        normal: list[tuple[int, Span]] = []
        never: list[tuple[int, Span]] = []
        for at, note in enumerate(batch.notes):
            never += [(at, match.span()) for match in self._never.finditer(note.text)] if self._never else []
            for concept_id, spans, score in find_measurements(note.text, self._rules) if self._rules else ():
                if concept_id is None:
                    normal += [(at, span) for span in spans]
                elif concept_id in batch.index.numbers:
                    statements.append(Statement(at, spans, batch.index.numbers[concept_id], score, "measurement"))
            for concept_id, spans, score in self._typed_ids(note.text):
                statements.append(Statement(at, spans, batch.index.numbers[concept_id or ""], score, "id"))
        return _without(_without(batch, normal).with_statements(statements), never)


def _without(batch: ScoredBatch, stretches: Sequence[tuple[int, Span]]) -> ScoredBatch:
    """Rule out each row that lies wholly inside one of some stretches of notes."""
    if not stretches:
        return batch
    starts, ends = np.array(sorted(((note << 32) + a, (note << 32) + b) for note, (a, b) in stretches)).T
    notes, firsts, lasts = extents_of(batch.tokens, batch.masks.first, batch.candidates.members)
    before = np.searchsorted(starts, (notes << 32) + firsts, "right") - 1
    kept = (before < 0) | (np.maximum.accumulate(ends)[before] < (notes << 32) + lasts)
    return replace(batch, score=batch.score * kept, eligible=batch.eligible & kept)
