"""Cuts a note into sentences. A line end closes a sentence unless the line was only wrapped."""

import re
from bisect import bisect_right
from functools import cache, lru_cache
from typing import NamedTuple

from ontolink.language.word_lists import read_words
from ontolink.records import Span

_SAME_LENGTH = (
    *[(dash, "-") for dash in "‐‑‒–−"],
    *[(space, " ") for space in "_\t\xa0\u2009\u202f\ufeff\u200b"],
    *[(end, "\n") for end in "\r\x0b\x0c\x85\u2028\u2029"],
    *[("’", "'"), ("|", "¦"), ("—", "–"), (" - ", " – ")],
)
_DOTS = re.compile(r"\.\.\.+")
_NUMBERED = re.compile(r"(?:\A|\n) *\d\d?\Z")
# The empty group marks the ends that need no closer look: ";", "!" and a full stop after a long word.
_END = re.compile(r"[.;!?\n](?!(?<=\.)\d)((?<=[;!])|(?<=[a-wyz)\]]\.)(?<=\S{5}\.)(?=\s))?\s*")
_BULLET = re.compile(r"[-–*•·▪◦☐☑☒□■+\[]|\(?\d{1,2}[.)] |\(.?\)|[^\n:.,]{1,40}:")
_FULL_LINE = 50


class _Patterns(NamedTuple):
    shortened: re.Pattern[str]
    open_end: re.Pattern[str]
    open_start: re.Pattern[str]
    lone_answer: re.Pattern[str]


@cache
def _patterns() -> _Patterns:
    any_of = {title: "|".join(map(re.escape, words)) for title, words in read_words("english/parts.txt").items()}
    return _Patterns(
        re.compile(rf"\b(?:{any_of['shortened']})\Z"),
        re.compile(rf"(?:[,(/-]|(?<![:?=–¦ ] )(?<![:?=–¦])\b(?:{any_of['open-ends']}))\Z"),
        re.compile(rf"(?:{any_of['open-starts']})\b"),
        re.compile(rf"(?:{any_of['lone-answers']}) *(?:[.,\n]|\Z)"),
    )


@lru_cache(maxsize=1)  # measurements and context read the same note in turn
def fold(text: str) -> str:
    """The text in lower case with plain dashes, spaces and line ends. Every character keeps its place."""
    folded = text.replace("İ", "I").lower().replace("\r\n", " \n")
    for old, new in _SAME_LENGTH:
        folded = folded.replace(old, new)
    return _DOTS.sub(lambda dots: "..".ljust(len(dots[0])), folded)


class Layout:
    """A note with its folded text and the places where its sentences start."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._is = _patterns()
        self.folded = folded = fold(text)
        self.starts = [len(folded) - len(folded.lstrip())]
        ends = _END.finditer(folded.rstrip(), self.starts[0])
        self.starts += [end.end() for end in ends if end.lastindex or self._closes(*end.span())]
        self.starts.append(len(text) + 1)

    def number(self, position: int) -> int:
        """Which sentence holds this position."""
        return max(bisect_right(self.starts, position) - 1, 0)

    def bounds(self, number: int) -> Span:
        """The span of a sentence, with the white space after it."""
        return self.starts[number], self.starts[number + 1]

    def _closes(self, start: int, end: int) -> bool:
        folded = self.folded
        mark = folded[start]
        if end == len(folded):
            return False
        if mark == ".":
            if end == start + 1 and not self.text[end].isalpha():
                return False
            if folded[start - 2 : start] == "no":
                return not folded[end].isdigit()
            if folded[start - 1 : start].isdigit():
                return not _NUMBERED.search(folded, max(start - 8, 0), start)
            return folded[start - 1 : start] != "." and not self._is.shortened.search(folded, max(start - 6, 0), start)
        if mark == "?":
            breaks = folded.count("\n", start, end)
            asked = folded[start - 1 : start].isalnum()
            return breaks > 1 or ((asked or breaks == 1) and not self._is.lone_answer.match(folded, end))
        return mark != "\n" or not self._wrapped(start, end)

    def _wrapped(self, start: int, end: int) -> bool:
        """Whether the line that ends at `start` goes on at `end`."""
        folded = self.folded
        if folded.count("\n", start, end) > 1:
            return False
        line = folded[max(start - 200, 0) : start].rpartition("\n")[2].rstrip()
        if line.endswith(":"):
            return bool(self._is.lone_answer.match(folded, end))
        if _BULLET.match(folded, end):
            return False
        following = self.text[end : end + 200].partition("\n")[0]
        if self._is.open_end.search(line, max(len(line) - 8, 0)):
            # In a table, "no" is the row's answer.
            return not (line.endswith(" no") and following[:2].istitle())
        if following.isupper():
            return len(line) >= _FULL_LINE or bool(self._is.open_start.match(folded, end))
        if following[0].isupper():
            return False
        return (
            len(line) >= _FULL_LINE or bool(self._is.open_start.match(folded, end)) or self._unfinished(line, following)
        )

    @staticmethod
    def _unfinished(line: str, following: str) -> bool:
        """A short line is prose, and no list item, if it has several words and the next one is punctuated."""
        return " " in line and not _BULLET.match(line) and ("." in following or "," in following)
