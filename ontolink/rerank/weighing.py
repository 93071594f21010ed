"""Fit what a model's probabilities are worth, from its answers to questions whose right option is known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

LEAST_PROBABILITY = 1e-4
_LEAST_GAIN = 4.0
"""Nats by which a model must explain the answers better than they are explained without it. Chance rarely does."""


class Answered(NamedTuple):
    """A model's probabilities for some options and, last, for "none", and the position of the right one.

    `similarity` is what retrieval says of each option, if anything.
    """

    probabilities: Sequence[float]
    answer: int
    similarity: Sequence[float] = ()


class Worth(NamedTuple):
    """What a model's answers to one kind of question count for.

    Attributes:
        weight: The power to which its probabilities are raised in a vote. At 0 they change nothing.
        skill: The share of the uncertainty that they remove, from 0 to 1.
        reach: The log odds by which one of its surer answers sets options apart.
        bias: How much it favours each position, and last "none", as log odds.
    """

    weight: float = 0.0
    skill: float = 0.0
    reach: float = 0.0
    bias: Sequence[float] = ()

    def evidence(self, probabilities: Sequence[float]) -> np.ndarray:
        """The log odds that an answer adds to each option, and last to "none"."""
        if not self.weight:
            return np.zeros(len(probabilities))
        bias = np.append(self.bias[: len(probabilities) - 1], self.bias[-1])
        return self.weight * (_logs(probabilities) - bias)


def weigh(answers: Sequence[Answered], options: int, trust: float = 1.0) -> tuple[Worth, float]:
    """The worth of such answers, and how far off its skill may be.

    That is a standard error. For answers that earn no weight, it is the most skill that they leave plausible.

    Each option's log odds are fitted from retrieval alone, and then what the model adds to those. The second fit has
    the form of a vote, so the share of "none" among these answers does not carry over to notes.

    In a vote the model meets a scorer and a reader that know more than retrieval does, and that share its mistakes.
    So the fitted weight is multiplied by the root of the skill: a weak model keeps less of it than a strong one.
    """
    if not answers:
        return Worth(), 0.0
    said, similarity = np.full((len(answers), options + 1), np.nan), np.zeros((len(answers), options + 1))
    for row, (probabilities, _, similarities) in enumerate(answers):
        said[row, [*range(len(probabilities) - 1), options]] = _logs(probabilities)
        similarity[row, : len(similarities)] = similarities
    right = np.array([options if each.answer == len(each.probabilities) - 1 else each.answer for each in answers])
    shown, said = ~np.isnan(said), np.nan_to_num(said)
    wrong = shown & (np.arange(options + 1) != right[:, None])
    bias = ((said - said[wrong].mean()) * wrong).sum(axis=0) / (wrong.sum(axis=0) + 1)
    none = np.broadcast_to(np.arange(options + 1) == options, said.shape)
    retrieval = 10 * np.stack([similarity, none], axis=-1)
    alone, coefficients = _softmax_fit(retrieval, np.where(shown, 0, -np.inf), right)
    start = np.where(shown, retrieval @ coefficients, -np.inf)
    helped, (fitted, for_none) = _softmax_fit(np.stack([said - bias, none], axis=-1), start, right)
    gain = alone.sum() - helped.sum()
    if fitted <= 0 or gain < _LEAST_GAIN:
        deviations = np.sign(fitted) * np.sqrt(2 * max(gain, 0))
        return Worth(), float(max(deviations + 2, 0) ** 2 / 2 / max(alone.sum(), _LEAST_GAIN))
    bias[options] -= for_none / fitted
    skill = gain / alone.sum()
    apart = fitted * np.quantile([np.ptp(row[own]) for row, own in zip(said - bias, shown, strict=True)], 0.9)
    # One more answer that is sure and wrong is reckoned with, or a run of luck would look like certainty.
    error = float(np.linalg.norm([*(helped - (1 - skill) * alone), apart]) / alone.sum())
    weight, reach = (round(float(trust * skill**0.5 * value), 3) for value in (fitted, apart))
    return Worth(weight, round(float(skill), 3), reach, tuple(bias.round(3).tolist())), error


def _logs(probabilities: Sequence[float]) -> np.ndarray:
    return np.log(np.maximum(probabilities, LEAST_PROBABILITY))


def _softmax_fit(features: np.ndarray, start: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The log loss of each answer, and the coefficients that do best under a weak prior."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    def losses(coefficients: np.ndarray) -> np.ndarray:
        return -log_softmax(start + features @ coefficients, axis=1)[np.arange(len(right)), right]

    best = minimize(lambda values: losses(values).sum() + 0.05 * values @ values, np.zeros(features.shape[-1])).x
    return losses(best), best
