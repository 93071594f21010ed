"""Fit the whole scorer to samples."""

from collections.abc import Callable, Sequence
from functools import partial
from math import isqrt
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from scipy.optimize import minimize

from ontolink.arrays import sigmoid
from ontolink.scoring.features import COLUMN, MONOTONE
from ontolink.scoring.scorer import Calibration, Forest, Network, Scorer
from ontolink.training.forests import fit_forest
from ontolink.training.networks import NetworkPlan, Rows, fit_network
from ontolink.training.samples import UNSURE, Sample

GATE, MATCH = NetworkPlan((16, 8), 4000, anchor=0.02), NetworkPlan((64, 24), 9000, anchor=0.1)
FINAL_TREES, GIVEN_TREES = 300, 200
_FEWEST_LESSONS = 20

Model = TypeVar("Model", Network, Forest)


class _CrossFit(NamedTuple, Generic[Model]):
    """The fit to all rows, the fit without each fold, and each part's log odds from the latter."""

    whole: Model
    without: dict[int, Model]
    logits: list[np.ndarray]


def fit_scorer(samples: Sequence[Sample], start: Scorer | None = None) -> tuple[Scorer, dict[int, Scorer]]:
    """The scorer fitted on all the samples, and for each fold, one that was fitted without it.

    The final forest learns from match scores of folds that were left out, as they will be on new notes.
    """
    match = _cross_fit([_match_rows(s) for s in samples], partial(_network, MATCH, start and start.match))
    gate_rows = _together([_gate_rows(sample, match.whole) for sample in samples])
    gate = _network(GATE, start and start.gate, gate_rows, np.arange(len(gate_rows.fold)))
    finalists = [s.cascade.second_pass(s.tokens, s.pairs, o) for s, o in zip(samples, match.logits, strict=True)]
    final_rows = [_final_rows(s, *f) for s, f in zip(samples, finalists, strict=True)]
    final = _cross_fit(final_rows, partial(_forest, FINAL_TREES, start and start.final))
    real = [(rows, logits) for s, rows, logits in zip(samples, final_rows, final.logits, strict=True) if s.real]
    calibration = _calibration(real, start.calibration.weights if start else np.array([1.0, 0.0]))
    given = _cross_fit([_given_rows(s) for s in samples], partial(_forest, GIVEN_TREES, start and start.given))
    whole = Scorer(gate, match.whole, final.whole, given.whole, calibration)
    return whole, {
        fold: whole._replace(
            match=match.without[fold],
            final=final.without.get(fold, final.whole),
            given=given.without.get(fold, given.whole),
        )
        for fold in match.without
    }


def _calibration(parts: Sequence[tuple[Rows, np.ndarray]], usual: np.ndarray) -> Calibration:
    """The weights under which held-out log odds best foretell the labels, among likely mentions.

    A weak prior keeps them near the usual ones when the labels are few.
    """
    rows, logits = _together([rows for rows, _ in parts]), np.concatenate([logits for _, logits in parts])
    likely = (logits > -2) & (rows.weights > 0)

    def loss(weights: np.ndarray) -> float:
        fitted = Calibration(weights)(logits[likely])
        return float(
            (np.logaddexp(0, fitted) - rows.targets[likely] * fitted).sum() + 10 * np.square(weights - usual).sum()
        )

    return Calibration(minimize(loss, usual).x)


def _together(parts: Sequence[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def _cross_fit(parts: Sequence[Rows], fit: Callable[[Rows, np.ndarray], Model]) -> _CrossFit[Model]:
    rows = _together(parts)
    logits, without = np.zeros(len(rows.fold), np.float32), {}
    for fold in np.unique(rows.fold).tolist():
        without[fold] = fit(rows, np.flatnonzero((rows.fold != fold) & (rows.weights > 0)))
        logits[rows.fold == fold] = without[fold](rows.features[rows.fold == fold])
    bounds = np.cumsum([len(part.fold) for part in parts])[:-1]
    return _CrossFit(fit(rows, np.flatnonzero(rows.weights > 0)), without, np.split(logits, bounds))


def _network(plan: NetworkPlan, start: Network | None, rows: Rows, used: np.ndarray) -> Network:
    """Few labels move an earlier network only a little."""
    if start is None:
        return fit_network(rows, used, plan)
    lessons = int((rows.targets[used] > 0.5).sum())
    onward = plan._replace(steps=min(plan.steps, lessons // 3), rate=plan.rate / 3, anchor=1.0)
    return fit_network(rows, used, onward, start) if lessons >= _FEWEST_LESSONS else start


def _forest(trees: int, start: Forest | None, rows: Rows, used: np.ndarray) -> Forest:
    if start is None:
        return fit_forest(rows, used, trees, MONOTONE, None)
    lessons = int((rows.targets[used] > 0.5).sum())
    return (
        fit_forest(rows, used, min(trees, 2 * isqrt(lessons)), MONOTONE, start) if lessons >= _FEWEST_LESSONS else start
    )


def _match_rows(sample: Sample) -> Rows:
    features = sample.pairs.features
    weights = sample.weight * sample.span_weight[sample.pair_span] * (sample.best != UNSURE) * sample.trust
    nearness = np.clip((features[:, COLUMN["similarity"]] - 0.65) / 0.3, 0, 1)
    focus = np.maximum(nearness**2 + 0.015, sample.best == 1)
    return Rows(features, sample.best, weights, focus, sample.fold[sample.notes_of(sample.pairs)])


def _gate_rows(sample: Sample, match: Network) -> Rows:
    """The gate learns to foretell the match network: a span is worth a search if a candidate of it could win."""
    targets = np.zeros(len(sample.shapes))
    np.maximum.at(targets, sample.pair_span, np.minimum(3 * sigmoid(match(sample.pairs.features)), 1) ** 2)
    return Rows(sample.shapes, targets, sample.weight * sample.span_weight, targets**0.5 + 0.05, np.zeros(len(targets)))


def _final_rows(sample: Sample, rows: np.ndarray, features: np.ndarray) -> Rows:
    weights = sample.weight * (sample.right[rows] != UNSURE) * sample.trust[rows]
    fold = sample.fold[sample.notes_of(sample.pairs)[rows]]
    return Rows(features, sample.right[rows], weights, np.ones(len(rows)), fold)


def _given_rows(sample: Sample) -> Rows:
    features, ones = sample.given.features, np.ones(len(sample.given_right))
    focus = np.maximum(np.exp(12 * np.minimum(features[:, COLUMN["margin"]], 0)) + 0.05, sample.given_right)
    return Rows(features, sample.given_right, sample.weight * ones, focus, sample.fold[sample.notes_of(sample.given)])
