"""Edit distance in which each edit costs what it is unlikely to happen."""

from functools import cache

import numpy as np
from numba import njit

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
    meant, typed = code_points(words), code_points(typos)
    codes = letter_codes(meant), letter_codes(typed)
    return costs + _align(meant, typed, *codes, lengths, np.strings.str_len(typos), _replacements())


@njit(cache=True)
def _align(
    meant: np.ndarray,
    typed: np.ndarray,
    meant_codes: np.ndarray,
    typed_codes: np.ndarray,
    meant_lengths: np.ndarray,
    typed_lengths: np.ndarray,
    replacements: np.ndarray,
) -> np.ndarray:
    """The cheapest alignment of each pair of rows. `cost[i, j]` turns `i` letters of the word into `j` of the typo."""
    out = np.empty(len(meant))
    cost = np.zeros((meant.shape[1] + 1, typed.shape[1] + 1))
    for pair in range(len(out)):
        place = np.log(meant_lengths[pair])  # the cost of saying where an edit is
        for i in range(meant_lengths[pair] + 1):
            for j in range(typed_lengths[pair] + 1):
                letter, key = meant[pair, i - 1], typed[pair, j - 1]
                best = np.inf if i or j else 0.0
                if i:
                    best = (
                        cost[i - 1, j] + place + (_DROP_REPEATED if i > 1 and letter == meant[pair, i - 2] else _DROP)
                    )
                if j:
                    repeated = j > 1 and key == typed[pair, j - 2]
                    best = min(best, cost[i, j - 1] + place + (_REPEAT if repeated else _INSERT))
                if i and j:
                    step = place + replacements[meant_codes[pair, i - 1], typed_codes[pair, j - 1]]
                    best = min(best, cost[i - 1, j - 1] + (0 if letter == key else step))
                if i > 1 and j > 1 and letter == typed[pair, j - 2] and key == meant[pair, i - 2]:
                    best = min(best, cost[i - 2, j - 2] + place + _SWAP)
                cost[i, j] = best
        out[pair] = cost[meant_lengths[pair], typed_lengths[pair]]
    return out


@cache
def _replacements() -> np.ndarray:
    costs = np.full((CODES, CODES), _REPLACE, np.float32)
    costs[27:, 1:] = costs[1:, 27:] = _REPLACE_CONFUSABLE  # Mostly an accent, left out or added.
    for letter, others in CONFUSABLE.items():
        costs[ord(letter) - 96, [ord(other) - 96 for other in others]] = _REPLACE_CONFUSABLE
    return costs
