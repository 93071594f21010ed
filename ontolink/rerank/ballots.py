"""A batch's spans as questions about which candidate is meant, and the answers as changes to their scores."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ontolink.arrays import logit, sigmoid, take
from ontolink.llm.base import Question
from ontolink.records import text_at
from ontolink.rerank.weighing import Worth
from ontolink.scoring.batch import Assessed, ScoredBatch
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


def searched(batch: ScoredBatch, rows: np.ndarray) -> np.ndarray:
    """The rows that are no measured value or typed ID. The concept of those is not in doubt."""
    return rows[batch.statement[rows] < 0]


def unsure_spans(batch: ScoredBatch, reach: float) -> np.ndarray:
    """The spans whose outcome a change of `reach` in log odds might turn.

    The least sure mention is among them however sure it is: that of each note, or of the whole batch for no reach.
    """
    reach, reported = min(reach, MOST_REACH), searched(batch, batch.resolve_overlaps())
    if batch.sources is not None:
        rows = reported[logit(batch.score[reported]) < reach] if reach else reported[:0]
    else:
        distance = logit(batch.score) - logit(batch.threshold)
        rows = searched(batch, np.flatnonzero(batch.eligible & (np.abs(distance) < reach)))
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
    batch: ScoredBatch, ballots: Sequence[Ballot], answers: Sequence[Sequence[float]], worth: Worth
) -> ScoredBatch:
    """Each candidate's odds change as they would if the options excluded each other, which their scores need not."""
    if not worth.weight:
        return batch
    score, eligible = batch.score.copy(), batch.eligible.copy()
    for (rows, _), answer in zip(ballots, answers, strict=True):
        before = score[rows].clip(LEAST_PRIOR, 1 - LEAST_PRIOR)
        prior = np.append(before, max(1 - before.sum(), LEAST_PRIOR))
        posterior = prior * np.exp(worth.evidence(answer))
        change = logit(posterior / posterior.sum()) - logit(prior / prior.sum())
        score[rows], eligible[rows] = sigmoid(logit(before) + change[:-1]), True
    voted = replace(batch, score=score, eligible=eligible, context=_shared_context(batch, ballots))
    decided = batch.decided_by_model.copy()
    decided[np.setdiff1d(voted.resolve_overlaps(), batch.resolve_overlaps())] = True
    return replace(voted, decided_by_model=decided)


def take_picks(batch: ScoredBatch, ballots: Sequence[Ballot], answers: Sequence[Sequence[float]]) -> ScoredBatch:
    """The model's picks as they are, with its probabilities as their scores. No other candidate is reported."""
    score, picked = batch.score.copy(), np.zeros(len(batch.score), bool)
    for (rows, _), answer in zip(ballots, answers, strict=True):
        score[rows], picked[rows] = answer[:-1], np.arange(len(rows)) == np.argmax(answer)
    stated = batch.eligible & (batch.statement >= 0) & (batch.score >= batch.threshold)
    context = _shared_context(batch, ballots)
    return replace(batch, score=score, eligible=picked | stated, decided_by_model=picked, threshold=0, context=context)


def _shared_context(batch: ScoredBatch, ballots: Sequence[Ballot]) -> Assessed:
    """Runners-up take the status and subject of their span's best candidate, which more steps have looked at."""
    source = np.arange(len(batch.score))
    for rows, _ in ballots:
        source[rows[~batch.eligible[rows]]] = rows[np.argmax(batch.score[rows] + batch.eligible[rows])]
    return batch.context._replace(status=batch.context.status[source], subject=batch.context.subject[source])
