"""The grammar of a pick among options, and the check of an answer to it.

Options are single letters, so one grammar serves every question of its size, an answer is one token, and no option
begins another. Code maps the letter to a concept: a model never writes an ID.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from ontolink.errors import InputError, ModelError

if TYPE_CHECKING:
    from outlines.types import Choice

LETTERS = "ABCDEFGHIJKLMNOPQRST"
MAX_OPTIONS = len(LETTERS) - 1
"""vLLM reports the log-probabilities of at most 20 tokens, and one letter stands for "none"."""


def letters(options: int) -> tuple[str, ...]:
    """A letter for each option and, last, the letter for "none"."""
    if not 0 <= options <= MAX_OPTIONS:
        raise InputError(f"A model can be shown at most {MAX_OPTIONS} candidates, not {options}. Lower k.")
    return tuple(LETTERS[: options + 1])


@cache
def choice_grammar(options: int) -> "Choice":
    """What a model may answer to a question with this many options."""
    from outlines.types import Choice

    return Choice(list(letters(options)))


def read_pick(options: int, answer: str) -> int:
    """The position of the option that `answer` is, where `options` itself stands for "none"."""
    try:
        return letters(options).index(answer.strip())
    except ValueError:
        raise ModelError("The model's answer is not one of its options: it does not keep to the constraint.") from None


def read_probabilities(options: int, answer: str, logprobs: Sequence[tuple[str, float]]) -> tuple[float, ...]:
    """The probability of each option and of "none", from an answer and the likeliest tokens in its place.

    Letters that are not listed share what the list leaves over, but none is likelier than the last token listed.
    """
    allowed = letters(options)
    pick = allowed[read_pick(options, answer)]
    if any(math.isnan(logprob) for _, logprob in logprobs):
        raise ModelError("The model gave a log-probability that is not a number.")
    listed = [(token.strip(), math.exp(min(logprob, 0.0))) for token, logprob in logprobs]
    mass: dict[str, float] = {}
    for token, probability in listed:
        mass[token] = mass.get(token, 0.0) + probability
    if not mass.get(pick):
        raise ModelError("The model gave no log-probability for its own answer. A server must support `logprobs`.")

    unlisted = max(1, sum(letter not in mass for letter in allowed))
    share = min(max(0.0, 1 - sum(mass.values())) / unlisted, *(probability for _, probability in listed))
    weights = [mass.get(letter, share) for letter in allowed]
    total = sum(weights)
    return tuple(weight / total for weight in weights)
