"""Choose the spans to ask a model about, and count its answers into their scores."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ontolink.linker.draft import Draft
from ontolink.linker.given import spans_of
from ontolink.linker.tokens import Tokens
from ontolink.linker.voting.reliability import Reliability
from ontolink.llm.base import Question
from ontolink.records import text_at
from ontolink.retriever.retriever import take

_LEAST_REACH, _MOST_REACH = 0.25, 5.0
"""How far from the decision, in log odds, a span may be and still be asked about: for no skill, and for full."""

_CONTEXT_WORDS = 16
_EDGE_CHARS = 60
_BOUNDARY = re.compile(r"[.!?;:\r\n]")
_LEAST_PRIOR = 0.004


class Ballot(NamedTuple):
    """A question, and the draft's row for each of its options."""

    rows: np.ndarray
    question: Question


def unsure_spans(draft: Draft, threshold: float, skill: float) -> np.ndarray:
    """The spans whose outcome a model of this skill might change. The better it is, the more they are.

    The least sure mention is among them however sure it is: that of each note, or of the whole draft for no skill.
    """
    reach = _LEAST_REACH + (_MOST_REACH - _LEAST_REACH) * skill
    reported = draft.winners(threshold)
    if draft.sources is not None:
        rows = reported[_log_odds(draft.score[reported]) < reach]
    else:
        distance = _log_odds(draft.score) - _log_odds(np.array(threshold))
        rows = np.flatnonzero(draft.eligible & (np.abs(distance) < reach))
        if skill < 0.5:  # a weak model could not lift a span over a better rival
            rows = np.intersect1d(rows, draft.winners(float(draft.score[rows].min(initial=1))))
    reported = reported[np.argsort(draft.score[reported], kind="stable")]
    groups = draft.tokens.note[draft.claims.first[reported]] * (skill > 0)
    least_sure = reported[np.unique(groups, return_index=True)[1]]
    return np.unique(draft.pairs.span[np.append(rows, least_sure)])


def ballots_for(draft: Draft, spans: np.ndarray, k: int) -> list[Ballot]:
    """Options come in the order of their labels, which says nothing of which the scorer prefers."""
    tokens, labels, concept = draft.tokens, draft.finder.index.labels, draft.claims.concept
    members = take(draft.pairs.members, draft.bounds[spans])
    ballots = []
    for at, (span, pieces) in enumerate(zip(spans, spans_of(tokens, members), strict=True)):
        first, last = draft.claims.first[draft.bounds[span]], members.items[members.offsets[at + 1] - 1]
        text = draft.notes[tokens.note[last]].text
        sentence = _sentence(text, tokens, first, last)
        rows = sorted(draft.rows_of(span)[:k], key=lambda row: labels[concept[row]])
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
    draft: Draft,
    ballots: Sequence[Ballot],
    answers: Sequence[Sequence[float]],
    reliability: Reliability | None,
    threshold: float,
) -> int:
    """Update the scores, and return for how many spans the outcome changed.

    Without a reliability, the model's pick is taken as it is, and nothing else is reported.
    """
    before = draft.winners(threshold)
    if reliability is None:
        draft.eligible[:] = False
    for (rows, _), answer in zip(ballots, answers, strict=True):
        if reliability is None:
            draft.score[rows] = answer[:-1]
            draft.eligible[rows] = draft.overruled[rows] = np.arange(len(rows)) == np.argmax(answer)
        elif reliability.weight:
            prior = np.maximum(np.append(draft.score[rows], 1 - draft.score[rows].sum()), _LEAST_PRIOR)
            posterior = prior * np.exp(reliability.evidence(answer))
            draft.score[rows], draft.eligible[rows] = posterior[:-1] / posterior.sum(), True
    after = draft.winners(0 if reliability is None else threshold)
    draft.overruled[np.setdiff1d(after, before)] = True
    return len(np.unique(draft.pairs.span[np.setxor1d(before, after)]))


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    clipped = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return np.log(clipped / (1 - clipped))
