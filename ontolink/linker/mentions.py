"""Turn a draft's winners into mentions, with their context, nested terms and measurements."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ontolink.linker.context import assess
from ontolink.linker.draft import Draft
from ontolink.linker.given import spans_of
from ontolink.linker.measurements import Rules, find_measurements
from ontolink.linker.nested import nested_rows
from ontolink.records import Candidate, Mention, Span, text_at
from ontolink.retriever.retriever import take

LEAST_GIVEN_SCORE = 0.015
"""A given span with no likelier candidate matches nothing."""


class _Found(NamedTuple):
    spans: tuple[Span, ...]
    concept: int
    score: float
    decided_by: str = "scorer"
    candidates: tuple[Candidate, ...] = ()


def found_mentions(draft: Draft, threshold: float, k: int, nested: bool, rules: Rules | None) -> list[list[Mention]]:
    """Each note's mentions, by their place in it."""
    rows = draft.winners(threshold)
    if nested:
        rows = np.union1d(rows, nested_rows(draft, rows, threshold))
    by_note: list[list[_Found]] = [[] for _ in draft.notes]
    for note, found in zip(draft.tokens.note[draft.claims.first[rows]].tolist(), _found(draft, rows, k), strict=True):
        by_note[note].append(found)
    mentions = []
    for note, founds in zip(draft.notes, by_note, strict=True):
        if rules:
            founds += _measured(draft, note.text, founds, rules, threshold)
        mentions.append(_in_context(draft, note.text, sorted(founds, key=lambda found: found[:2])))
    return mentions


def given_mentions(draft: Draft, k: int) -> list[list[Mention]]:
    """One mention for each that the notes came with, in order."""
    assert draft.sources is not None
    rows = draft.winners(LEAST_GIVEN_SCORE)
    linked = dict(zip(draft.sources[draft.pairs.span[rows]].tolist(), _found(draft, rows, k), strict=True))
    mentions, source = [], 0
    for note in draft.notes:
        founds = [
            linked.get(source + at, _Found((), -1, 0.0))._replace(spans=tuple(mention.spans))
            for at, mention in enumerate(note.mentions)
        ]
        mentions.append(_in_context(draft, note.text, founds))
        source += len(founds)
    return mentions


def _found(draft: Draft, rows: np.ndarray, k: int) -> Iterable[_Found]:
    index, spans = draft.finder.index, draft.pairs.span[rows]
    shown = np.flatnonzero(np.isin(draft.pairs.span, spans))
    shown = shown[np.lexsort((-draft.score[shown], draft.pairs.span[shown]))]
    ids, labels, names = index.ids, index.labels, index.names
    columns = (draft.claims.concept[shown], draft.pairs.name[shown], draft.score[shown].round(4))
    candidates = [
        Candidate(ids[concept], labels[concept], names[name], score)
        for concept, name, score in zip(*(column.tolist() for column in columns), strict=True)
    ]
    firsts, lasts = (np.searchsorted(draft.pairs.span[shown], spans, side) for side in ("left", "right"))
    return map(
        _Found,
        spans_of(draft.tokens, take(draft.pairs.members, rows)),
        draft.claims.concept[rows].tolist(),
        draft.score[rows].round(4).tolist(),
        np.where(draft.overruled[rows], "model", "scorer").tolist(),
        [tuple(candidates[a:b]) for a, b in zip(firsts.tolist(), np.minimum(lasts, firsts + k).tolist(), strict=True)],
    )


def _measured(draft: Draft, text: str, founds: Sequence[_Found], rules: Rules, threshold: float) -> list[_Found]:
    """Findings that a measurement gives, unless the words at that place already gave the same."""
    measurements = find_measurements(text, rules)
    starts = {(found.concept, start) for found in founds for start, _ in found.spans} if measurements else ()
    numbers = draft.finder.index.numbers if measurements else {}
    return [
        _Found(spans, numbers[concept_id], score, "measurement")
        for concept_id, spans, score in measurements
        if concept_id in numbers and score >= threshold
        if not any((numbers[concept_id], at) in starts for start, end in spans for at in range(start, end))
    ]


def _in_context(draft: Draft, text: str, founds: Sequence[_Found]) -> list[Mention]:
    ids, labels = draft.finder.index.ids, draft.finder.index.labels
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
