"""Fit the whole scorer to samples, and measure it on the folds that each fit left out."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ontolink.linker.matches import MARGIN, SIMILARITY
from ontolink.linker.rivals import winners
from ontolink.linker.scorer import Network, Scorer, chance
from ontolink.linker.spans import SHAPE_FEATURES
from ontolink.linker.training.networks import Plan, Rows, fit_network
from ontolink.linker.training.samples import UNSURE, Sample

PLANS = {
    "gate": Plan(1, (16, 8), 4000, anchor=0.02),
    "match": Plan(1, (64, 24), 5000, anchor=0.1),
    "final": Plan(3, (48, 16), 3000, dropout=0.1, anchor=0.25),
    "given": Plan(2, (48, 16), 2000, dropout=0.1, anchor=0.3),
}
THRESHOLDS = np.arange(0.2, 0.71, 0.025).round(3)


class Outcome(NamedTuple):
    """How a scorer did on one sample.

    Attributes:
        found: The best score of each pair of a note and a concept that would be reported at some threshold.
        given_hits: How many labelled spans got their concept.
    """

    found: dict[tuple[int, int], float]
    gold: set[tuple[int, int]]
    given_hits: int
    given_count: int


def fit_scorer(samples: Sequence[Sample], start: Scorer | None = None) -> tuple[Scorer, list[Outcome]]:
    """The scorer fitted on all the samples, and each one's outcome under fits that left its folds out in turn.

    The final network learns from match scores that were made in that way too, as they will be on new notes.
    """

    def fit(name: str, rows: Sequence[Rows], folds: bool = True) -> tuple[Network, list[np.ndarray]]:
        return _cross_fit(rows, PLANS[name], getattr(start, name) if start else None, folds)

    match, odds = fit("match", [_match_rows(sample) for sample in samples])
    gate, _ = fit("gate", [_gate_rows(sample, match) for sample in samples], folds=False)
    finalists = [s.finder.finalists(s.tokens, s.pairs, o) for s, o in zip(samples, odds, strict=True)]
    final, final_odds = fit("final", [_final_rows(s, *f) for s, f in zip(samples, finalists, strict=True)])
    given, given_odds = fit("given", [_given_rows(sample) for sample in samples])
    parts = zip(samples, finalists, final_odds, given_odds, strict=True)
    return Scorer(gate, match, final, given), [_outcome(s, f[0], o, g) for s, f, o, g in parts]


def outcome_of(sample: Sample, scorer: Scorer) -> Outcome:
    rows, features = sample.finder.finalists(sample.tokens, sample.pairs, scorer.match(sample.pairs.features))
    return _outcome(sample, rows, scorer.final(features), scorer.given(sample.given.features))


def note_f1(outcomes: Sequence[Outcome], threshold: float) -> float:
    found = [{key for key, score in outcome.found.items() if score >= threshold} for outcome in outcomes]
    hits = sum(len(keys & outcome.gold) for keys, outcome in zip(found, outcomes, strict=True))
    return 2 * hits / max(sum(map(len, found)) + sum(len(outcome.gold) for outcome in outcomes), 1)


def given_accuracy(outcomes: Sequence[Outcome]) -> float | None:
    count = sum(outcome.given_count for outcome in outcomes)
    return sum(outcome.given_hits for outcome in outcomes) / count if count else None


def best_threshold(outcomes: Sequence[Outcome], usual: float) -> float:
    """The peak of the smoothed curve of F1. Few labels move it only a little from the usual one."""
    curve = np.convolve(np.pad([note_f1(outcomes, t) for t in THRESHOLDS], 2, "edge"), [1, 2, 3, 2, 1], "valid")
    labels = sum(len(outcome.gold) for outcome in outcomes)
    peak = THRESHOLDS[np.argmax(curve - 1e-6 * np.abs(THRESHOLDS - usual))]
    return round(float(usual + (peak - usual) * labels / (labels + 300)), 3)


def _cross_fit(
    parts: Sequence[Rows], plan: Plan, start: Network | None, folds: bool
) -> tuple[Network, list[np.ndarray]]:
    rows = Rows(*map(np.concatenate, zip(*parts, strict=True)))

    def fit(allowed: np.ndarray) -> Network:
        used = np.flatnonzero(allowed & (rows.weights > 0))
        if start is None:
            return fit_network(rows, used, plan)
        lessons = int((rows.targets[used] > 0.5).sum())  # few labels move an earlier network only a little
        onward = plan._replace(steps=min(plan.steps, lessons // 3), rate=plan.rate / 3, anchor=1.0)
        return fit_network(rows, used, onward, start) if lessons >= 20 else start

    odds = np.zeros(len(rows.fold), np.float32)
    for fold in np.unique(rows.fold) if folds else ():
        odds[rows.fold == fold] = fit(rows.fold != fold)(rows.features[rows.fold == fold])
    return fit(np.ones(len(odds), bool)), np.split(odds, np.cumsum([len(part.fold) for part in parts])[:-1])


def _match_rows(sample: Sample) -> Rows:
    features = sample.pairs.features
    weights = sample.weight * sample.span_weight[sample.pair_span] * (sample.best != UNSURE) * sample.reported
    nearness = np.clip((features[:, SHAPE_FEATURES + SIMILARITY] - 0.65) / 0.3, 0, 1)
    focus = np.maximum(nearness**2 + 0.015, sample.best == 1)
    return Rows(features, sample.best, weights, focus, sample.fold[sample.notes_of(sample.pairs)])


def _gate_rows(sample: Sample, match: Network) -> Rows:
    """The gate learns to foretell the match network: a span is worth a search if a candidate of it could win."""
    targets = np.zeros(len(sample.shapes))
    np.maximum.at(targets, sample.pair_span, np.minimum(3 * chance(match(sample.pairs.features)), 1) ** 2)
    return Rows(sample.shapes, targets, sample.weight * sample.span_weight, targets**0.5 + 0.05, np.zeros(len(targets)))


def _final_rows(sample: Sample, rows: np.ndarray, features: np.ndarray) -> Rows:
    weights = sample.weight * (sample.right[rows] != UNSURE) * sample.reported[rows]
    fold = sample.fold[sample.notes_of(sample.pairs)[rows]]
    return Rows(features, sample.right[rows], weights, np.ones(len(rows)), fold)


def _given_rows(sample: Sample) -> Rows:
    features, ones = sample.given.features, np.ones(len(sample.given_right))
    focus = np.maximum(np.exp(12 * np.minimum(features[:, SHAPE_FEATURES + MARGIN], 0)) + 0.05, sample.given_right)
    return Rows(features, sample.given_right, sample.weight * ones, focus, sample.fold[sample.notes_of(sample.given)])


def _outcome(sample: Sample, rows: np.ndarray, odds: np.ndarray, given_odds: np.ndarray) -> Outcome:
    pairs, scores = sample.pairs.chosen(rows), chance(odds)
    claims = sample.finder.claims(sample.tokens, pairs)
    ranked = np.argsort(-scores, kind="stable")[: (scores > 0.02).sum()]
    won = ranked[(winners(claims, ranked, sample.finder.hierarchy) & sample.reported[rows])[ranked]][::-1]
    keys = zip(sample.notes_of(pairs)[won].tolist(), claims.concept[won].tolist(), strict=True)
    order = np.lexsort((-given_odds, sample.given.span))
    picks = order[np.unique(sample.given.span[order], return_index=True)[1]]
    found = dict(zip(keys, scores[won].tolist(), strict=True))
    return Outcome(found, sample.gold, int(sample.given_right[picks].sum()), len(sample.given_notes))
