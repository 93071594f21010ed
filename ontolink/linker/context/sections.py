"""Finds the sections whose heading speaks for the findings below it, such as "Family history"."""

import re
from bisect import bisect_right
from functools import cache
from typing import NamedTuple

from ontolink.language.sentences import Layout
from ontolink.language.word_lists import TOKEN, Roles, read_phrases, read_sections
from ontolink.linker.context.cues import STATUSES, load_cues
from ontolink.records import Span

_MARKUP = r"(?:[#*=\[ ]|\d{1,2}[.)] )*"
_LABEL = re.compile(_MARKUP + r"([^\W\d_][^\n:.,;*_=#\]]{0,45}?)[*_=#\] ]*(?:(:|–)[*_ ]*|(?=\n)|\.(?= *\n))")
_FIRST_WORD = re.compile(_MARKUP + r"([a-z]+)")
_BLANK_LINE = re.compile(r"\n *\n")
_BULLET = re.compile(r"[-–*•]|\d{1,2}[.)]")


class Section(NamedTuple):
    """`kind` is "family" or a status."""

    start: int
    end: int
    kind: str
    heading: Span


@cache
def _titles() -> dict[str, Roles]:
    return read_phrases("english/headings.txt")


@cache
def section_names() -> tuple[str, ...]:
    """The name of every kind of section."""
    return tuple(title.split()[0].replace("-", " ") for title, _ in read_sections("english/headings.txt"))


def section_name(heading: str) -> str | None:
    """The name of the section under a heading as someone typed it, such as "FHx:". None if it is not known."""
    phrase = _phrase(heading.lower().strip(" :#*"))
    roles = _titles().get(phrase, frozenset())
    return next((name for name in section_names() if name.replace(" ", "-") in roles or _phrase(name) == phrase), None)


def labels(layout: Layout) -> list[tuple[Span, str | None]]:
    """Each heading of a note, with the name of the section that goes on after it."""
    found: list[tuple[Span, str | None]] = []
    for start in layout.starts[:-1]:
        label = _LABEL.match(layout.folded, start, start + 80)
        if label and ((name := section_name(label[1])) or label[2] == ":"):
            found.append((label.span(1), name or (found[-1][1] if found else None)))
    return found


@cache
def _headings() -> tuple[dict[str, Roles], frozenset[str]]:
    kinds = {"family", *STATUSES}
    headings = {phrase: roles & kinds or frozenset({"plain"}) for phrase, roles in _titles().items()}
    return headings, frozenset(phrase.split()[0] for phrase, kinds in headings.items() if "plain" not in kinds)


class Sections:
    """The sections of one note."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._found: list[Section] = []
        headings, first_words = _headings()
        folded = layout.folded
        for number, start in enumerate(layout.starts[:-1]):
            word = _FIRST_WORD.match(folded, start, start + 40)
            if not word or word[1] not in first_words or (self._found and start < self._found[-1].end):
                continue
            label = _LABEL.match(folded, start, start + 80)
            kinds = headings.get(_phrase(label[1]), ()) if label else ()
            if label and kinds and "plain" not in kinds and (label[2] or "family" in kinds or " " in label[1]):
                (kind,) = kinds
                self._found.append(Section(label.end(), self._end(number, label.end(), kind), kind, label.span(1)))
        self._starts = [section.start for section in self._found]

    def at(self, position: int) -> Section | None:
        """The section that holds a position."""
        index = bisect_right(self._starts, position)
        return self._found[index - 1] if index and position < self._found[index - 1].end else None

    def _end(self, number: int, body: int, kind: str) -> int:
        """A section ends at a blank line or the next heading. A list of negatives and the like ends sooner."""
        folded, starts = self._layout.folded, self._layout.starts
        inline = bool(folded[body : starts[number + 1]].strip())
        for following in range(number + 1, len(starts) - 1):
            start, first = starts[following], following == number + 1 and not inline
            previous = folded[max(starts[following - 1], start - 80) : start]
            ending = previous[len(previous.rstrip()) :]
            if (not first and _BLANK_LINE.search(ending)) or self._is_heading(start, starts[following + 1], kind):
                return start
            if kind != "family" and not first and not _BULLET.match(folded, start):
                listed = previous.rstrip().endswith(";") or ("\n" in ending and not inline and "." not in previous)
                if not listed:
                    return start
        return len(folded)

    def _is_heading(self, start: int, end: int, kind: str) -> bool:
        folded = self._layout.folded
        label = _LABEL.match(folded, start, start + 80)
        if not label:
            return False
        if _phrase(label[1]) in _headings()[0]:
            return True
        if not label[2] or label[2] == "–":
            return folded[start] == "#"
        if kind != "family":
            return True
        # "Mother: deaf", "Deafness: uncle" and "Deafness: no" are entries of a family history.
        roles = load_cues().roles
        answer = TOKEN.findall(folded, label.end(), min(end, label.end() + 40))
        if len(answer) <= 2 and answer and any(role.startswith("answer") for role in roles.get(answer[0], ())):
            return answer[0] == "normal" or (len(answer) == 2 and answer[1].isalpha())
        words = TOKEN.findall(label[1]) + answer[:3]
        return not any(role.startswith("family") for word in words for role in roles.get(word, ()))


def _phrase(label: str) -> str:
    return " ".join(TOKEN.findall(label))
