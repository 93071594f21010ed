"""Edit distance in which each edit costs what it is unlikely to happen."""

from functools import cache
from math import log

import numpy as np

from ontolink.indexer.spelling.letters import CODES, code_points, letter_codes
from ontolink.indexer.typos import CONFUSABLE

# Roughly the negative log probability of an edit at a given place, the choice of letter included.
_DROP, _DROP_REPEATED = 1.5, 0.5
_INSERT, _REPEAT = 5.6, 2.3
_REPLACE, _REPLACE_CONFUSABLE = 5.7, 3.8
_SWAP = 1.6
_FIRST_LETTER = 1.0
# The cost of needing this many edits, for words of under 10 letters and for longer ones.
_EDIT_COUNT = np.array([[0, 0, 0.2, 5, 5, 5], [0, 0, 1.0, -0.5, -1.5, -1.5]])


def edit_costs(words: np.ndarray, typos: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """The negative log probability that each word is misspelt as the typo beside it, `distances` edits away."""
    lengths = np.strings.str_len(words)
    costs = _EDIT_COUNT[(lengths >= 10).astype(int), distances] + _FIRST_LETTER * (
        words.astype("U1") != typos.astype("U1")
    )
    for length in np.unique(lengths):
        group = lengths == length
        costs[group] += _align(code_points(words[group]).T, typos[group], log(length))
    return costs


def _align(letters: np.ndarray, typos: np.ndarray, place: float) -> np.ndarray:
    """The cheapest alignment of many pairs at once. A pair is a column, and `place` the cost of saying where."""
    typed = np.ascontiguousarray(code_points(typos).T)
    typed_codes = letter_codes(typed).astype(np.intp)
    replace = _replacements() + np.float32(place)
    insert = np.full(typed.shape, _INSERT + place, np.float32)
    insert[1:][typed[1:] == typed[:-1]] = _REPEAT + place
    row = before = np.vstack((np.zeros((1, len(typos)), np.float32), insert.cumsum(axis=0)))
    same_before = np.zeros(typed.shape, bool)
    for at, letter in enumerate(letters):
        same = typed == letter
        repeated = (letter == letters[at - 1]) & (at > 0)
        new = row + (np.where(repeated, _DROP_REPEATED, _DROP) + place).astype(np.float32)
        step = replace.take(typed_codes + letter_codes(letter).astype(np.intp) * CODES) * ~same
        np.minimum(new[1:], row[:-1] + step, out=new[1:])
        np.minimum(new[2:], before[:-2] + np.float32(_SWAP + place), out=new[2:], where=same[:-1] & same_before[1:])
        for column, cost in enumerate(insert):
            np.minimum(new[column + 1], new[column] + cost, out=new[column + 1])
        before, row, same_before = row, new, same
    return row[np.strings.str_len(typos), np.arange(len(typos))]


@cache
def _replacements() -> np.ndarray:
    costs = np.full((CODES, CODES), _REPLACE, np.float32)
    costs[27:, 1:] = costs[1:, 27:] = _REPLACE_CONFUSABLE  # Mostly an accent, left out or added.
    for letter, others in CONFUSABLE.items():
        costs[ord(letter) - 96, [ord(other) - 96 for other in others]] = _REPLACE_CONFUSABLE
    return costs.ravel()
