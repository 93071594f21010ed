"""The grammar of a pick among options, and the check of an answer to it.

Options are single letters, or a few fixed words that begin with different letters. So one grammar serves every
question of its kind, an answer's first token decides it, and no option begins another. Code maps a letter to a
concept: a model never writes an ID.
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
def choice_grammar(allowed: tuple[str, ...]) -> "Choice":
    """The grammar that admits these answers alone."""
    from outlines.types import Choice

    return Choice(list(allowed))


def read_pick(allowed: Sequence[str], answer: str) -> int:
    """The position of the allowed answer that `answer`, a first token, is or begins."""
    if (pick := _begun(allowed, answer)) not in allowed:
        raise ModelError("The model's answer is not one of its options: it does not keep to the constraint.")
    return allowed.index(pick)


def read_probabilities(allowed: Sequence[str], answer: str, logprobs: Sequence[tuple[str, float]]) -> tuple[float, ...]:
    """The probability of each allowed answer, from the one that was given and the likeliest tokens in its place.

    Those that are not listed share what the list leaves over, but none is likelier than the last token listed.
    """
    pick = allowed[read_pick(allowed, answer)]
    if any(math.isnan(logprob) for _, logprob in logprobs):
        raise ModelError("The model gave a log-probability that is not a number.")
    listed = [(_begun(allowed, token), math.exp(min(logprob, 0.0))) for token, logprob in logprobs]
    mass: dict[str, float] = {}
    for token, probability in listed:
        mass[token] = mass.get(token, 0.0) + probability
    if not mass.get(pick):
        raise ModelError("The model gave no log-probability for its own answer. A server must support `logprobs`.")

    unlisted = max(1, sum(option not in mass for option in allowed))
    share = min(max(0.0, 1 - sum(mass.values())) / unlisted, *(probability for _, probability in listed))
    weights = [mass.get(option, share) for option in allowed]
    total = sum(weights)
    return tuple(weight / total for weight in weights)


def _begun(allowed: Sequence[str], token: str) -> str:
    """The allowed answer that a token begins, or else the token."""
    token = token.strip()
    return next((option for option in allowed if token and option.startswith(token)), token)
