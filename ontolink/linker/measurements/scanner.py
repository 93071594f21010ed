"""Finds, in one compiled pass, the names in a note that have a number or a clue word near them."""

from collections.abc import Iterable, Mapping, Sequence
from string import ascii_letters, digits
from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.arrays import inlined

_OTHER, _LETTER, _DIGIT, _JOINER, _SIGN = range(5)
_KINDS = np.zeros(128, np.uint8)
"""By ASCII code. Every other character, such as an arrow, is read as "?"."""

for _kind, _chars in {_LETTER: ascii_letters, _DIGIT: digits, _JOINER: " -.,/'\r\n", _SIGN: "+?"}.items():
    _KINDS[list(_chars.encode())] = _kind

_CLUE, _LINK, _PREFIX = -1, -2, -3
_FAR_AFTER, _FAR_BEFORE, _LONGEST_JOINT = 60, 12, 3
_SPACE, _BRACKET = ord(" "), ord("(")


class Scanner(NamedTuple):
    """An open hash table. `entries` has a name's number, or marks a clue, a link or the start of a longer phrase.

    A name is worth a closer look if only links and names part it from a number or a clue. For a name that is `far`,
    any words may, within a reach.
    """

    keys: np.ndarray
    entries: np.ndarray
    far: np.ndarray

    def __call__(self, text: str) -> list[list[int]]:
        """The start, end and number of each name that is worth a closer look. The longest name wins."""
        return _scan(_ascii(text), _KINDS, *self).tolist()


def build_scanner(names: Mapping[str, int], far: Sequence[bool], clues: Iterable[str], links: Iterable[str]) -> Scanner:
    """`names` gives each phrase's number. Case does not matter, nor what parts its runs of letters or digits."""
    phrases = dict.fromkeys(links, _LINK) | dict.fromkeys(clues, _CLUE)
    pairs = [*phrases.items(), *names.items()]
    size = 1 << (8 * len(pairs)).bit_length()
    keys, entries = np.zeros(size, np.int64), np.zeros(size, np.int32)
    ends = np.cumsum([len(phrase) + 1 for phrase, _ in pairs])
    text = _ascii("".join(phrase + " " for phrase, _ in pairs))
    _fill(text, ends, np.array([entry for _, entry in pairs], np.int32), _KINDS, keys, entries)
    return Scanner(keys, entries, np.array(far, np.bool_))


def _ascii(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8)


@njit(cache=True)
def _fill(
    text: np.ndarray, ends: np.ndarray, numbers: np.ndarray, kinds: np.ndarray, keys: np.ndarray, entries: np.ndarray
) -> None:
    at = 0
    for phrase in range(len(ends)):
        key = slot = 0
        while at < ends[phrase]:
            if kinds[text[at]] in (_LETTER, _DIGIT):
                at, key = _run(text, kinds, at, key)
                slot = _slot(keys, key)
                if not keys[slot]:
                    keys[slot], entries[slot] = key, _PREFIX
            else:
                at += 1
        if key:
            entries[slot] = numbers[phrase]


@njit(cache=True)
def _scan(text: np.ndarray, kinds: np.ndarray, keys: np.ndarray, entries: np.ndarray, far: np.ndarray) -> np.ndarray:
    names = np.empty((len(text), 3), np.int32)
    wanted = np.empty(len(names), np.bool_)
    at = count = waiting = linked = 0  # the first name since the last number or clue, and since the last other word
    last_mark, after_clue = -_FAR_BEFORE, False
    while at < len(text):
        start, kind, entry = at, kinds[text[at]], _CLUE
        if kind in (_LETTER, _DIGIT):
            at, entry = _longest(text, kinds, at, keys, entries)
        else:
            at += 1
            if kind != _SIGN:
                continue
        if entry >= 0:
            names[count, 0], names[count, 1], names[count, 2] = start, at, entry
            wanted[count] = after_clue or (far[entry] and start - last_mark < _FAR_BEFORE)
            count += 1
        elif entry == _CLUE or kind == _DIGIT:
            for name in range(waiting, count):
                wanted[name] |= name >= linked or (far[names[name, 2]] and start - names[name, 1] < _FAR_AFTER)
            waiting, last_mark, after_clue = count, at, entry == _CLUE
        elif entry != _LINK and not (start and text[start - 1] == _BRACKET):
            linked, after_clue = count, False
    return names[:count][wanted[:count]]


@inlined
def _longest(text: np.ndarray, kinds: np.ndarray, at: int, keys: np.ndarray, entries: np.ndarray) -> tuple[int, int]:
    """The end and entry of the longest phrase that starts at `at`, or else the end of its first run."""
    at, key = _run(text, kinds, at, 0)
    end, entry = at, _PREFIX
    while True:
        slot = _slot(keys, key)
        if not keys[slot]:
            break
        if entries[slot] != _PREFIX:
            end, entry = at, entries[slot]
        limit = min(at + _LONGEST_JOINT, len(text) - 1)
        while at < limit and kinds[text[at]] == _JOINER:
            at += 1
        if at == len(text) or kinds[text[at]] not in (_LETTER, _DIGIT):
            break
        spaced = at - 1 == end and text[end] == _SPACE and kinds[text[at]] == _DIGIT
        at, key = _run(text, kinds, at, key)
        if entry >= 0 and spaced and at == end + 2:  # the value in "IgG 1.9" is no part of a name such as "IgG1"
            break
    return end, entry


@inlined
def _run(text: np.ndarray, kinds: np.ndarray, at: int, key: int) -> tuple[int, int]:
    """Add a run of letters or of digits to a key."""
    kind = kinds[text[at]]
    key += key > 0 and kind == _LETTER  # "protein S" is not "proteins"
    while at < len(text) and kinds[text[at]] == kind:
        key, at = (key * 1_000_003 + (text[at] | 32)) & (2**43 - 1), at + 1
    return at, key


@inlined
def _slot(keys: np.ndarray, key: int) -> int:
    slot = (key ^ (key >> 20)) & (len(keys) - 1)
    while keys[slot] and keys[slot] != key:
        slot = (slot + 1) & (len(keys) - 1)
    return slot
