"""Fit the whole scorer to samples, and measure it on the folds that each fit left out."""

from collections.abc import Callable, Sequence
from functools import partial
from math import isqrt
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.optimize import minimize

from ontolink.arrays import sigmoid
from ontolink.scoring.cascade import brevity
from ontolink.scoring.features import COLUMN, MONOTONE
from ontolink.scoring.overlaps import resolve_overlaps
from ontolink.scoring.scorer import Calibration, Forest, Network, Scorer
from ontolink.training.forests import fit_forest
from ontolink.training.networks import NetworkPlan, Rows, fit_network
from ontolink.training.samples import UNSURE, Sample

GATE, MATCH = NetworkPlan((16, 8), 4000, anchor=0.02), NetworkPlan((64, 24), 6000, anchor=0.1)
FINAL_TREES, GIVEN_TREES = 300, 200
_FEWEST_LESSONS = 20
THRESHOLDS = np.arange(0.2, 0.71, 0.025).round(3)

Model = TypeVar("Model", Network, Forest)


class SampleResult(NamedTuple):
    """How a scorer did on one sample.

    Attributes:
        found: The best score of each pair of a note and a concept that would be reported at some threshold.
        given_hits: How many labelled spans got their concept.
    """

    found: dict[tuple[int, int], float]
    gold: set[tuple[int, int]]
    given_hits: int
    given_count: int


def fit_scorer(samples: Sequence[Sample], start: Scorer | None = None) -> tuple[Scorer, list[SampleResult]]:
    """The scorer fitted on all the samples, and each one's outcome under fits that left its folds out in turn.

    The final forest learns from match scores that were made in that way too, as they will be on new notes.
    """

    match, logits = _cross_fit([_match_rows(s) for s in samples], partial(_network, MATCH, start and start.match))
    gate_rows = _together([_gate_rows(sample, match) for sample in samples])
    gate = _network(GATE, start and start.gate, gate_rows, np.arange(len(gate_rows.fold)))
    finalists = [s.cascade.second_pass(s.tokens, s.pairs, o) for s, o in zip(samples, logits, strict=True)]
    final, final_logits = _cross_fit(
        [_final_rows(s, *f) for s, f in zip(samples, finalists, strict=True)],
        partial(_forest, FINAL_TREES, start and start.final),
    )
    scored = [(s, f[0], o) for s, f, o in zip(samples, finalists, final_logits, strict=True)]
    calibration = _calibration(scored, start.calibration.weights if start else np.array([1.0, 0.0, 0.0]))
    given, given_logits = _cross_fit(
        [_given_rows(s) for s in samples], partial(_forest, GIVEN_TREES, start and start.given)
    )
    outcomes = [_outcome(*entry, calibration, logits) for entry, logits in zip(scored, given_logits, strict=True)]
    return Scorer(gate, match, final, given, calibration), outcomes


def outcome_of(sample: Sample, scorer: Scorer) -> SampleResult:
    rows, features = sample.cascade.second_pass(sample.tokens, sample.pairs, scorer.match(sample.pairs.features))
    return _outcome(sample, rows, scorer.final(features), scorer.calibration, scorer.given(sample.given.features))


def note_f1(outcomes: Sequence[SampleResult], threshold: float) -> float:
    found = [{key for key, score in outcome.found.items() if score >= threshold} for outcome in outcomes]
    hits = sum(len(keys & outcome.gold) for keys, outcome in zip(found, outcomes, strict=True))
    return 2 * hits / max(sum(map(len, found)) + sum(len(outcome.gold) for outcome in outcomes), 1)


def given_accuracy(outcomes: Sequence[SampleResult]) -> float | None:
    count = sum(outcome.given_count for outcome in outcomes)
    return sum(outcome.given_hits for outcome in outcomes) / count if count else None


def best_threshold(outcomes: Sequence[SampleResult], usual: float) -> float:
    """The peak of the smoothed curve of F1. Few labels move it only a little from the usual one."""
    curve = np.convolve(np.pad([note_f1(outcomes, t) for t in THRESHOLDS], 2, "edge"), [1, 2, 3, 2, 1], "valid")
    labels = sum(len(outcome.gold) for outcome in outcomes)
    peak = THRESHOLDS[np.argmax(curve - 1e-6 * np.abs(THRESHOLDS - usual))]
    return round(float(usual + (peak - usual) * labels / (labels + 300)), 3)


