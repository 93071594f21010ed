"""The step that corrects the scorer and the context rules with what labelled notes taught: a linear model."""

from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from zlib import crc32

import numpy as np
from numba import njit
from safetensors import safe_open
from safetensors.numpy import save_file

from ontolink.arrays import Ragged, inlined, logit, sigmoid, softmax, take
from ontolink.errors import OntologyError
from ontolink.linker.classifier_features import KIND_BITS, Seen, feature_keys
from ontolink.linker.context import section_names
from ontolink.records import STATUSES, SUBJECTS
from ontolink.scoring.batch import ScoredBatch
from ontolink.scoring.overlaps import inherited

FORMAT = "1"
MEANT, STATUS, SUBJECT = 0, slice(1, 1 + len(STATUSES)), slice(1 + len(STATUSES), 1 + len(STATUSES) + len(SUBJECTS))
"""The columns of the weights."""

LEAST_SCORE = 0.06
"""A candidate with a lower score is left as it is."""

_RULES_LOGIT = 4.0
"""The log odds of the rules' verdict, before anything is learned."""


class Classifier:
    """Each feature in `keys` has a row of `weights`, which add to the log odds that the earlier steps gave."""

    def __init__(self, keys: np.ndarray, weights: np.ndarray) -> None:
        self.keys, self.weights = keys, weights.astype(np.float32)

    @classmethod
    def load(cls, path: Path) -> "Classifier":
        with safe_open(path, "numpy") as file:
            if file.metadata()["format"] != FORMAT:
                raise OntologyError(f"{path} was written by a newer ontolink. Upgrade ontolink.")
            return cls(file.get_tensor("keys"), file.get_tensor("weights"))

    def save(self, path: Path) -> None:
        save_file({"keys": self.keys, "weights": self.weights.astype(np.float16)}, path, {"format": FORMAT})

    def __call__(self, batch: ScoredBatch) -> ScoredBatch:
        rows = classified_rows(batch)
        logits = prior_logits(batch, rows) + self.logits(features_of(batch, rows))
        score, status, subject = batch.score.copy(), batch.context.status.copy(), batch.context.subject.copy()
        status[rows], subject[rows] = softmax(logits[:, STATUS]), softmax(logits[:, SUBJECT])
        if batch.sources is None:  # a given span is known to be meant
            score[rows] = sigmoid(logits[:, MEANT])
            score = inherited(score, batch.outranked_by, batch.masks.concept, batch.ancestry)
        return replace(batch, score=score, context=batch.context._replace(status=status, subject=subject))

    def logits(self, features: Ragged) -> np.ndarray:
        return _sums(*features, self._slots, self.keys, self.weights)

    @cached_property
    def _slots(self) -> np.ndarray:
        return _hash_table(self.keys)


def classified_rows(batch: ScoredBatch) -> np.ndarray:
    least = LEAST_SCORE if batch.sources is None else 0
    return np.flatnonzero(batch.eligible & (batch.score >= least) & (batch.context.place >= 0))


def prior_logits(batch: ScoredBatch, rows: np.ndarray) -> np.ndarray:
    verdicts = np.hstack([batch.context.status[rows], batch.context.subject[rows]])
    return np.column_stack([logit(batch.score[rows]), _RULES_LOGIT * verdicts])


def features_of(batch: ScoredBatch, rows: np.ndarray) -> Ragged:
    """The keys of some rows of a batch that only the rules have assessed."""
    tokens, context, ids = batch.tokens, batch.context, batch.index.ids
    notes = tokens.note[batch.masks.first[rows]].astype(np.int64) << 32
    heading = np.searchsorted(
        (tokens.note.astype(np.int64) << 32) + tokens.start, notes[:, None] + context.heading[rows]
    )
    verdict = context.status[rows].argmax(axis=1) + len(STATUSES) * context.subject[rows].argmax(axis=1)
    seen = Seen(
        *take(batch.candidates.members, rows),
        concept=np.array([_hash(ids[concept]) for concept in batch.masks.concept[rows].tolist()], np.int64),
        section=np.array(list(map(_hash, ("", *section_names()))))[context.rules.section[context.place[rows]]],
        verdict=verdict + len(STATUSES) * len(SUBJECTS) * (batch.statement[rows] >= 0),
        heading_first=heading[:, 0].copy(),
        heading_last=heading[:, 1].copy(),
    )
    return Ragged(*feature_keys(seen, tokens, batch.roots))


@cache
def _hash(name: str) -> int:
    return crc32(name.encode())


@njit(cache=True)
def _hash_table(keys: np.ndarray) -> np.ndarray:
    """Open addressing: a slot holds a key's position, or -1."""
    slots = np.full(4 << int(np.log2(len(keys) + 1)), -1, np.int32)
    for at, key in enumerate(keys):
        slots[_slot(slots, keys, key)] = at
    return slots


@inlined
def _slot(slots: np.ndarray, keys: np.ndarray, key: int) -> int:
    slot = (key >> (KIND_BITS + 1)) & (len(slots) - 1)
    while slots[slot] >= 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@njit(cache=True)
def _sums(
    offsets: np.ndarray, wanted: np.ndarray, slots: np.ndarray, keys: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    sums = np.zeros((len(offsets) - 1, weights.shape[1]), np.float32)
    for row in range(len(sums)):
        for key in wanted[offsets[row] : offsets[row + 1]]:
            at = slots[_slot(slots, keys, key)]
            for column in range(weights.shape[1] if at >= 0 else 0):
                sums[row, column] += weights[at, column]
    return sums
