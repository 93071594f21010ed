"""Cuts notes into sentences. A line end closes a sentence unless the line was only wrapped."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.arrays import Ragged, inlined
from ontolink.language.word_lists import read_words
from ontolink.records import Span

_SAME_LENGTH = (
    *[(dash, "-") for dash in "‐‑‒–−"],
    *[(space, " ") for space in "_\t\xa0\u2009\u202f\ufeff\u200b"],
    *[(end, "\n") for end in "\r\x0b\x0c\x85\u2028\u2029"],
    *[("’", "'"), ("|", "¦"), ("—", "–"), (" - ", " – ")],
)
_DOTS = re.compile(r"\.\.\.+")

# Bits that class a character.
_SPACE, _BREAK, _UPPER, _LOWER, _DIGIT, _MARK, _BULLET, _OPEN, _ASKS = (1 << bit for bit in range(9))
_LETTER = _UPPER | _LOWER
_CLASSED = {
    _SPACE: " _\t\xa0\u2009\u202f\ufeff\u200b",
    _SPACE | _BREAK | _MARK: "\n\r\x0b\x0c\x85\u2028\u2029",
    _MARK: ".;!?",
    _BULLET: "-‐‑‒–−—*•·▪◦☐☑☒□■+[#",
    _OPEN: ",(/-‐‑",
    _ASKS: ":?=–—|",
}
_PLANE = 0x10000
_DOT, _COMMA, _COLON, _QUESTION, _LEFT, _RIGHT, _CR, _LF = map(ord, ".,:?()\r\n")
_FULL_LINE, _LONGEST_LABEL, _SEEN_OF_A_LINE = 50, 40, 200


class Splitter(NamedTuple):
    """The class of each character, and a language's word lists as keys. parts.txt explains the lists."""

    classes: np.ndarray
    shortened: np.ndarray
    before_numbers: np.ndarray
    open_ends: np.ndarray
    open_starts: np.ndarray
    lone_answers: np.ndarray

    def starts(self, points: np.ndarray, origins: np.ndarray) -> Ragged:
        """Where each note's sentences start in it. The notes lie between `origins` in `points`."""
        return Ragged(*_starts(points, origins, self))

    def spans(self, text: str) -> list[Span]:
        """The sentences of one note, each with the white space after it."""
        starts = self.starts(*code_points([text])).items.tolist()
        return list(zip(starts, [*starts[1:], len(text)], strict=True))


