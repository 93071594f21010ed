"""A batch's rows as questions about what the text says, and the answers as changes to the batch."""

import re
from dataclasses import replace

import numpy as np

from ontolink.arrays import take
from ontolink.llm.base import Claim
from ontolink.scoring.batch import ScoredBatch
from ontolink.text.alignment import extents_of
from ontolink.text.tokens import HEADING

BEFORE_CHARS, AFTER_CHARS, _MENTION_CHARS, _HEADING_CHARS = 150, 70, 160, 60
_PART_OF_A_WORD = re.compile(r"\A\S+")
_EARLIER_PARAGRAPHS = re.compile(r"\A.*\n\s*\n", re.DOTALL)
_FLOOR = 1e-9


def claims_for(batch: ScoredBatch, rows: np.ndarray) -> list[Claim]:
    """A claim's text reaches back to its heading or its paragraph's start at most, and on to its sentence's end."""
    tokens, members = batch.tokens, take(batch.candidates.members, rows)
    notes, starts, ends = extents_of(tokens, batch.masks.first[rows], members)
    last = members.items[members.offsets[1:] - 1]
    following = np.searchsorted(tokens.sentence, tokens.sentence[last], "right")
    stops = tokens.end[following - 1] + 1
    # A heading's answer is a sentence of its own: "Seizures: none".
    answered = np.minimum(following, len(tokens.word) - 1)
    answered_by = np.searchsorted(tokens.sentence, tokens.sentence[answered], "right") - 1
    stops = np.where(
        (tokens.heading[answered] == tokens.sentence[last]) & (tokens.mark[last] & HEADING > 0),
        tokens.end[answered_by] + 1,
        stops,
    )
    columns = (notes, starts, ends, stops, batch.context.heading[rows], batch.masks.concept[rows])
    claims = []
    for note, start, end, stop, (opens, closes), concept in zip(*(c.tolist() for c in columns), strict=True):
        text = batch.notes[note].text
        heading, closes = (text[opens:closes][-_HEADING_CHARS:], closes) if closes <= start else ("", 0)
        before = text[max(start - BEFORE_CHARS, closes) : start]
        before = _PART_OF_A_WORD.sub("", before) if len(before) == BEFORE_CHARS else before
        before = _EARLIER_PARAGRAPHS.sub("", before)
        mention, after = text[start:end][:_MENTION_CHARS], text[end : min(stop, end + AFTER_CHARS)]
        claims.append(Claim(heading, before.lstrip(": \t\r\n"), mention, after.rstrip(), batch.index.labels[concept]))
    return claims


def readings_of(batch: ScoredBatch, rows: np.ndarray) -> np.ndarray:
    """The probability of each of `READINGS` for each row, as the batch has it now."""
    score, patient = batch.score[rows, None], batch.context.subject[rows, :1]
    return np.hstack([score * patient * batch.context.status[rows], score * (1 - patient), 1 - score])


def with_readings(batch: ScoredBatch, rows: np.ndarray, readings: np.ndarray) -> ScoredBatch:
    """The batch with new probabilities of `READINGS` for some rows. Those whose outcome changes are marked.

    The readings say nothing of someone else's status, or of who that is, so those stay as they were.
    """
    old = batch.context
    score, status, subject = batch.score.copy(), old.status.copy(), old.subject.copy()
    own, others = readings[:, :4] + _FLOOR, readings[:, 4:5] + _FLOOR
    patient = own.sum(axis=1, keepdims=True)
    who = old.subject[rows, 1:] + [2 * _FLOOR, _FLOOR]
    score[rows] = 1 - readings[:, 5]
    status[rows] = np.where(patient >= others, own / patient, status[rows])
    subject[rows] = np.hstack([patient, others * who / who.sum(axis=1, keepdims=True)]) / (patient + others)
    read = replace(batch, score=score, context=old._replace(status=status, subject=subject))
    decided = batch.decided_by_model | (status.argmax(axis=1) != old.status.argmax(axis=1))
    decided |= subject.argmax(axis=1) != old.subject.argmax(axis=1)
    decided[np.setdiff1d(read.resolve_overlaps(), batch.resolve_overlaps())] = True
    return replace(read, decided_by_model=decided)


def risk(batch: ScoredBatch) -> np.ndarray:
    """For each row, the chance that its outcome is an error: that it is reported wrongly, or left out though meant."""
    risks = batch.score * (batch.context.place >= 0)
    reported = batch.resolve_overlaps()
    risks[reported] = 1 - readings_of(batch, reported)[:, :-1].max(axis=1)
    return risks
