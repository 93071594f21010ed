"""Measure how much a model's vote is worth, on synonyms that the index held out."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ontolink import __version__
from ontolink.files import cache_dir
from ontolink.llm.base import Model
from ontolink.rerank.quiz import Quiz, quiz_for
from ontolink.scoring.cascade import Cascade

METHOD = 2
"""Part of the cache's key. Raise it when the quiz or the fit changes."""

LEAST_PROBABILITY = 1e-4
_LEAST_GAIN = 4.0
"""Nats by which a model must explain the answers better than retrieval alone. Chance rarely reaches this."""

_EASY_SHARE = 0.5
"""The share of its weight and skill that a model keeps from an easy quiz."""


class Reliability(NamedTuple):
    """What a model has earned on one index.

    Attributes:
        weight: The power to which its probabilities are raised in a vote. At 0 it changes nothing.
        skill: The share of retrieval's uncertainty that it removes, from 0 to 1.
        bias: How much it favours each position, and last "none", as log odds.
    """

    weight: float
    skill: float
    bias: Sequence[float]

    def evidence(self, probabilities: Sequence[float]) -> np.ndarray:
        """The log odds that an answer adds to each option, and last to "none"."""
        bias = np.append(self.bias[: len(probabilities) - 1], self.bias[-1])
        return self.weight * (np.log(np.maximum(probabilities, LEAST_PROBABILITY)) - bias)


def reliability_of(model: Model, cascade: Cascade, k: int) -> Reliability:
    """Measured once for each model, index and number of options, and then read from the cache."""
    key = json.dumps([__version__, METHOD, model.name, cascade.index.manifest["fingerprint"], k])
    path = cache_dir() / "reliability" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
    if known := _read(path):
        return known
    from filelock import FileLock

    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not (known := _read(path)):
            known = measure(model, cascade, k)
            path.write_text(json.dumps(known._asdict()))
    return known


def measure(model: Model, cascade: Cascade, k: int) -> Reliability:
    """Fit each option's log odds from retrieval alone, and then what the model's answer adds to those.

    The second fit has the form of a vote, so the quiz's own share of "none" does not carry over to notes.
    """
    quiz = quiz_for(cascade, k)
    if not quiz.questions:
        return Reliability(0.0, 0.0, [0.0] * (k + 1))
    said = np.zeros(quiz.shown.shape)
    said[quiz.shown] = np.log(np.maximum(np.concatenate(model.choose(quiz.questions)), LEAST_PROBABILITY))
    wrong = quiz.shown & (np.arange(k + 1) != quiz.answers[:, None])
    usual = said[wrong].mean() if wrong.any() else 0.0
    bias = ((said - usual) * wrong).sum(axis=0) / (wrong.sum(axis=0) + 1)
    none = np.broadcast_to(np.arange(k + 1) == k, said.shape)
    retrieval = 10 * np.stack([quiz.similarity, none], axis=-1)
    alone, coefficients = _softmax_fit(quiz, retrieval, 0.0)
    helped, (weight, for_none) = _softmax_fit(quiz, np.stack([said - bias, none], axis=-1), retrieval @ coefficients)
    if alone - helped < _LEAST_GAIN or weight <= 0:
        return Reliability(0.0, 0.0, [0.0] * (k + 1))
    bias[k] -= for_none / weight
    share = _EASY_SHARE if quiz.easy else 1
    return Reliability(round(float(share * weight), 3), round(share * (1 - helped / alone), 3), bias.round(3).tolist())


def _read(path: Path) -> Reliability | None:
    """None if it is missing or half written."""
    try:
        return Reliability(**json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def _softmax_fit(quiz: Quiz, features: np.ndarray, start: np.ndarray | float) -> tuple[float, np.ndarray]:
    """The negative log likelihood of the answers, and the coefficients that do best under a weak prior."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def loss(coefficients: np.ndarray) -> float:
        logs = log_softmax(np.where(quiz.shown, start + features @ coefficients, -np.inf), axis=1)
        return float(-logs[np.arange(len(logs)), quiz.answers].sum())

    best = minimize(lambda values: loss(values) + 0.05 * values @ values, np.zeros(features.shape[-1])).x
    return loss(best), best
