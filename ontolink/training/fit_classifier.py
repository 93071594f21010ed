"""Fit the context classifier, from nothing or onward from an earlier one."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import log_softmax

from ontolink.arrays import Ragged, chained
from ontolink.linker.classifier import MEANT, STATUS, SUBJECT, Classifier, classified_rows, features_of, prior_logits
from ontolink.linker.classifier_features import KIND_BITS, Kind
from ontolink.scoring.batch import ScoredBatch
from ontolink.training.targets import UNKNOWN, Targets, targets_of

Spreads = Mapping[Kind, tuple[float, float]]
"""The prior's standard deviation for each sort of weight: on whether a concept is meant, and on what is said of it."""

FRESH: Spreads = {
    Kind.VERDICT: (1.0, 2.0),
    Kind.SECTION: (0.2, 0.6),
    Kind.CONCEPT: (0.6, 0.2),
    Kind.OWN_WORD: (0.5, 0.25),
    Kind.PHRASE: (0.6, 0.25),
    Kind.PHRASE_AND_CONCEPT: (0.8, 0.1),
    Kind.NEIGHBOUR: (0.4, 0.45),
    Kind.NEIGHBOUR_AND_CONCEPT: (0.5, 0.1),
    Kind.NEAR_WORD: (0.2, 0.45),
    Kind.FAR_WORD: (0.1, 0.35),
    Kind.WORD_PAIR: (0.1, 0.3),
    Kind.HEADING_WORD: (0.15, 0.35),
    Kind.SURROUNDINGS_AND_CONCEPT: (0.1, 0.1),
    Kind.WORD_AND_CONCEPT: (0.4, 0.1),
    Kind.JOINT: (0.3, 0.3),
    Kind.SHAPE: (0.5, 0.1),
}
ONWARD: Spreads = {kind: (meant / 3, said / 2) for kind, (meant, said) in FRESH.items()} | {
    Kind.VERDICT: (0.05, 0.05),
    Kind.PHRASE_AND_CONCEPT: (1.0, 0.2),
    Kind.NEIGHBOUR_AND_CONCEPT: (1.0, 0.5),
    Kind.SURROUNDINGS_AND_CONCEPT: (6.0, 6.0),
}
"""A user's correction holds firmly for the same words, and carries over gently to others."""

_LEAST_WEIGHT = 0.01


class Examples(NamedTuple):
    features: Ragged
    prior: np.ndarray
    targets: Targets


def examples_of(batch: ScoredBatch, count_absent: bool, weight: float = 1.0) -> Examples:
    rows = classified_rows(batch)
    targets = targets_of(batch, rows, count_absent)
    return Examples(
        features_of(batch, rows), prior_logits(batch, rows), targets._replace(weight=weight * targets.weight)
    )


def fit_classifier(parts: Sequence[Examples], start: Classifier | None = None) -> Classifier:
    """A fresh fit leaves out the features that only one example has."""
    features, prior = chained([part.features for part in parts]), np.concatenate([part.prior for part in parts])
    targets = Targets(*map(np.concatenate, zip(*(part.targets for part in parts), strict=True)))
    keys, columns, counts = np.unique(features.items, return_inverse=True, return_counts=True)
    kept = counts > (0 if start else 1)
    matrix = csr_matrix((np.ones(len(columns), np.float32), columns, features.offsets), (len(prior), len(keys)))[
        :, kept
    ]
    keys, prior = keys[kept], prior + (start.logits(features) if start else 0)
    spreads = np.array([(ONWARD if start else FRESH)[kind] for kind in Kind])[keys & (2**KIND_BITS - 1)]
    weights = np.zeros((len(keys), prior.shape[1]), np.float32)
    against = np.column_stack([np.zeros(len(prior)), prior[:, MEANT]])
    weights[:, MEANT] = np.diff(
        _softmax_fit(matrix, spreads[:, 0] / 2**0.5, against, targets.meant.astype(int), targets.weight)
    )[:, 0]
    for part, answers in (STATUS, targets.status), (SUBJECT, targets.subject):
        weights[:, part] = _softmax_fit(matrix, spreads[:, 1], prior[:, part], answers, targets.weight)
    if start:
        keys, which = np.unique(np.append(keys, start.keys), return_inverse=True)
        added, weights = np.concatenate([weights, start.weights]), np.zeros((len(keys), weights.shape[1]), np.float32)
        np.add.at(weights, which, added)
    kept = np.abs(weights).max(axis=1) >= _LEAST_WEIGHT
    return Classifier(keys[kept], weights[kept])


def _softmax_fit(
    matrix: csr_matrix, spreads: np.ndarray, prior: np.ndarray, answers: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """The likeliest weights, under a normal prior, for log odds that add to `prior`."""
    rows = np.flatnonzero((answers != UNKNOWN) & (weights > 0))
    fitted, used = np.zeros((len(spreads), prior.shape[1])), np.unique(matrix[rows].indices)
    if not len(rows):
        return fitted
    scaled = matrix[rows][:, used].multiply(spreads[used]).tocsr()
    wanted, share = np.eye(prior.shape[1])[answers[rows]], weights[rows, None]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(prior[rows] + scaled @ flat.reshape(len(used), -1), axis=1)
        slope = scaled.T @ (share * (np.exp(logs) - wanted))
        return flat @ flat / 2 - (share * wanted * logs).sum(), slope.ravel() + flat

    options = {"maxiter": 120, "maxcor": 6, "ftol": 1e-6}
    best = minimize(loss, fitted[used].ravel(), jac=True, method="L-BFGS-B", options=options).x
    fitted[used] = best.reshape(len(used), -1) * spreads[used, None]
    return fitted
