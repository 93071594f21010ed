"""The table of common clinical abbreviations, and the choice among the senses of an ambiguous one."""

import re
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from ontolink.language.word_lists import read_sections
from ontolink.records import Span

_REACH = 100
"""Characters to each side in which context words count."""

_WORD = re.compile(r"[^\W_]+")
_PARAGRAPH = re.compile(r"\n\s*\n")
_CODE_AFTER = re.compile(r"-?\d|[/-](?:CT|MS)\b|\s?[#@]|\s(?:gene|protein|et al)\b")
_NO_FINDING = "-"


class Sense(NamedTuple):
    """A long form, with the words near the short form that speak for it. One without any is the default."""

    long: str
    before: frozenset[str]
    after: frozenset[str]
    near: frozenset[str]
    stems: tuple[str, ...]


class AbbreviationTable:
    """Short forms are case-exact. Some hold a slash or a full stop ("n/v"), so `find` is the way to scan a note."""

    def __init__(self, senses: dict[str, list[Sense]], also_words: frozenset[str]) -> None:
        self._senses = senses
        self._also_words = also_words
        self.forms = frozenset(senses)
        self._by_first_word: dict[str, list[str]] = {}
        for form in sorted(senses, key=len, reverse=True):
            self._by_first_word.setdefault(_first_word(form, 0), []).append(form)

    def may_open(self, token: str) -> bool:
        """Whether an abbreviation can start where this token does."""
        return (token if token.isalnum() else _first_word(token, 0)) in self._by_first_word

    def find(self, text: str, starts: Iterable[int] | None = None) -> list[tuple[Span, str]]:
        """The span and long form of every abbreviation in a note that has one, in order and without overlaps.

        `starts` are the only places to look at, for a caller that knows which tokens `may_open` one.
        """
        found, end = [], 0
        for start in (word.start() for word in _WORD.finditer(text)) if starts is None else starts:
            for form in self._by_first_word.get(_first_word(text, start), ()) if start >= end else ():
                after = start + len(form)
                if text.startswith(form, start) and not text[after : after + 1].isalnum():
                    end = after
                    if long := self.expand(form, text, start):
                        found.append(((start, end), long))
                    break
        return found

    def expand(self, short: str, text: str, position: int) -> str | None:
        """The long form of the abbreviation at a position, or None if the context supports no clinical sense."""
        senses = self._senses.get(short)
        end = position + len(short)
        if not senses or _CODE_AFTER.match(text, end):
            return None
        if short in self._also_words and _in_capitals(text, position, end):
            return None
        default = next((sense for sense in senses if not any(sense[1:])), None)
        if default is None or len(senses) > 1:
            left = _WORD.findall(_PARAGRAPH.split(text[max(position - _REACH, 0) : position])[-1].lower())[::-1]
            right = _WORD.findall(_PARAGRAPH.split(text[end : end + _REACH])[0].lower())
            touching = (text[max(position - 2, 0) : position].strip(" -"), text[end : end + 2].strip(" -"))
            previous = left[0] if left and touching[0][-1:].isalnum() else touching[0][-1:] or "^"
            following = right[0] if right and touching[1][:1].isalnum() else touching[1][:1] or "$"
            support, best = max(
                (_support(sense, previous, following, left, right), -number) for number, sense in enumerate(senses)
            )
            default = senses[-best] if support else default
        return None if default is None or default.long == _NO_FINDING else default.long


def _first_word(text: str, start: int) -> str:
    word = _WORD.match(text, start)
    return word[0] if word else ""


def _support(sense: Sense, previous: str, following: str, left: list[str], right: list[str]) -> float:
    """Nearer context words count for more, and a matching neighbour for most."""
    previous, following = ("0" if word[0].isdigit() else word for word in (previous, following))
    support = 2.0 * ((previous in sense.before) + (following in sense.after))
    for words in (left, right):
        if sense.stems or not sense.near.isdisjoint(words):
            support += sum(
                1 / distance
                for distance, word in enumerate(words, 2)
                if word in sense.near or word.startswith(sense.stems)
            )
    return support


def _in_capitals(text: str, start: int, end: int) -> bool:
    """Whether a word stands in prose that is written in capitals, where "AS" and "ALL" are plain words."""
    around = text[max(start - 30, 0) : start].rpartition("\n")[2] + " " + text[end : end + 30].partition("\n")[0]
    return around.isupper() and any(len(word) > 4 for word in _WORD.findall(around))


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
            sense = _sense(long, [word for entry in context.split() for word in topics.get(entry, [entry])])
            for form in names.split():
                senses.setdefault(form, []).append(sense)
    return AbbreviationTable(senses, frozenset(also_words))


def _sense(long: str, context: list[str]) -> Sense:
    return Sense(
        long,
        before=frozenset(word[:-1] for word in context if word.endswith("_")),
        after=frozenset(word[1:] for word in context if word.startswith("_")),
        near=frozenset(word for word in context if word.isalnum()),
        stems=tuple(word[:-1] for word in context if word.endswith("*")),
    )
