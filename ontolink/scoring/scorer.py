"""The small models that turn features into log odds, and their file."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from ontolink.errors import OntologyError
from ontolink.files import DATA
from ontolink.indexer.index import SCORER, Index
from ontolink.scoring.features import FEATURES

SHIPPED = DATA / SCORER
DEPTH = 6
_ABREAST = 32
_LISTED = " ".join(FEATURES)


class Network(NamedTuple):
    """A perceptron with two hidden layers. A row of weights is one unit's."""

    w1: np.ndarray
    b1: np.ndarray
    w2: np.ndarray
    b2: np.ndarray
    w3: np.ndarray
    b3: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """Log odds. A row's result does not depend on the other rows, as it might through BLAS."""
        return _forward(features, *self)


class Forest(NamedTuple):
    """Boosted trees, as complete binary trees of one depth: node `n` leads to nodes `2n + 1` and `2n + 2`.

    Each array has a row for each tree. A candidate takes the second way if its `feature` is above the node's
    `threshold`, and the leaf that it reaches is added to its log odds.
    """

    feature: np.ndarray
    threshold: np.ndarray
    leaf: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return _descend(features, *self)


class Calibration(NamedTuple):
    """A slope and a constant for log odds."""

    weights: np.ndarray

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return self.weights[0] * logits + self.weights[1]


class Scorer(NamedTuple):
    """Four questions. Networks answer those that are asked of very many rows, and trees those that decide.

    Attributes:
        gate: From a span's shape: is it worth a search?
        match: From shape and agreement: does the span mean this concept?
        final: From those and its rivals: is this the mention to report?
        given: From shape and agreement: does a span that is known to be a mention mean this concept?
        calibration: Turns the final answer into what held-out labels bear out.
    """

    gate: Network
    match: Network
    final: Forest
    given: Forest
    calibration: Calibration

    @classmethod
    def of(cls, index: Index) -> "Scorer":
        """A trained index's own scorer, unless that is `outdated`, or else the one that ships."""
        return cls.load(SHIPPED if outdated(index) else index.model_file(SCORER))

    @classmethod
    def load(cls, path: Path) -> "Scorer":
        if not _has_these_features(path):
            raise OntologyError(f"{path} was fitted on other features than this ontolink computes. Fit it again.")
        arrays = load_file(path)
        kinds = cls.__annotations__.items()
        return cls(*(kind(*(arrays[f"{name}.{part}"] for part in kind._fields)) for name, kind in kinds))

    def save(self, path: Path) -> None:
        models = self._asdict().items()
        arrays = {f"{name}.{part}": array for name, model in models for part, array in model._asdict().items()}
        save_file(arrays, path, {"features": _LISTED})


def outdated(index: Index) -> bool:
    """Whether an index has a scorer of its own that was fitted on the features of another release."""
    return SCORER in index.manifest["files"] and not _has_these_features(index.path(SCORER))


def _has_these_features(path: Path) -> bool:
    with safe_open(path, "numpy") as file:
        return (file.metadata() or {}).get("features") == _LISTED


@njit(cache=True, fastmath=True)
def _forward(
    features: np.ndarray, w1: np.ndarray, b1: np.ndarray, w2: np.ndarray, b2: np.ndarray, w3: np.ndarray, b3: np.ndarray
) -> np.ndarray:
    out = np.empty(len(features), np.float32)
    hidden = np.empty(len(w1), np.float32)
    for r in range(len(features)):
        for h in range(0, len(hidden), 4):  # four at a time, to read each feature once for them all
            s0, s1, s2, s3 = b1[h], b1[h + 1], b1[h + 2], b1[h + 3]
            for f in range(w1.shape[1]):
                value = features[r, f]
                s0, s1 = s0 + w1[h, f] * value, s1 + w1[h + 1, f] * value
                s2, s3 = s2 + w1[h + 2, f] * value, s3 + w1[h + 3, f] * value
            hidden[h], hidden[h + 1], hidden[h + 2], hidden[h + 3] = max(s0, 0), max(s1, 0), max(s2, 0), max(s3, 0)
        total = b3[0]
        for h in range(len(w2)):
            value = b2[h]
            for f in range(len(hidden)):
                value += w2[h, f] * hidden[f]
            total += w3[h] * max(value, np.float32(0))
        out[r] = total
    return out


@njit(cache=True)
def _descend(features: np.ndarray, feature: np.ndarray, threshold: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    """Several rows go down a tree side by side, and without branches, so that none waits for another."""
    out, nodes = np.zeros(len(features), np.float32), np.empty(_ABREAST, np.uint32)
    for first in range(0, len(features), _ABREAST):
        rows = features[first : first + _ABREAST]
        for tree in range(len(leaf)):
            columns, limits = feature[tree], threshold[tree]
            nodes[:] = 0
            for _ in range(DEPTH):
                for r in range(len(rows)):
                    node = nodes[r]
                    nodes[r] = 2 * node + 1 + (rows[r, columns[node]] > limits[node])
            for r in range(len(rows)):
                out[first + r] += leaf[tree, nodes[r] - len(columns)]
    return out
