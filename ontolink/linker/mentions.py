"""The last step: a batch's reported rows become mentions."""

from collections.abc import Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any

import numpy as np

from ontolink.arrays import take
from ontolink.linker.context import Contexts, assess_batch, pieces_of
from ontolink.records import Candidate, Mention, Span, from_columns, text_at
from ontolink.scoring.batch import ScoredBatch
from ontolink.text.alignment import spans_of

Spans = Sequence[tuple[Span, ...]]


def found_mentions(batch: ScoredBatch, rows: np.ndarray, k: int) -> list[list[Mention]]:
    """Each note's mentions, by their place in it."""
    notes = batch.tokens.note[batch.masks.first[rows]].tolist()
    spans = spans_of(batch.tokens, take(batch.candidates.members, rows))
    for at in np.flatnonzero(batch.statement[rows] >= 0).tolist():
        spans[at] = batch.statements[batch.statement[rows[at]]].spans
    by_note = _by_note(batch, notes, _linked(batch, rows, notes, spans, k))
    return [sorted(mentions, key=attrgetter("spans", "concept_id")) for mentions in by_note]


def given_mentions(batch: ScoredBatch, rows: np.ndarray, k: int) -> list[list[Mention]]:
    """One mention for each that the notes came with, in order."""
    assert batch.sources is not None
    notes = [at for at, note in enumerate(batch.notes) for _ in note.mentions]
    spans = [tuple(mention.spans) for note in batch.notes for mention in note.mentions]

    def places(sources: list[int]) -> tuple[list[int], Spans]:
        return [notes[source] for source in sources], [spans[source] for source in sources]

    linked = batch.sources[batch.candidates.span[rows]].tolist()
    mentions = dict(zip(linked, _linked(batch, rows, *places(linked), k), strict=True))
    if rest := [source for source in range(len(spans)) if source not in mentions]:
        mentions.update(zip(rest, _unlinked(batch, *places(rest)), strict=True))
    return _by_note(batch, notes, [mentions[source] for source in range(len(spans))])


def _linked(batch: ScoredBatch, rows: np.ndarray, notes: list[int], spans: Spans, k: int) -> list[Mention]:
    """A cue is given only where the rules' verdict stands."""
    context, concepts = batch.context, batch.masks.concept[rows].tolist()
    rules = Contexts(*(column[context.place[rows]] for column in context.rules))
    status, subject = context.status[rows].argmax(axis=1), context.subject[rows].argmax(axis=1)
    cue, subject_cue = (
        rules.cue * (status == rules.status)[:, None],
        rules.subject_cue * (subject == rules.subject)[:, None],
    )
    finders = np.array([*(statement.decided_by for statement in batch.statements), "model", "scorer"], object)
    return _mentions(
        batch,
        notes,
        spans,
        rules._replace(status=status, subject=subject, cue=cue, subject_cue=subject_cue),
        concept_id=map(batch.index.ids.__getitem__, concepts),
        label=map(batch.index.labels.__getitem__, concepts),
        score=batch.score[rows].round(4).tolist(),
        decided_by=finders[np.where(batch.decided_by_model[rows], -2, batch.statement[rows])],
        candidates=_candidates(batch, rows, k),
    )


def _unlinked(batch: ScoredBatch, notes: list[int], spans: Spans) -> list[Mention]:
    rules = assess_batch([note.text for note in batch.notes], np.array(notes, np.int64), pieces_of(spans))
    return _mentions(
        batch, notes, spans, rules, concept_id=repeat(None), score=repeat(0.0), decided_by=repeat("scorer")
    )


def _mentions(batch: ScoredBatch, notes: list[int], spans: Spans, rules: Contexts, **columns: Any) -> list[Mention]:
    """Mentions from columns that are named for their fields. The context rules' fields are taken by name too."""
    texts = [text_at(batch.notes[note].text, own) for note, own in zip(notes, spans, strict=True)]
    columns |= rules.values() | {"spans": spans, "text": texts}
    return from_columns(Mention, len(notes), columns)


def _by_note(batch: ScoredBatch, notes: list[int], mentions: list[Mention]) -> list[list[Mention]]:
    by_note: list[list[Mention]] = [[] for _ in batch.notes]
    for note, mention in zip(notes, mentions, strict=True):
        by_note[note].append(mention)
    return by_note


def _candidates(batch: ScoredBatch, rows: np.ndarray, k: int) -> list[tuple[Candidate, ...]]:
    """The `k` likeliest concepts of each row's span."""
    index, spans = batch.index, batch.candidates.span[rows]
    shown = np.flatnonzero(np.isin(batch.candidates.span, spans))
    shown = shown[np.lexsort((-batch.score[shown], batch.candidates.span[shown]))]
    concepts = batch.masks.concept[shown].tolist()
    columns: dict[str, Any] = {
        "concept_id": map(index.ids.__getitem__, concepts),
        "label": map(index.labels.__getitem__, concepts),
        "name": map(index.names.__getitem__, batch.candidates.name[shown].tolist()),
        "score": batch.score[shown].round(4).tolist(),
    }
    candidates = from_columns(Candidate, len(shown), columns)
    firsts, lasts = (np.searchsorted(batch.candidates.span[shown], spans, side) for side in ("left", "right"))
    return [
        tuple(candidates[a:b]) for a, b in zip(firsts.tolist(), np.minimum(lasts, firsts + k).tolist(), strict=True)
    ]
