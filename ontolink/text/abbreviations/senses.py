"""Chooses, in compiled code, the sense of each abbreviation that the words around it support best."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.arrays import inlined

_REACH = 100
"""Characters to each side in which context words count."""

# How a context word must stand to speak for a sense.
_NEAR, _STEM, _BEFORE, _AFTER = 1, 2, 4, 8
_NEIGHBOUR_SUPPORT = 2.0
_LOWERED = np.array([ord(char.lower()) * char.isalnum() for char in map(chr, range(128))], np.uint8)
"""By ASCII code: a letter in lower case, a digit, or else 0."""

_SPACE, _HYPHEN, _LINE_END, _ZERO, _NINE = b" -\n09"


class Trie(NamedTuple):
    """`steps[node, code]` is the next node or 0, and `entries[node]` the number of the word that ends there or -1."""

    steps: np.ndarray
    entries: np.ndarray


class Senses(NamedTuple):
    """Form `i` has the senses from `offsets[i]` to `offsets[i + 1]`. `roles[word, sense]` says how a word counts."""

    forms: Trie
    offsets: np.ndarray
    has_context: np.ndarray
    words: Trie
    roles: np.ndarray

    def choose(self, text: str, starts: np.ndarray) -> list[list[int]]:
        """The start, end and sense of the longest form at each of some places, where it has a sense."""
        return _choose(np.frombuffer(text.encode("ascii", "replace"), np.uint8), starts, self, _LOWERED).tolist()


def build_senses(contexts: Mapping[str, Sequence[Sequence[str]]]) -> Senses:
    """From each form's senses, given as their context words in the notation of abbreviations.txt."""
    senses = [context for own in contexts.values() for context in own]
    numbers: dict[str, int] = {}
    parsed = {
        entry: (numbers.setdefault(entry.strip("_*"), len(numbers)), _role(entry))
        for entry in dict.fromkeys(entry for context in senses for entry in context)
    }
    cells = [(*parsed[entry], sense) for sense, context in enumerate(senses) for entry in context]
    word, role, sense = np.array(cells, np.int32).reshape(-1, 3).T
    roles = np.zeros((len(numbers), len(senses)), np.uint8)
    np.bitwise_or.at(roles, (word, sense), role.astype(np.uint8))
    offsets = np.cumsum([0, *map(len, contexts.values())])
    return Senses(_trie(list(contexts)), offsets, np.array(list(map(bool, senses))), _trie(list(numbers)), roles)


def _role(entry: str) -> int:
    return _AFTER if entry[0] == "_" else {"_": _BEFORE, "*": _STEM}.get(entry[-1], _NEAR)


def _trie(words: Sequence[str]) -> Trie:
    nodes = {"": 0}
    for word in words:
        for end in range(1, len(word) + 1):
            nodes.setdefault(word[:end], len(nodes))
    trie = Trie(np.zeros((len(nodes), 128), np.int16), np.full(len(nodes), -1, np.int32))
    prefixes = list(nodes)[1:]
    trie.steps[[nodes[prefix[:-1]] for prefix in prefixes], [ord(prefix[-1]) for prefix in prefixes]] = range(
        1, len(nodes)
    )
    trie.entries[[nodes[word] for word in words]] = range(len(words))
    return trie


@njit(cache=True)
def _choose(text: np.ndarray, starts: np.ndarray, senses: Senses, lowered: np.ndarray) -> np.ndarray:
    found, count, taken = np.empty((len(starts), 3), np.int64), 0, 0
    for start in starts:
        if start < taken:
            continue
        form, node = -1, 0
        for at in range(start, len(text)):
            node = senses.forms.steps[node, text[at]]
            if not node:
                break
            if senses.forms.entries[node] >= 0 and not (at + 1 < len(text) and lowered[text[at + 1]]):
                form, taken = senses.forms.entries[node], at + 1
        if form < 0:
            continue
        best, most = -1, 0.0
        for sense in range(senses.offsets[form], senses.offsets[form + 1]):
            if not senses.has_context[sense]:
                best = sense if best < 0 else best
                continue
            support = _support(text, start - 1, -1, sense, senses.words, senses.roles, lowered)
            support += _support(text, taken, 1, sense, senses.words, senses.roles, lowered)
            if support > most:
                best, most = sense, support
        if best >= 0:
            found[count, 0], found[count, 1], found[count, 2] = start, taken, best
            count += 1
    return found[:count]


@njit(cache=True)
def _support(
    text: np.ndarray, first: int, step: int, sense: int, words: Trie, roles: np.ndarray, lowered: np.ndarray
) -> float:
    """The support on one side, within the paragraph. Nearer words count for more, and a neighbour for most."""
    steps, entries = words
    neighbour = _AFTER if step > 0 else _BEFORE
    stop = min(first + _REACH, len(text)) if step > 0 else max(first - _REACH, -1)
    next_to = first + step if first != stop and text[first] in (_SPACE, _HYPHEN) else first
    support, distance, line_ends, at = 0.0, 2, 0, first
    while at != stop and line_ends < 2:
        code, opening = text[at], at
        if not lowered[code] or _ZERO <= code <= _NINE:  # "0" stands for any number
            sign = entries[steps[0, _ZERO if lowered[code] else code]]
            support += _NEIGHBOUR_SUPPORT * (at == next_to and sign >= 0 and roles[sign, sense] & neighbour > 0)
        if not lowered[code]:
            line_ends = line_ends + 1 if code == _LINE_END else line_ends * (code <= _SPACE)
            at += step
            continue
        while at != stop and lowered[text[at]]:
            at += step
        start, end = (opening, at) if step > 0 else (at + 1, opening + 1)
        role = _role_of(text, start, end, sense, steps, entries, roles, lowered)
        support += (role & (_NEAR | _STEM) > 0) / distance
        support += _NEIGHBOUR_SUPPORT * (opening == next_to and role & neighbour > 0)
        distance, line_ends = distance + 1, 0
    return support


@inlined
def _role_of(
    text: np.ndarray,
    start: int,
    end: int,
    sense: int,
    steps: np.ndarray,
    entries: np.ndarray,
    roles: np.ndarray,
    lowered: np.ndarray,
) -> int:
    """How a word of the text counts for a sense: as itself, or through a stem that it starts with."""
    role = node = 0
    for at in range(start, end):
        node = steps[node, lowered[text[at]]]
        if not node:
            break
        if entries[node] >= 0:
            role |= roles[entries[node], sense] & (_STEM if at + 1 < end else 0xFF)
    return role
