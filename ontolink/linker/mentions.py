"""The last step: a batch's reported rows and its statements become mentions."""

from collections.abc import Iterator

import numpy as np

from ontolink.arrays import take
from ontolink.linker.context import Context
from ontolink.records import STATUSES, SUBJECTS, Candidate, Mention, Span, Status, Subject, text_at
from ontolink.scoring.batch import ScoredBatch
from ontolink.text.alignment import spans_of


def found_mentions(batch: ScoredBatch, rows: np.ndarray, k: int) -> list[list[Mention]]:
    """Each note's mentions, by their place in it. A statement is left out if the words there gave the same concept."""
    by_note: list[list[Mention]] = [[] for _ in batch.notes]
    notes = batch.tokens.note[batch.masks.first[rows]].tolist()
    places = list(zip(notes, spans_of(batch.tokens, take(batch.candidates.members, rows)), strict=True))
    for note, mention in zip(notes, _mentions(batch, rows, places, k), strict=True):
        by_note[note].append(mention)
    stating = {statement.note for statement in batch.statements}
    starts = {(note, m.concept_id, start) for note in stating for m in by_note[note] for start, _ in m.spans}
    for note, spans, concept, score, decided_by, place in batch.statements:
        concept_id, context = batch.index.ids[concept], batch.context.rules[place]
        if not any((note, concept_id, at) in starts for start, end in spans for at in range(start, end)):
            mention = _mention(batch, note, spans, concept, score, decided_by, context, context.status, context.subject)
            by_note[note].append(mention)
    return [sorted(mentions, key=lambda mention: (mention.spans, mention.concept_id)) for mentions in by_note]


def given_mentions(batch: ScoredBatch, rows: np.ndarray, k: int) -> list[list[Mention]]:
    """One mention for each that the notes came with, in order."""
    places = [(at, tuple(mention.spans)) for at, note in enumerate(batch.notes) for mention in note.mentions]
    sources = batch.context.place[rows].tolist()
    linked = dict(zip(sources, _mentions(batch, rows, [places[source] for source in sources], k), strict=True))
    by_note: list[list[Mention]] = [[] for _ in batch.notes]
    for source, ((note, spans), context) in enumerate(zip(places, batch.context.rules, strict=True)):
        unlinked = batch, note, spans, -1, 0.0, "scorer", context, context.status, context.subject
        by_note[note].append(linked.get(source) or _mention(*unlinked))
    return by_note


def _mentions(
    batch: ScoredBatch, rows: np.ndarray, places: list[tuple[int, tuple[Span, ...]]], k: int
) -> Iterator[Mention]:
    context = batch.context
    columns = (
        batch.masks.concept[rows],
        batch.score[rows].round(4),
        np.where(batch.decided_by_model[rows], "model", "scorer"),
        context.place[rows],
        context.status[rows].argmax(axis=1),
        context.subject[rows].argmax(axis=1),
    )
    for (note, spans), candidates, concept, score, by, place, status, subject in zip(
        places, _candidates(batch, rows, k), *(column.tolist() for column in columns), strict=True
    ):
        yield _mention(
            batch,
            note,
            spans,
            concept,
            score,
            by,
            context.rules[place],
            STATUSES[status],
            SUBJECTS[subject],
            candidates,
        )


def _mention(
    batch: ScoredBatch,
    note: int,
    spans: tuple[Span, ...],
    concept: int,
    score: float,
    decided_by: str,
    rules: Context,
    status: Status,
    subject: Subject,
    candidates: tuple[Candidate, ...] = (),
) -> Mention:
    """A cue is given only where the rules' verdict stands."""
    return Mention(
        concept_id=batch.index.ids[concept] if concept >= 0 else None,
        label=batch.index.labels[concept] if concept >= 0 else None,
        spans=spans,
        text=text_at(batch.notes[note].text, spans),
        status=status,
        subject=subject,
        score=score,
        cue=rules.cue if status == rules.status else None,
        subject_cue=rules.subject_cue if subject == rules.subject else None,
        decided_by=decided_by,
        candidates=candidates,
    )


def _candidates(batch: ScoredBatch, rows: np.ndarray, k: int) -> list[tuple[Candidate, ...]]:
    """The `k` likeliest concepts of each row's span."""
    index, spans = batch.index, batch.candidates.span[rows]
    shown = np.flatnonzero(np.isin(batch.candidates.span, spans))
    shown = shown[np.lexsort((-batch.score[shown], batch.candidates.span[shown]))]
    ids, labels, names = index.ids, index.labels, index.names
    columns = (batch.masks.concept[shown], batch.candidates.name[shown], batch.score[shown].round(4))
    candidates = [
        Candidate(ids[concept], labels[concept], names[name], score)
        for concept, name, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
    firsts, lasts = (np.searchsorted(batch.candidates.span[shown], spans, side) for side in ("left", "right"))
    return [
        tuple(candidates[a:b]) for a, b in zip(firsts.tolist(), np.minimum(lasts, firsts + k).tolist(), strict=True)
    ]
