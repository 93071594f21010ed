"""TBLAT (Groza et al. 2023): scores a misspelling by how its 3-mers differ from a word's, position by position."""

import gzip
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ontolink.errors import InputError
from ontolink.indexer.spelling.letters import CODES, code_points, letter_codes, ngrams
from ontolink.indexer.typos import ERROR_MIX

MAX_LETTERS = 40
_TRIGRAMS = CODES**3
_RAREST = 0.01  # The paper drops rarer transitions.
_COVERAGE = 0.95  # The share of known misspellings of each length that reach the cut-off.

File = str | os.PathLike[str]


class Matrix(NamedTuple):
    """`transitions` are sorted numbers, each for a word's 3-mer and a typo's, with `probabilities` beside them."""

    transitions: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def from_pairs(cls, words: np.ndarray, typos: np.ndarray) -> "Matrix":
        meant, typed, paired = _trigrams(words, typos)
        transitions, counts = np.unique((ngrams(meant, 3) * _TRIGRAMS + ngrams(typed, 3))[paired], return_counts=True)
        sources = transitions // _TRIGRAMS
        probabilities = counts / np.bincount(sources, counts)[sources]
        return cls(transitions[probabilities >= _RAREST], probabilities[probabilities >= _RAREST].astype(np.float32))

    @classmethod
    def from_file(cls, path: File) -> "Matrix":
        """Reads the published form, whose lines are `act==act::0.38|cti::0.07|...`."""
        table = {}
        for number, line in _lines(path):
            try:
                source, targets = line.split("==")
                for target, probability in (target.split("::") for target in targets.split("|") if target):
                    if re.fullmatch("[a-z]{6}", source + target):
                        table[source + target] = float(probability)
            except ValueError:
                raise InputError(f"{path}, line {number}: expected trigram==trigram::probability|...") from None
        if not table:
            raise InputError(f"{path} holds no 3-mer transitions.")
        names = sorted(table)
        transitions = ngrams(letter_codes(code_points(np.array(names))), 6)[:, 0]
        return cls(transitions, np.array([table[name] for name in names], np.float32))

    def scores(self, words: np.ndarray, typos: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The alignment score of each pair, and that of the word with itself.

        A transition that the matrix lacks is worth the 3-mer's identity value times the share of its kind of error.
        A 3-mer with no partner, as the lengths differ, costs the identity value times the share of "other" errors.
        """
        meant, typed, paired = _trigrams(words, typos)
        source, target = ngrams(meant, 3), ngrams(typed, 3)
        identity = np.full(_TRIGRAMS, ERROR_MIX["shift"], np.float32)
        unchanged = self.transitions // _TRIGRAMS == self.transitions % _TRIGRAMS
        identity[self.transitions[unchanged] % _TRIGRAMS] = self.probabilities[unchanged]
        values = identity[source] * _error_shares(meant, typed)
        wanted = source * _TRIGRAMS + target
        found = self.transitions.searchsorted(wanted).clip(max=len(self.transitions) - 1)
        values = np.where(self.transitions[found] == wanted, self.probabilities[found], values)
        in_word, in_typo = meant[:, 2:] > 0, typed[:, 2:] > 0
        penalty = ERROR_MIX["other"] * identity[np.where(in_word, source, target)] * (in_word != in_typo)
        return (values * paired - penalty).sum(axis=1, dtype=float), (identity[source] * in_word).sum(1, dtype=float)

    def cutoffs(self, words: np.ndarray, typos: np.ndarray) -> np.ndarray:
        """For each length of typo, the score that nearly all of these misspellings reach."""
        scores, lengths = self.scores(words, typos)[0], np.strings.str_len(typos)
        return _by_length({int(n): float(np.quantile(scores[lengths == n], 1 - _COVERAGE)) for n in np.unique(lengths)})


def read_cutoffs(path: File) -> np.ndarray:
    """Reads the published form, whose lines are `length,score`. A zero there stands for a length without data."""
    table = {}
    for number, line in _lines(path):
        try:
            length, score = line.split(",")
            table[int(length)] = float(score)
        except ValueError:
            raise InputError(f"{path}, line {number}: expected length,score") from None
    if not any(table.values()):
        raise InputError(f"{path} holds no cut-offs.")
    return _by_length({length: score for length, score in table.items() if score})


def read_pairs(path: File) -> tuple[np.ndarray, np.ndarray]:
    """Reads words and their misspellings: a word, then its misspellings, on each line; or `misspelling->word`."""
    pairs: list[Sequence[str]] = []
    for number, line in _lines(path):
        fields = re.findall(r"[^\s,;:\[\]\"]+", line.lower().replace("->", " "))
        if len(fields) == 1:
            raise InputError(f"{path}, line {number}: expected a word and at least one misspelling of it.")
        pairs += [(fields[0], other)[:: -1 if "->" in line else 1] for other in fields[1:] if other != fields[0]]
    pairs = [pair for pair in pairs if all(word.isalpha() and 3 <= len(word) <= MAX_LETTERS for word in pair)]
    if not pairs:
        raise InputError(f"{path} holds no pair of a word and its misspelling.")
    words, typos = np.array(pairs).T
    return words, typos


def _lines(path: File) -> Iterator[tuple[int, str]]:
    try:
        with (gzip.open if os.fspath(path).endswith(".gz") else open)(path, "rt", encoding="utf-8-sig") as file:
            lines = list(file)
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise InputError(f"{path} cannot be read as UTF-8 text: {error}") from error
    return ((number, line.strip()) for number, line in enumerate(lines, 1) if line.strip() and line[0] != "#")


def _by_length(table: dict[int, float]) -> np.ndarray:
    lengths = sorted(table)
    return np.interp(np.arange(MAX_LETTERS + 1), lengths, [table[length] for length in lengths])


def _trigrams(words: np.ndarray, typos: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The letter codes of both, and the positions at which both have a 3-mer."""
    width = max(int(np.strings.str_len(side).max(initial=3)) for side in (words, typos))
    meant, typed = (letter_codes(code_points(side, width)) for side in (words, typos))
    return meant, typed, (meant[:, 2:] > 0) & (typed[:, 2:] > 0)


def _error_shares(meant: np.ndarray, typed: np.ndarray) -> np.ndarray:
    """The share of the kind of error that turns each 3-mer abc into xyz; 1 for none, and 0 for no likeness."""
    a, b, c, x, y, z = (side[:, at : side.shape[1] - 2 + at] for side in (meant, typed) for at in range(3))
    in_place = (a == x).astype(np.int8) + (b == y) + (c == z)
    kinds = {
        "inversion": ((a == y) & (b == x) & (c == z)) | ((a == x) & (b == z) & (c == y)),
        "shift": ((a == y) & (b == z)) | ((b == x) & (c == y)),
        "single replacement": in_place == 2,
        "gap shift": ((a == x) & (b == z)) | ((b == x) & (c == z)),
        "double replacement": in_place == 1,
    }
    return np.select([in_place == 3, *kinds.values()], [1.0, *(ERROR_MIX[kind] for kind in kinds)], 0.0)