def code_points(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The texts end to end, and where each starts and the last one ends."""
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    return points, np.cumsum([0, *map(len, texts)])


@cache
def load_splitter(folder: str = "english") -> Splitter:
    classes = np.full(_PLANE + 1, _LOWER, np.uint16)
    for point, char in enumerate(map(chr, range(0x530))):
        classes[point] = _UPPER * char.isupper() | _LOWER * char.islower() | _DIGIT * char.isdigit()
    classes[0x2000:0x2C00] = classes[_PLANE] = 0
    for bits, chars in _CLASSED.items():
        classes[list(map(ord, chars))] |= bits
    lists = read_words(f"{folder}/parts.txt")
    keys = ([_key(*code_points([w])[:1], 0, len(w)) for w in lists[f.replace("_", "-")]] for f in Splitter._fields[1:])
    return Splitter(classes, *(np.array(own, np.int64) for own in keys))


def fold(text: str) -> str:
    """The text in lower case with plain dashes, spaces and line ends. Every character keeps its place."""
    folded = text.replace("İ", "I").lower().replace("\r\n", " \n")
    for old, new in _SAME_LENGTH:
        folded = folded.replace(old, new)
    return _DOTS.sub(lambda dots: "..".ljust(len(dots[0])), folded)


@njit(cache=True)
def _starts(points: np.ndarray, origins: np.ndarray, rules: Splitter) -> tuple[np.ndarray, np.ndarray]:
    offsets, starts = np.zeros(len(origins), np.int64), np.empty(len(points) + len(origins), np.int32)
    classes = np.empty(len(points), np.uint16)
    for at in range(len(points)):
        classes[at] = rules.classes[min(points[at], _PLANE)]
    n = 0
    for note in range(1, len(origins)):
        text, kinds = points[origins[note - 1] : origins[note]], classes[origins[note - 1] : origins[note]]
        at = starts[n] = _skip(kinds, 0, _SPACE)
        n += 1
        while at < len(text):
            if not kinds[at] & _MARK:
                at += 1
                continue
            end = _skip(kinds, at + 1, _SPACE)
            if end < len(text) and _closes(text, kinds, at, end, rules):
                starts[n], n = end, n + 1
            elif text[at] == _DOT:  # a line end after it may still close the sentence
                end = at + 1
            at = end
        offsets[note] = n
    return offsets, starts[:n].copy()


@njit(cache=True)
def _closes(text: np.ndarray, kinds: np.ndarray, mark: int, end: int, rules: Splitter) -> bool:
    """Whether the sign at `mark` ends a sentence. The white space after it reaches to `end`."""
    breaks = 0
    for at in range(mark, end):
        breaks += kinds[at] & _BREAK > 0 and not (text[at] == _CR and text[at + 1] == _LF)
    if kinds[mark] & _BREAK:
        return breaks > 1 or not _wrapped(text, kinds, mark, end, rules)
    if text[mark] == _QUESTION:
        asked = mark > 0 and kinds[mark - 1] & (_LETTER | _DIGIT) > 0
        return breaks > 1 or ((asked or breaks == 1) and not _is_lone_answer(text, kinds, end, rules))
    if text[mark] != _DOT:
        return True
    if (end == mark + 1 and not kinds[end] & _LETTER) or (mark > 0 and text[mark - 1] == _DOT):
        return False
    number = _back(kinds, mark, _DIGIT)
    if number < mark:  # the number of an item of a list opens its line
        indent = number
        while indent > 0 and kinds[indent - 1] == _SPACE and number - indent < 8:
            indent -= 1
        return mark - number > 2 or (indent > 0 and not kinds[indent - 1] & _BREAK)
    opening = _back(kinds, mark, _LETTER | _DIGIT)
    if opening == mark - 1 and opening > 1 and text[opening - 1] == _DOT:  # "e.g." and "y.o.", unless a capital follows
        return kinds[end] & _UPPER > 0 and not _among(rules.shortened, _key(text, opening - 2, opening - 1))
    word = _key(text, opening, mark)
    return not (_among(rules.shortened, word) or (_among(rules.before_numbers, word) and kinds[end] & _DIGIT > 0))


@njit(cache=True)
def _wrapped(text: np.ndarray, kinds: np.ndarray, mark: int, start: int, rules: Splitter) -> bool:
    """Whether the line that ends at `mark` goes on at `start`."""
    first = last = _back(kinds, mark, _SPACE)
    while first > 0 and last - first < _SEEN_OF_A_LINE and not kinds[first - 1] & _BREAK:
        first -= 1
    if text[last - 1] == _COLON:
        return _is_lone_answer(text, kinds, start, rules)
    if _is_item(text, kinds, start):
        return False
    seen, punctuated = 0, False
    for at in range(start, min(start + _SEEN_OF_A_LINE, len(text))):
        if kinds[at] & _BREAK:
            break
        seen, punctuated = seen | kinds[at], punctuated or text[at] in (_DOT, _COMMA)
    opening = _back(kinds, last, _LETTER | _DIGIT)
    word, before = _key(text, opening, last), _back(kinds, opening, _SPACE)
    if kinds[last - 1] & _OPEN or (
        _among(rules.open_ends, word) and not (before > first and kinds[before - 1] & _ASKS)
    ):
        # In a table, "no" is the row's answer.
        titled = kinds[start] & _UPPER and not (start + 1 < len(text) and kinds[start + 1] & _UPPER)
        return not (titled and opening > first and _among(rules.lone_answers, word))
    goes_on = last - first >= _FULL_LINE or _among(rules.open_starts, _key(text, start, _skip(kinds, start, _LETTER)))
    if seen & _UPPER and not seen & _LOWER:
        return goes_on
    if kinds[start] & _UPPER:
        return False
    # A short line is prose, and no item of a list, if it has several words and the next one is punctuated.
    spaced = False
    for at in range(first, last):
        spaced |= kinds[at] & _SPACE > 0
    return goes_on or (punctuated and spaced and not _is_item(text, kinds, first))


@njit(cache=True)
def _is_item(text: np.ndarray, kinds: np.ndarray, start: int) -> bool:
    """Whether a line opens with a bullet, a number, a box or a label."""
    digits = start + (text[start] == _LEFT)
    after = _skip(kinds, digits, _DIGIT)
    if (
        0 < after - digits <= 2
        and after + 1 < len(text)
        and text[after] in (_DOT, _RIGHT)
        and kinds[after + 1] & _SPACE
    ):
        return True
    for at in range(start, min(start + _LONGEST_LABEL + 1, len(text))):
        if (text[at] == _COLON and at > start) or (text[at] == _RIGHT and digits > start and at <= digits + 1):
            return True
        if kinds[at] & _BREAK or text[at] in (_DOT, _COMMA):
            break
    return kinds[start] & _BULLET > 0


@njit(cache=True)
def _is_lone_answer(text: np.ndarray, kinds: np.ndarray, start: int, rules: Splitter) -> bool:
    after = end = _skip(kinds, start, _LETTER)
    while after < len(text) and kinds[after] == _SPACE:
        after += 1
    alone = after == len(text) or kinds[after] & _BREAK > 0 or text[after] in (_DOT, _COMMA)
    return alone and _among(rules.lone_answers, _key(text, start, end))


@inlined
def _skip(kinds: np.ndarray, at: int, bits: int) -> int:
    while at < len(kinds) and kinds[at] & bits:
        at += 1
    return at


@inlined
def _back(kinds: np.ndarray, at: int, bits: int) -> int:
    while at > 0 and kinds[at - 1] & bits:
        at -= 1
    return at


@inlined
def _key(text: np.ndarray, start: int, end: int) -> int:
    """A word's number, whatever the case of its letters."""
    key = 0
    for at in range(start, end):
        key = (key * 131 + (int(text[at]) | 32)) & (2**48 - 1)
    return key


@inlined
def _among(keys: np.ndarray, key: int) -> bool:
    found = False
    for other in keys:
        found |= other == key
    return found
