"""Measure how much a model's vote is worth, on synonyms that the index held out."""

import hashlib
import json
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ontolink import __version__
from ontolink.files import cache_dir
from ontolink.linker.finder import Finder
from ontolink.linker.search import nearest_concepts
from ontolink.llm.base import Model, Question

QUESTIONS = 300
LEAST_PROBABILITY = 1e-4
_WITHOUT_ANSWER = 0.2
_LEAST_GAIN = 4.0
"""Nats by which a model must explain the answers better than retrieval alone. Chance rarely reaches this."""

_SENTENCES = (
    "Examination showed {}.",
    "She has {}.",
    "He was referred because of {}.",
    "There is a history of {}.",
    "The main finding was {}.",
)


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


def reliability_of(model: Model, finder: Finder, k: int) -> Reliability:
    """Measured once for each model, index and number of options, and then read from the cache."""
    key = json.dumps([__version__, model.name, finder.index.manifest["fingerprint"], k])
    path = cache_dir() / "reliability" / f"{hashlib.sha256(key.encode()).hexdigest()}.json"
    if not path.exists():
        from filelock import FileLock

        path.parent.mkdir(exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                path.with_suffix(".new").write_text(json.dumps(measure(model, finder, k)))
                path.with_suffix(".new").replace(path)
    return Reliability(*json.loads(path.read_bytes()))


def measure(model: Model, finder: Finder, k: int) -> Reliability:
    """Fit a softmax over each question's options, from retrieval alone and then with the model's answer."""
    questions, similarities, answers = quiz(finder, k)
    if not questions:
        return Reliability(0.0, 0.0, [0.0] * (k + 1))
    shown = ~np.isnan(similarities)
    said = np.zeros(shown.shape)
    said[shown] = np.maximum(np.concatenate(model.choose(questions)), LEAST_PROBABILITY)
    bias = np.log((said.sum(axis=0) + 1) / (np.bincount(answers, minlength=k + 1) + 1))
    none = np.broadcast_to(np.arange(k + 1) == k, shown.shape)
    features = np.stack([10 * np.nan_to_num(similarities), 10 * none, np.log(said + ~shown) - bias], axis=-1)
    alone, _ = _softmax_fit(features[..., :2], shown, answers)
    helped, coefficients = _softmax_fit(features, shown, answers)
    if alone - helped < _LEAST_GAIN or coefficients[2] <= 0:
        return Reliability(0.0, 0.0, bias.tolist())
    return Reliability(round(float(coefficients[2]), 3), round(1 - helped / alone, 3), bias.round(3).tolist())


def quiz(finder: Finder, k: int) -> tuple[list[Question], np.ndarray, np.ndarray]:
    """Questions, each option's similarity (NaN where there are fewer options), and the right positions.

    The last position is "none".
    """
    index, draw = finder.index, random.Random(0)
    rows = draw.sample(index.held_out.tolist(), min(QUESTIONS, len(index.held_out)))
    phrases = [index.names[row] for row in rows]
    questions, similarities, answers = [], [], []
    for row, phrase, found in zip(
        rows, phrases, nearest_concepts(finder, phrases, k + 1, frozenset(rows)), strict=True
    ):
        right = index.ids[index.tables.name_concept[row]]
        if draw.random() < _WITHOUT_ANSWER:
            found = [candidate for candidate in found if candidate.concept_id != right]
        if options := sorted(found[:k], key=lambda candidate: candidate.label):
            mention = phrase[0].lower() + phrase[1:] if phrase[1:].islower() else phrase
            questions.append(
                Question(mention, draw.choice(_SENTENCES).format(mention), tuple(o.label for o in options))
            )
            similarities.append([*(option.score for option in options), *[np.nan] * (k - len(options)), 0.0])
            answers.append(next((at for at, option in enumerate(options) if option.concept_id == right), k))
    return questions, np.array(similarities), np.array(answers)


def _softmax_fit(features: np.ndarray, shown: np.ndarray, answers: np.ndarray) -> tuple[float, np.ndarray]:
    """The least negative log likelihood under a weak prior, and the coefficients that give it."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def loss(coefficients: np.ndarray) -> float:
        logs = log_softmax(np.where(shown, features @ coefficients, -np.inf), axis=1)
        return float(0.05 * coefficients @ coefficients - logs[np.arange(len(answers)), answers].sum())

    best = minimize(loss, np.zeros(features.shape[-1]))
    return float(best.fun), best.x
