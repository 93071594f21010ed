"""The table of common clinical abbreviations."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ontolink.language.word_lists import read_sections
from ontolink.records import Span
from ontolink.text.abbreviations.senses import build_senses

_WORD = re.compile(r"[^\W_]+")
_LONG_WORD = re.compile(r"[^\W_]{5}")
_CODE_AFTER = re.compile(r"-?\d|[/-](?:CT|MS)\b|\s?[#@]|\s(?:gene|protein|et al)\b")
_NO_FINDING = "-"


class Sense(NamedTuple):
    """A long form, with the words near the short form that speak for it. One without any is the default."""

    long: str
    context: Sequence[str]


class AbbreviationTable:
    """Short forms are case-exact. Some hold a slash or a full stop ("n/v"), so `find` is the way to scan a note."""

    def __init__(self, senses: Mapping[str, Sequence[Sense]], also_words: frozenset[str]) -> None:
        self.forms = frozenset(senses)
        self._senses = build_senses({form: [sense.context for sense in own] for form, own in senses.items()})
        self._longs = [sense.long for own in senses.values() for sense in own]
        self._also_words = also_words
        self._first_words = frozenset(map(_first_word, senses))

    def may_open(self, token: str) -> bool:
        """Whether an abbreviation can start where this token does."""
        return (token if token.isalnum() else _first_word(token)) in self._first_words

    def find(self, text: str, starts: np.ndarray | None = None) -> list[tuple[Span, str]]:
        """The span and long form of every abbreviation in a note that has a clinical sense there, in order.

        `starts` are the only places to look at, for a caller that knows which tokens `may_open` one.
        """
        if starts is None:
            starts = np.array([word.start() for word in _WORD.finditer(text) if self.may_open(word[0])], np.int64)
        return [
            ((start, end), long)
            for start, end, sense in self._senses.choose(text, starts)
            if (long := self._longs[sense]) != _NO_FINDING and not _CODE_AFTER.match(text, end)
            if not (text[start:end] in self._also_words and _in_capitals(text, start, end))
        ]


def _first_word(text: str) -> str:
    word = _WORD.match(text)
    return word[0] if word else ""


def _in_capitals(text: str, start: int, end: int) -> bool:
    """Whether a word stands in prose that is written in capitals, where "AS" and "ALL" are plain words."""
    around = text[max(start - 30, 0) : start].rpartition("\n")[2] + " " + text[end : end + 30].partition("\n")[0]
    return around.isupper() and _LONG_WORD.search(around) is not None


@cache
def load_table(ontology_name: str = "") -> AbbreviationTable:
    """The table for an ontology. Long forms are plain English, so one table serves every English ontology."""
    sections = read_sections("english/abbreviations.txt")
    topics: dict[str, list[str]] = {}
    senses: dict[str, list[Sense]] = {}
    also_words: list[str] = []
    for title, lines in sections:
        for line in lines:
            if title == "also words":
                also_words += line.split()
                continue
            names, _, meaning = line.partition(" = ")
            if title == "topics":
                topics[names] = meaning.split()
                continue
            long, _, context = meaning.partition(" | ")
            sense = Sense(long, [word for entry in context.split() for word in topics.get(entry, [entry])])
            for form in names.split():
                senses.setdefault(form, []).append(sense)
    return AbbreviationTable(senses, frozenset(also_words))
