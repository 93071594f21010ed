"""The step that gives candidates their status and subject."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ontolink.arrays import take
from ontolink.linker.context import Contexts, assess_batch, section_name, section_names
from ontolink.records import STATUSES, SUBJECTS
from ontolink.scoring.batch import Assessed, ScoredBatch
from ontolink.text.alignment import pieces_in


class Assessment:
    """Fills a batch's `context` from the rules, for the spans that have a candidate with a score of `floor` or more.

    It rules out the candidates that are only part of a name, as of a test or a clinic, and those in skipped sections.
    """

    def __init__(self, floor: float, skip_sections: Sequence[str] = ()) -> None:
        self._floor = floor
        self._skipped = {section_name(heading) or _plain(heading) for heading in skip_sections if heading.strip()}

    def __call__(self, batch: ScoredBatch) -> ScoredBatch:
        wanted = np.unique(batch.candidates.span[batch.score >= min(self._floor, batch.threshold)])
        rows, of_span = batch.bounds[wanted], np.full(len(batch.bounds), -1)
        of_span[wanted] = np.arange(len(wanted))
        notes, place = batch.tokens.note[batch.masks.first[rows]].astype(np.int64), of_span[batch.candidates.span]
        pieces = pieces_in(batch.tokens, take(batch.candidates.members, rows))
        rules = assess_batch([note.text for note in batch.notes], notes, pieces)
        status, subject, heading, dropped = (
            np.concatenate([column, np.zeros((1, *column.shape[1:]), column.dtype)])[place]
            for column in (rules.status, rules.subject, rules.heading, rules.named | self._skips(batch, notes, rules))
        )
        context = Assessed(np.eye(len(STATUSES))[status], np.eye(len(SUBJECTS))[subject], heading, place, rules)
        if batch.sources is not None:
            return replace(batch, context=context)
        eligible = batch.eligible & ~dropped & (place >= 0)
        return replace(batch, context=context, score=batch.score * ~dropped, eligible=eligible)

    def _skips(self, batch: ScoredBatch, notes: np.ndarray, rules: Contexts) -> np.ndarray:
        """A heading that is no known section's is matched by its words."""
        skips = np.array([False, *(name in self._skipped for name in section_names())])[rules.section]
        if self._skipped.difference(section_names()):
            places = zip(notes.tolist(), rules.heading.tolist(), strict=True)
            skips |= np.array([_plain(batch.notes[note].text[a:b]) in self._skipped for note, (a, b) in places], bool)
        return skips


def _plain(heading: str) -> str:
    return " ".join(heading.casefold().strip(" :#*").split())
