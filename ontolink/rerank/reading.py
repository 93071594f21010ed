"""The re-ranker that asks the reader, wherever an error is likely enough."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ontolink.arrays import softmax
from ontolink.llm.base import READINGS
from ontolink.reader.model import Reader
from ontolink.rerank.claims import claims_for, readings_of, risk, with_readings
from ontolink.scoring.batch import ScoredBatch

LEAST_RISK, LEAST_SCORE = 0.02, 0.08
"""The reader is asked about a mention with this chance of an error, and about another candidate with this score."""

_FLOOR = 1e-4


@dataclass
class Reading:
    reader: Reader
    usage: Counter[str]

    def __call__(self, batches: Iterator[ScoredBatch]) -> Iterator[ScoredBatch]:
        for batch in batches:
            rows = risky_rows(batch)
            said = np.array(self.reader.judge(claims_for(batch, rows))).reshape(len(rows), len(READINGS))
            readings = softmax(joined(self.reader.weights.joining, said, readings_of(batch, rows)))
            read = with_readings(batch, rows, readings)
            dropped = np.setdiff1d(batch.resolve_overlaps(), read.resolve_overlaps())
            changed = np.union1d(dropped, np.flatnonzero(read.decided_by_model))
            self.usage.update(read=len(rows), read_changed=len(np.unique(batch.candidates.span[changed])))
            yield read


def risky_rows(batch: ScoredBatch) -> np.ndarray:
    """The reader is not asked about measured values or misspelt words: it can neither compare numbers nor repair.

    Nor is it asked where a cue affirms a finding, as in "not seizure-free", which it would take for a denial.
    """
    rules = batch.context.rules
    affirmed = np.append((rules.status == 0) & (rules.cue[:, 1] > 0), False)[batch.context.place]
    offsets, items = batch.candidates.members
    repaired = np.diff(np.append(0, np.cumsum(batch.tokens.trust[items] < 1))[offsets]) > 0
    outranked = np.append(batch.score >= 1 - LEAST_SCORE, False)[batch.outranked_by]
    askable = batch.eligible & (batch.statement < 0) & ~repaired & ~affirmed & ~outranked & (batch.score >= LEAST_SCORE)
    return np.flatnonzero(askable & (risk(batch) >= LEAST_RISK))


def joined(joining: np.ndarray, said: np.ndarray, before: np.ndarray) -> np.ndarray:
    """The log odds of each reading, from the reader's probabilities and those of the earlier steps."""
    return joining[0] * np.log(said + _FLOOR) + joining[1] * np.log(before + _FLOOR) + joining[2]
