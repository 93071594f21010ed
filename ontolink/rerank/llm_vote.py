"""The re-ranker that asks a language model which candidate is meant, and then what the text says of it."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool

import numpy as np

from ontolink.arrays import logit, sigmoid
from ontolink.llm.base import Model, judged
from ontolink.rerank.ballots import (
    LEAST_PRIOR,
    MOST_REACH,
    ballots_for,
    count_votes,
    searched,
    take_picks,
    unsure_spans,
)
from ontolink.rerank.claims import claims_for, readings_of, risk, with_readings
from ontolink.rerank.reliability import Reliability
from ontolink.rerank.weighing import Worth
from ontolink.scoring.batch import ScoredBatch

_DOUBT = 0.04
"""The chance that a status or subject is wrong, however sure the steps before the vote are of it."""

_ROUNDS = 3
"""A rejected mention may uncover a rival that overlaps it, which is then asked about in its turn."""


@dataclass
class LlmVote:
    """Without a reliability, it asks which candidate every mention means, and takes the pick as it is.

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
        if not self.ahead:
            yield from (self._voted(batch, reliability) for batch in batches)
            return
        # Unlike an executor, this pool does not wait for a stalled model after an interrupt.
        with ThreadPool(1) as pool:
            batch = next(batches, None)
            while batch:
                pending, batch = pool.apply_async(self._voted, (batch, reliability)), next(batches, None)
                yield pending.get()

    def _voted(self, batch: ScoredBatch, reliability: Reliability | None) -> ScoredBatch:
        voted = self._chosen(batch, reliability.choice if reliability else None)
        if reliability and (reliability.whether.weight or reliability.why_not.weight):
            voted = self._judged(voted, reliability)
        self.usage["changed"] += len({span for span, *_ in _outcomes(batch) ^ _outcomes(voted)})
        return voted

    def _chosen(self, batch: ScoredBatch, worth: Worth | None) -> ScoredBatch:
        if worth:
            spans = unsure_spans(batch, worth.reach)
        else:
            spans = np.unique(batch.candidates.span[searched(batch, batch.resolve_overlaps())])
        ballots = ballots_for(batch, spans, self.k)
        questions = list(dict.fromkeys(ballot.question for ballot in ballots))
        answer_to = dict(zip(questions, self.model.choose(questions), strict=True))
        self.usage["asked"] += len(ballots)
        answers = [answer_to[ballot.question] for ballot in ballots]
        return count_votes(batch, ballots, answers, worth) if worth else take_picks(batch, ballots, answers)

    def _judged(self, batch: ScoredBatch, reliability: Reliability) -> ScoredBatch:
        reach, asked = max(reliability.whether.reach, reliability.why_not.reach), np.empty(0, int)
        for _ in range(_ROUNDS):
            rows = np.setdiff1d(_rows_to_judge(batch, reach), asked)
            if not len(rows):
                break
            evidence = np.array([reliability.evidence(vote) for vote in judged(self.model, claims_for(batch, rows))])
            batch, asked = with_readings(batch, rows, _posterior(batch, rows, evidence)), np.append(asked, rows)
        self.usage["asked"] += len(asked)
        return batch


def _rows_to_judge(batch: ScoredBatch, reach: float) -> np.ndarray:
    """The mentions whose risk of error a change of `reach` in log odds could make likely, and the rows it could lift.

    A row that loses to an overlapping mention is left out.
    """
    reach, reported = min(reach, MOST_REACH), batch.resolve_overlaps()
    risky = reported[logit(np.maximum(risk(batch)[reported], _DOUBT)) > -reach]
    if batch.sources is not None:
        return risky
    within_reach = batch.resolve_overlaps(float(sigmoid(logit(batch.threshold) - reach)))
    return np.union1d(risky, searched(batch, within_reach[batch.score[within_reach] < batch.threshold]))


def _posterior(batch: ScoredBatch, rows: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """The rows' readings after the model's evidence.

    A status or subject changes only to one that is more likely than not: a bare "no" does not make a finding absent.
    A given span, a measured value and a typed ID keep their scores.
    """
    old, score = readings_of(batch, rows)[:, :-1], batch.score[rows, None]
    shares = old / old.sum(axis=1, keepdims=True).clip(min=1e-12)
    doubted = (1 - _DOUBT) * shares + _DOUBT / old.shape[1]
    meant = score.clip(LEAST_PRIOR, 1 - LEAST_PRIOR)
    new = np.hstack([meant * doubted, 1 - meant]) * np.exp(evidence)
    new /= new.sum(axis=1, keepdims=True)
    lead, said = shares.argmax(axis=1, keepdims=True), new[:, :-1]
    settled = (said.argmax(axis=1, keepdims=True) == lead) | (said.max(axis=1, keepdims=True) > 0.5)
    said = np.where(settled, said, shares * np.take_along_axis(said, lead, axis=1))
    kept = (batch.statement[rows, None] >= 0) | (batch.sources is not None)
    said = np.where(kept, said * score / said.sum(axis=1, keepdims=True), said)
    return np.hstack([said, 1 - said.sum(axis=1, keepdims=True)])


def _outcomes(batch: ScoredBatch) -> set[tuple[int, ...]]:
    """The span, row, status and subject of each mention."""
    rows, context = batch.resolve_overlaps(), batch.context
    columns = (batch.candidates.span[rows], rows, context.status[rows].argmax(1), context.subject[rows].argmax(1))
    return set(zip(*(column.tolist() for column in columns), strict=True))
