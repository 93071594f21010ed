"""Choose the spans to ask a model about, and count its answers into their scores."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ontolink.arrays import logit, take
from ontolink.llm.base import Model, Question
from ontolink.records import text_at
from ontolink.rerank.reliability import Reliability
from ontolink.scoring.batch import ScoredBatch
from ontolink.text.alignment import spans_of
from ontolink.text.tokens import Tokens

_LEAST_REACH, _MOST_REACH = 0.25, 5.0
"""How far from the decision, in log odds, a span may be and still be asked about: for no skill, and for full."""

_CONTEXT_WORDS = 16
_EDGE_CHARS = 60
_BOUNDARY = re.compile(r"[.!?;:\r\n]")
_LEAST_PRIOR = 0.004


class Ballot(NamedTuple):
    """A question, and the batch's row for each of its options."""

    rows: np.ndarray
    question: Question


@dataclass
class LlmVote:
    """The re-ranker that asks a language model. Without a reliability, it asks about every mention.

    Attributes:
        ahead: Whether the model may answer on one batch while the next is being made.
    """

    model: Model
    reliability: Callable[[], Reliability | None]
    k: int
    usage: Counter[str]
    ahead: bool

    def __call__(self, batches: Iterator[ScoredBatch]) -> Iterator[ScoredBatch]:
        reliability = self.reliability()
        with ThreadPoolExecutor(1) as pool:
            batch = next(batches, None)
            while batch:
                reported = batch.resolve_overlaps()
                spans = unsure_spans(batch, reliability.skill) if reliability else batch.candidates.span[reported]
                ballots = ballots_for(batch, spans, self.k)
                questions = list(dict.fromkeys(ballot.question for ballot in ballots))
                if self.ahead:
                    pending, following = pool.submit(self.model.choose, questions), next(batches, None)
                    answers = pending.result()
                else:
                    answers, following = self.model.choose(questions), next(batches, None)
                answer_to = dict(zip(questions, answers, strict=True))
                voted = count_votes(batch, ballots, [answer_to[ballot.question] for ballot in ballots], reliability)
                changed = np.unique(batch.candidates.span[np.setxor1d(reported, voted.resolve_overlaps())])
                self.usage.update(asked=len(ballots), changed=len(changed))
                yield voted
                batch = following


def unsure_spans(batch: ScoredBatch, skill: float) -> np.ndarray:
    """The spans whose outcome a model of this skill might change. The better it is, the more they are.

    The least sure mention is among them however sure it is: that of each note, or of the whole batch for no skill.
    """
    reach = _LEAST_REACH + (_MOST_REACH - _LEAST_REACH) * skill
    reported = batch.resolve_overlaps()
    if batch.sources is not None:
        rows = reported[logit(batch.score[reported]) < reach]
    else:
        distance = logit(batch.score) - logit(batch.threshold)
        rows = np.flatnonzero(batch.eligible & (np.abs(distance) < reach))
        if skill < 0.5:  # a weak model could not lift a span over a better rival
            rows = np.intersect1d(rows, batch.resolve_overlaps(float(batch.score[rows].min(initial=1))))
    reported = reported[np.argsort(batch.score[reported], kind="stable")]
    groups = batch.tokens.note[batch.masks.first[reported]] * (skill > 0)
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
    batch: ScoredBatch, ballots: Sequence[Ballot], answers: Sequence[Sequence[float]], reliability: Reliability | None
) -> ScoredBatch:
    """Without a reliability, the model's pick is taken as it is, and nothing else is reported."""
    score, eligible, decided = (
        batch.score.copy(),
        batch.eligible & (reliability is not None),
        batch.decided_by_model.copy(),
    )
    for (rows, _), answer in zip(ballots, answers, strict=True):
        if reliability is None:
            score[rows] = answer[:-1]
            eligible[rows] = decided[rows] = np.arange(len(rows)) == np.argmax(answer)
        elif reliability.weight:
            prior = np.maximum(np.append(score[rows], 1 - score[rows].sum()), _LEAST_PRIOR)
            posterior = prior * np.exp(reliability.evidence(answer))
            score[rows], eligible[rows] = posterior[:-1] / posterior.sum(), True
    voted = replace(batch, score=score, eligible=eligible, threshold=batch.threshold if reliability else 0)
    decided[np.setdiff1d(voted.resolve_overlaps(), batch.resolve_overlaps())] = True
    return replace(voted, decided_by_model=decided)