def _calibration(scored: Sequence[tuple[Sample, np.ndarray, np.ndarray]], usual: np.ndarray) -> Calibration:
    """The weights under which held-out log odds best foretell the labels of real notes, among likely mentions.

    A weak prior keeps them near the usual ones when the labels are few.
    """
    parts = []
    for sample, rows, logits in scored:
        likely = (logits > -1) & sample.reported[rows] & sample.real
        kept = rows[likely]
        parts.append((logits[likely], brevity(sample.tokens, sample.pairs.chosen(kept)), sample.right[kept] == 1))
    logits, brief, right = map(np.concatenate, zip(*parts, strict=True))

    def loss(weights: np.ndarray) -> float:
        fitted = Calibration(weights)(logits, brief)
        return float((np.logaddexp(0, fitted) - right * fitted).sum() + 10 * np.square(weights - usual).sum())

    return Calibration(minimize(loss, usual).x)


def _together(parts: Sequence[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*parts, strict=True)))


def _cross_fit(parts: Sequence[Rows], fit: Callable[[Rows, np.ndarray], Model]) -> tuple[Model, list[np.ndarray]]:
    """The fit to all rows, and for each part, the log odds from fits that left each row's fold out."""
    rows = _together(parts)
    logits = np.zeros(len(rows.fold), np.float32)
    for fold in np.unique(rows.fold):
        model = fit(rows, np.flatnonzero((rows.fold != fold) & (rows.weights > 0)))
        logits[rows.fold == fold] = model(rows.features[rows.fold == fold])
    bounds = np.cumsum([len(part.fold) for part in parts])[:-1]
    return fit(rows, np.flatnonzero(rows.weights > 0)), np.split(logits, bounds)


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
    weights = sample.weight * sample.span_weight[sample.pair_span] * (sample.best != UNSURE) * sample.reported
    nearness = np.clip((features[:, COLUMN["similarity"]] - 0.65) / 0.3, 0, 1)
    focus = np.maximum(nearness**2 + 0.015, sample.best == 1)
    return Rows(features, sample.best, weights, focus, sample.fold[sample.notes_of(sample.pairs)])


def _gate_rows(sample: Sample, match: Network) -> Rows:
    """The gate learns to foretell the match network: a span is worth a search if a candidate of it could win."""
    targets = np.zeros(len(sample.shapes))
    np.maximum.at(targets, sample.pair_span, np.minimum(3 * sigmoid(match(sample.pairs.features)), 1) ** 2)
    return Rows(sample.shapes, targets, sample.weight * sample.span_weight, targets**0.5 + 0.05, np.zeros(len(targets)))


def _final_rows(sample: Sample, rows: np.ndarray, features: np.ndarray) -> Rows:
    weights = sample.weight * (sample.right[rows] != UNSURE) * sample.reported[rows]
    fold = sample.fold[sample.notes_of(sample.pairs)[rows]]
    return Rows(features, sample.right[rows], weights, np.ones(len(rows)), fold)


def _given_rows(sample: Sample) -> Rows:
    features, ones = sample.given.features, np.ones(len(sample.given_right))
    focus = np.maximum(np.exp(12 * np.minimum(features[:, COLUMN["margin"]], 0)) + 0.05, sample.given_right)
    return Rows(features, sample.given_right, sample.weight * ones, focus, sample.fold[sample.notes_of(sample.given)])


def _outcome(
    sample: Sample, rows: np.ndarray, logits: np.ndarray, calibration: Calibration, given_logits: np.ndarray
) -> SampleResult:
    pairs = sample.pairs.chosen(rows)
    scores = sample.cascade.final_scores(sample.tokens, pairs, logits, calibration)
    masks = sample.cascade.masks(sample.tokens, pairs)
    ranked = np.argsort(-scores, kind="stable")[: (scores > 0.02).sum()]
    won = ranked[(resolve_overlaps(masks, ranked, sample.cascade.ancestry) & sample.reported[rows])[ranked]][::-1]
    keys = zip(sample.notes_of(pairs)[won].tolist(), masks.concept[won].tolist(), strict=True)
    order = np.lexsort((-given_logits, sample.given.span))
    picks = order[np.unique(sample.given.span[order], return_index=True)[1]]
    found = dict(zip(keys, scores[won].tolist(), strict=True))
    return SampleResult(found, sample.gold, int(sample.given_right[picks].sum()), sample.given_count)
