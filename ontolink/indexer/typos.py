"""Makes up misspellings, with the mix of errors that Groza et al. (2023) counted in clinical notes."""

import random
from collections.abc import Callable
from string import ascii_lowercase

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_PLACES = {key: (row, column + row / 3) for row, keys in enumerate(_KEYBOARD) for column, key in enumerate(keys)}
_SOUNDS = ("aeiouy", "ck", "cs", "sz", "mn", "dt", "bp", "fv", "gj")

#: For each letter, those that are next to it on the keyboard or that sound like it.
CONFUSABLE = {
    letter: "".join(
        other
        for other, (other_row, other_column) in _PLACES.items()
        if other != letter
        and (
            (abs(row - other_row) <= 1 and abs(column - other_column) < 1.1)
            or any(letter in sound and other in sound for sound in _SOUNDS)
        )
    )
    for letter, (row, column) in _PLACES.items()
}


def _stray(near: str, rng: random.Random) -> str:
    return rng.choice(CONFUSABLE.get(near, ascii_lowercase) if rng.random() < 0.6 else ascii_lowercase)


def _shift(word: str, rng: random.Random) -> str:
    at = rng.randrange(len(word))
    return word[:at] + word[at] * rng.choice((0, 0, 2)) + word[at + 1 :]


def _replace(word: str, rng: random.Random, letters: int = 1) -> str:
    at = rng.randrange(max(1, len(word) - letters + 1))
    return word[:at] + "".join(_stray(letter, rng) for letter in word[at : at + letters]) + word[at + letters :]


def _insert(word: str, rng: random.Random) -> str:
    at = rng.randrange(len(word))
    return word[: at + 1] + _stray(word[at], rng) + word[at + 1 :]


def _invert(word: str, rng: random.Random) -> str:
    at = rng.randrange(max(1, len(word) - 1))
    return word[:at] + word[at : at + 2][::-1] + word[at + 2 :]


def _two_errors(word: str, rng: random.Random) -> str:
    first, second = rng.choices((_shift, _replace, _insert, _invert), k=2)
    return second(first(word, rng), rng)


#: The share of each kind of error.
ERROR_MIX = {
    "shift": 0.4225,
    "single replacement": 0.189,
    "double replacement": 0.0879,
    "gap shift": 0.0563,
    "inversion": 0.0302,
    "other": 0.2141,
}
_ERRORS: dict[str, Callable[[str, random.Random], str]] = {
    "shift": _shift,
    "single replacement": _replace,
    "double replacement": lambda word, rng: _replace(word, rng, 2),
    "gap shift": _insert,
    "inversion": _invert,
    "other": _two_errors,
}


def misspell(word: str, rng: random.Random) -> str:
    """The word with one error, which may take two edits. A word of under three letters comes back as it is."""
    typo = word
    while typo == word and len(word) >= 3:
        (kind,) = rng.choices(list(ERROR_MIX), list(ERROR_MIX.values()))
        typo = _ERRORS[kind](word, rng)
    return typo


def garble(word: str, rng: random.Random) -> str:
    """The paper's stress test: one edit in a word of under 10 letters, three up to 17 letters, and four past that."""
    typo = word
    while typo == word and len(word) >= 3:
        for edit in rng.choices((_shift, _replace, _insert, _invert), k=1 + 2 * (len(word) >= 10) + (len(word) >= 18)):
            typo = edit(typo, rng)
    return typo
