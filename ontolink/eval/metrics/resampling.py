"""Confidence intervals and a paired test, with the note as the unit that is drawn."""

from collections.abc import Callable
from math import prod

import numpy as np

ROUNDS = 1000
Statistic = Callable[[np.ndarray], np.ndarray]


def interval(statistic: Statistic, notes: int, rounds: int = ROUNDS) -> np.ndarray:
    """The 95% percentile bootstrap interval, on a new last axis, of a function of how often each note is drawn."""
    random = np.random.default_rng(0)
    values = [statistic(np.bincount(random.integers(notes, size=notes), minlength=notes)) for _ in range(rounds)]
    return np.moveaxis(np.percentile(values, [2.5, 97.5], axis=0), 0, -1)


def weighted(counts: np.ndarray, score: Statistic) -> Statistic:
    """`score` of the counts summed over notes (their first axis), as a function of each note's weight."""
    shape = counts.shape[1:]
    amounts = counts.reshape(len(counts), prod(shape)).astype(float)
    return lambda weights: score((weights @ amounts).reshape(shape))


def paired_p(first: np.ndarray, second: np.ndarray, score: Statistic, rounds: int = 10 * ROUNDS) -> np.ndarray:
    """The two-sided p-value that two runs score alike, by swapping their counts on a random half of the notes."""
    random = np.random.default_rng(0)
    totals = first.sum(axis=0), second.sum(axis=0)
    differences = (second - first)[(second != first).reshape(len(first), -1).any(axis=1)]
    gap = weighted(differences, lambda moved: np.abs(score(totals[0] + moved) - score(totals[1] - moved)))
    observed = gap(np.zeros(len(differences)))
    as_large = sum(gap(random.integers(2, size=len(differences))) >= observed - 1e-12 for _ in range(rounds))
    return np.asarray((as_large + 1) / (rounds + 1))
