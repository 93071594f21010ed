"""Whether a score of 0.8 is right eight times in ten."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ontolink.eval.metrics.matching import hits
from ontolink.eval.metrics.pairs import Pair

BINS = 10


def calibration(pairs: Sequence[Pair]) -> dict[str, Any] | None:
    """Expected calibration error over bins of equal width. None if the scores are all alike or no probabilities."""
    scores = np.array([mention.score for pair in pairs for mention in pair.predicted])
    if len(set(scores)) < 2 or not ((scores >= 0) & (scores <= 1)).all():
        return None
    right = np.concatenate([np.isin(np.arange(len(pair.predicted)), list(hits(pair))) for pair in pairs])
    places = np.minimum((scores * BINS).astype(int), BINS - 1)
    bins = [
        {"n": int(inside.sum()), "score": float(scores[inside].mean()), "accuracy": float(right[inside].mean())}
        for inside in (places == place for place in np.unique(places))
    ]
    return {
        "ece": sum(row["n"] * abs(row["score"] - row["accuracy"]) for row in bins) / len(scores),
        "brier": float(((scores - right) ** 2).mean()),
        "bins": bins,
    }
