"""The table of common clinical abbreviations, and the choice among the senses of an ambiguous one."""

import re
from functools import cache
from typing import NamedTuple

from ontolink.linker.context.lexicon import ascii_words, read_sections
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


class Table:
    """Short forms are case-exact. Some hold a slash or a full stop ("n/v"), so `find` is the way to scan a note."""

    def __init__(self, senses: dict[str, list[Sense]], also_words: frozenset[str]) -> None:
        self._senses = senses
        self._also_words = also_words
        self.forms = frozenset(senses)
        self._by_longest_word: dict[bytes, list[str]] = {}
        for form in senses:
            self._by_longest_word.setdefault(max(ascii_words(form).split(), key=len), []).append(form)

    def find(self, text: str) -> list[tuple[Span, str]]:
        """The span and long form of every abbreviation in a note that has one, in order and without overlaps."""
        spaced = b" " + ascii_words(text) + b" "
        hits = []
        for word in self._by_longest_word.keys() & set(spaced.split()):
            for form in self._by_longest_word[word]:
                needle = b" " + ascii_words(form) + b" "
                start = -1
                while (start := spaced.find(needle, start + 1)) >= 0:
                    hits.append((start, -len(form), form))
        found = []
        end = 0
        for start, _, form in sorted(hits):
            after = start + len(form)
            inside_word = text[start - 1 : start].isalnum() or text[after : after + 1].isalnum()
            if start >= end and text.startswith(form, start) and not inside_word:
                end = after
                if long := self.expand(form, text, start):
                    found.append(((start, end), long))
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
def load_table(ontology_name: str = "") -> Table:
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
    return Table(senses, frozenset(also_words))


def _sense(long: str, context: list[str]) -> Sense:
    return Sense(
        long,
        before=frozenset(word[:-1] for word in context if word.endswith("_")),
        after=frozenset(word[1:] for word in context if word.startswith("_")),
        near=frozenset(word for word in context if word.isalnum()),
        stems=tuple(word[:-1] for word in context if word.endswith("*")),
    )
