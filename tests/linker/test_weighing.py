"""The fit of a model's weight, on simulated answers."""

import numpy as np
import pytest

from ontolink.rerank.weighing import Answered, Worth, weigh


def simulated(accuracy, count, seed, confidence=0.99):
    """Answers to a yes-or-no question that are right this often, and always as sure."""
    draw = np.random.default_rng(seed)
    said = (np.arange(count) + (draw.random(count) > accuracy)) % 2
    return [Answered(np.roll((confidence, 1 - confidence), pick), at % 2) for at, pick in enumerate(said)]


@pytest.mark.parametrize("seed", range(10))
def test_guesses_earn_next_to_nothing(seed):
    assert weigh(simulated(0.5, 36, seed), 1)[0].reach < 0.5


@pytest.mark.parametrize("accuracy", [0.7, 0.8, 0.95])
def test_an_answer_never_counts_for_more_than_its_accuracy_warrants(accuracy):
    worth, _ = weigh(simulated(accuracy, 1000, 0), 1)
    yes, no = worth.evidence((0.99, 0.01))
    assert 0 < yes - no < np.log(accuracy / (1 - accuracy))


def test_a_models_own_confidence_does_not_set_its_say():
    timid, bold = (weigh(simulated(0.9, 200, 0, confidence), 1)[0] for confidence in (0.7, 0.999))
    assert timid.reach == pytest.approx(bold.reach, rel=0.05)


def test_a_model_that_is_always_wrong_or_never_asked_earns_nothing():
    assert weigh(simulated(0, 100, 0), 1)[0] == weigh([], 1)[0] == Worth()


def test_a_flawless_start_is_not_taken_for_certainty():
    early, late = (weigh(simulated(1, count, 0), 1)[1] for count in (36, 200))
    assert early > 0.2 and late < 0.08


def test_a_middling_model_is_seldom_dismissed_on_an_unlucky_start():
    def stopped_early(seed):
        answers = simulated(0.75, 256, seed)
        results = (weigh(answers[:count], 1) for count in range(36, 256, 12))
        return next(worth for worth, error in results if error < 0.08)

    assert sum(stopped_early(seed).weight > 0 for seed in range(20)) >= 19
