"""Turn a batch's reported rows into mentions, with their context and measurements."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ontolink.arrays import take
from ontolink.linker.context import assess
from ontolink.linker.measurements import MeasurementRules, find_measurements
from ontolink.records import Candidate, Mention, Span, text_at
from ontolink.scoring.batch import ScoredBatch
from ontolink.text.alignment import spans_of


class _Found(NamedTuple):
    spans: tuple[Span, ...]
    concept: int
    score: float
    decided_by: str = "scorer"
    candidates: tuple[Candidate, ...] = ()


def found_mentions(batch: ScoredBatch, rows: np.ndarray, k: int, rules: MeasurementRules | None) -> list[list[Mention]]:
    """Each note's mentions, by their place in it: those of some rows of the batch, and the measurements."""
    by_note: list[list[_Found]] = [[] for _ in batch.notes]
    for note, found in zip(batch.tokens.note[batch.masks.first[rows]].tolist(), _found(batch, rows, k), strict=True):
        by_note[note].append(found)
    mentions = []
    for note, founds in zip(batch.notes, by_note, strict=True):
        if rules:
            founds += _measured(batch, note.text, founds, rules)
        mentions.append(_in_context(batch, note.text, sorted(founds, key=lambda found: found[:2])))
    return mentions


def given_mentions(batch: ScoredBatch, rows: np.ndarray, k: int) -> list[list[Mention]]:
    """One mention for each that the notes came with, in order."""
    assert batch.sources is not None
    linked = dict(zip(batch.sources[batch.candidates.span[rows]].tolist(), _found(batch, rows, k), strict=True))
    mentions, source = [], 0
    for note in batch.notes:
        founds = [
            linked.get(source + at, _Found((), -1, 0.0))._replace(spans=tuple(mention.spans))
            for at, mention in enumerate(note.mentions)
        ]
        mentions.append(_in_context(batch, note.text, founds))
        source += len(founds)
    return mentions


def _found(batch: ScoredBatch, rows: np.ndarray, k: int) -> Iterable[_Found]:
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
    return map(
        _Found,
        spans_of(batch.tokens, take(batch.candidates.members, rows)),
        batch.masks.concept[rows].tolist(),
        batch.score[rows].round(4).tolist(),
        np.where(batch.decided_by_model[rows], "model", "scorer").tolist(),
        [tuple(candidates[a:b]) for a, b in zip(firsts.tolist(), np.minimum(lasts, firsts + k).tolist(), strict=True)],
    )


def _measured(batch: ScoredBatch, text: str, founds: Sequence[_Found], rules: MeasurementRules) -> list[_Found]:
    """Findings that a measurement gives, unless the words at that place already gave the same."""
    measurements = find_measurements(text, rules)
    starts = {(found.concept, start) for found in founds for start, _ in found.spans} if measurements else ()
    numbers = batch.index.numbers if measurements else {}
    return [
        _Found(spans, numbers[concept_id], score, "measurement")
        for concept_id, spans, score in measurements
        if concept_id in numbers and score >= batch.threshold
        if not any((numbers[concept_id], at) in starts for start, end in spans for at in range(start, end))
    ]


def _in_context(batch: ScoredBatch, text: str, founds: Sequence[_Found]) -> list[Mention]:
    ids, labels = batch.index.ids, batch.index.labels
    contexts = assess(text, [found.spans for found in founds])
    mentions = []
    for (spans, concept, score, decided_by, candidates), context in zip(founds, contexts, strict=True):
        concept_id, label = (ids[concept], labels[concept]) if concept >= 0 else (None, None)
        status, subject, cue, subject_cue = context
        phrase = text_at(text, spans)
        mentions.append(
            Mention(concept_id, label, spans, phrase, status, subject, score, cue, subject_cue, decided_by, candidates)
        )
    return mentions
