"""A batch's spans as questions about which candidate is meant, and the answers as changes to their scores."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ontolink.arrays import logit, take
from ontolink.llm.base import Question
from ontolink.records import text_at
from ontolink.rerank.weighing import Worth
from ontolink.scoring.batch import ScoredBatch
from ontolink.text.alignment import spans_of
from ontolink.text.tokens import Tokens

LEAST_PRIOR = 0.004
"""No outcome is held to be less likely than this when a model votes."""

MOST_REACH = 5.0
"""No span is asked about that is further from the decision than this, in log odds."""

_REACH_OVER_RIVALS = 2.5
"""A model with less reach could hardly lift a span over a better one that overlaps it."""

_CONTEXT_WORDS = 16
_EDGE_CHARS = 60
_BOUNDARY = re.compile(r"[.!?;:\r\n]")


class Ballot(NamedTuple):
    """A question, and the batch's row for each of its options."""

    rows: np.ndarray
    question: Question


def unsure_spans(batch: ScoredBatch, reach: float) -> np.ndarray:
    """The spans whose outcome a change of `reach` in log odds might turn.

    The least sure mention is among them however sure it is: that of each note, or of the whole batch for no reach.
    """
    reach, reported = min(reach, MOST_REACH), batch.resolve_overlaps()
    if batch.sources is not None:
        rows = reported[logit(batch.score[reported]) < reach] if reach else reported[:0]
    else:
        distance = logit(batch.score) - logit(batch.threshold)
        rows = np.flatnonzero(batch.eligible & (np.abs(distance) < reach))
        if reach < _REACH_OVER_RIVALS:
            rows = np.intersect1d(rows, batch.resolve_overlaps(float(batch.score[rows].min(initial=1))))
    reported = reported[np.argsort(batch.score[reported], kind="stable")]
    groups = batch.tokens.note[batch.masks.first[reported]] * (reach > 0)
    least_sure = reported[np.unique(groups, return_index=True)[1]]
    return np.unique(batch.candidates.span[np.append(rows, least_sure)])


def ballots_for(batch: ScoredBatch, spans: np.ndarray, k: int) -> list[Ballot]:
    """Options come in the order of their labels, which says nothing of which the scorer prefers."""
    tokens, labels, concept = batch.tokens, batch.index.labels, batch.masks.concept
    members = take(batch.candidates.members, batch.bounds[spans])
    ballots = []
    for at, (span, pieces) in enumerate(zip(spans, spans_of(tokens, members), strict=True)):
        first, last = batch.masks.first[batch.bounds[span]], members.items[members.offsets[at + 1] - 1]
        text = batch.notes[tokens.note[last]].text
        sentence = _sentence(text, tokens, first, last)
        rows = sorted(batch.rows_of(span)[:k], key=lambda row: labels[concept[row]])
        options = tuple(labels[concept[row]] for row in rows)
        ballots.append(Ballot(np.array(rows), Question(text_at(text, pieces), sentence, options)))
    return ballots


def _sentence(text: str, tokens: Tokens, first: int, last: int) -> str:
    """The words around a mention, under their heading. Function words are no tokens, so the edges look for them."""
    stop = last + np.searchsorted(tokens.sentence[last : last + _CONTEXT_WORDS], tokens.sentence[last], "right")
    opening = max(tokens.sentence[first], first - _CONTEXT_WORDS)
    start, end = tokens.start[opening], tokens.end[stop - 1]
    before = tokens.end[opening - 1] if opening and tokens.note[opening - 1] == tokens.note[last] else 0
    after = tokens.start[stop] if stop < len(tokens.note) and tokens.note[stop] == tokens.note[last] else len(text)
    lead = _BOUNDARY.split(text[max(before, start - _EDGE_CHARS) : start])[-1]
    tail = _BOUNDARY.split(text[end : min(after, end + _EDGE_CHARS)])[0]
    sentence = f"{lead}{text[start:end]}{tail}".strip()
    if 0 <= (heading := tokens.heading[last]) < opening:
        title = text[tokens.start[heading] : tokens.start[heading] + _EDGE_CHARS].partition(":")[0]
        return f"{title}: {sentence}"
    return sentence


def count_votes(
    batch: ScoredBatch, ballots: Sequence[Ballot], answers: Sequence[Sequence[float]], worth: Worth | None
) -> ScoredBatch:
    """Without a worth, the model's pick is taken as it is, and nothing else is reported."""
    score, eligible, decided = batch.score.copy(), batch.eligible & (worth is not None), batch.decided_by_model.copy()
    for (rows, _), answer in zip(ballots, answers, strict=True):
        if worth is None:
            score[rows] = answer[:-1]
            eligible[rows] = decided[rows] = np.arange(len(rows)) == np.argmax(answer)
        elif worth.weight:
            prior = np.maximum(np.append(score[rows], 1 - score[rows].sum()), LEAST_PRIOR)
            posterior = prior * np.exp(worth.evidence(answer))
            score[rows], eligible[rows] = posterior[:-1] / posterior.sum(), True
    voted = replace(batch, score=score, eligible=eligible, threshold=0 if worth is None else batch.threshold)
    decided[np.setdiff1d(voted.resolve_overlaps(), batch.resolve_overlaps())] = True
    return replace(voted, decided_by_model=decided)
