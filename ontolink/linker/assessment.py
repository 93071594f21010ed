"""The step that gives candidates their status and subject."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from ontolink.arrays import take
from ontolink.linker.context import Context, assess, section_name
from ontolink.records import STATUSES, SUBJECTS, Span
from ontolink.scoring.batch import Contexts, ScoredBatch
from ontolink.text.alignment import spans_of

LEAST_ASSESSED = 0.06
"""Neither the classifier nor the reader lifts a candidate with a lower score."""


class Assessment:
    """Fills a batch's `context` from the rules, for the spans that have a candidate with a score of `floor` or more.

    It rules out the candidates that are only part of a name, as of a test or a clinic, and those in skipped sections.
    """

    def __init__(self, floor: float, skip_sections: Sequence[str] = ()) -> None:
        self._floor, self._skipped = floor, {section_name(heading) or _plain(heading) for heading in skip_sections}

    def __call__(self, batch: ScoredBatch) -> ScoredBatch:
        places, place = self._places(batch)
        found = [Context()] * len(places)
        order = sorted(range(len(places)), key=lambda at: places[at][0])
        for note, group in groupby(order, lambda at: places[at][0]):
            ats = list(group)
            for at, context in zip(ats, assess(batch.notes[note].text, [places[at][1] for at in ats]), strict=True):
                found[at] = context
        columns = [
            (
                STATUSES.index(c.status),
                SUBJECTS.index(c.subject),
                self._drops(batch.notes[note].text, c),
                *(c.heading or (0, 0)),
            )
            for c, (note, _) in zip(found, places, strict=True)
        ]
        table = np.array([*columns, (0, 0, 0, 0, 0)], np.int32)
        status, subject, dropped = table[place, :3].T
        contexts = Contexts(np.eye(4)[status], np.eye(3)[subject], table[place, 3:], place, found)
        if batch.sources is not None:
            return replace(batch, context=contexts)
        first = len(places) - len(batch.statements)
        statements = [s._replace(place=at) for at, s in enumerate(batch.statements, first) if not table[at, 2]]
        kept = (dropped == 0) & (place >= 0)
        score = np.where(dropped, 0, batch.score)
        return replace(batch, context=contexts, score=score, eligible=batch.eligible & kept, statements=statements)

    def _drops(self, text: str, context: Context) -> bool:
        heading = _plain(text[slice(*context.heading)]) if context.heading and self._skipped else None
        return context.named or context.section in self._skipped or heading in self._skipped

    def _places(self, batch: ScoredBatch) -> tuple[list[tuple[int, tuple[Span, ...]]], np.ndarray]:
        """The notes and spans to assess, and which of them each row is, or -1."""
        span = batch.candidates.span
        if batch.sources is not None:
            given = [(at, tuple(mention.spans)) for at, note in enumerate(batch.notes) for mention in note.mentions]
            return given, batch.sources[span]
        wanted = np.unique(span[batch.score >= min(self._floor, batch.threshold)])
        rows, place = batch.bounds[wanted], np.full(len(batch.bounds), -1)
        place[wanted] = np.arange(len(wanted))
        notes = batch.tokens.note[batch.masks.first[rows]].tolist()
        places = list(zip(notes, spans_of(batch.tokens, take(batch.candidates.members, rows)), strict=True))
        return places + [statement[:2] for statement in batch.statements], place[span]


def _plain(heading: str) -> str:
    return " ".join(heading.casefold().strip(" :#*").split())
