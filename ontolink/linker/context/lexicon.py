"""Reads the word lists that the context rules work from."""

import re
from functools import cache
from itertools import product
from typing import NamedTuple

from ontolink.files import DATA

Roles = frozenset[str]
TOKEN = re.compile(r"([^\W_]+|[\[(](?: x |[-+–x_*✓✔ ])?[\])]|\.\.|\S)")
STATUSES = ("absent", "uncertain", "hypothetical")
PEOPLE = frozenset({"family", "other", "family-adjacent", "family-after"})
BEFORE = {f"{kind}-before": kind for kind in (*STATUSES, "normal")}
AFTER = {f"{kind}-after": kind for kind in (*STATUSES, "normal")}
_CUES = frozenset({*BEFORE, *AFTER, *PEOPLE, "box-absent", "answer-absent", "answer-uncertain"})


class Lexicon(NamedTuple):
    """Phrases are keyed by their tokens joined with spaces. `openings` holds every proper prefix of a phrase.

    Every cue holds one of the `triggers`, so a sentence with none of them needs no closer look.
    """

    roles: dict[str, Roles]
    openings: frozenset[str]
    triggers: frozenset[str]
    neutral: frozenset[str]
    abnormal: frozenset[str]
    disorder_endings: tuple[str, ...]


def read_sections(name: str) -> list[tuple[str, list[str]]]:
    """The `[title]` sections of a file under the data folder, each with its lines."""
    sections: list[tuple[str, list[str]]] = []
    for line in (DATA / name).read_text(encoding="utf-8").splitlines():
        if re.fullmatch(r"\[[a-z][a-z -]+\]", line):
            sections.append((line[1:-1], []))
        elif line and not line.startswith("#"):
            sections[-1][1].append(line)
    return sections


def read_words(name: str) -> dict[str, list[str]]:
    """The plain word lists of a file, by title."""
    return {title: ", ".join(lines).split(", ") for title, lines in read_sections(name)}


def read_phrases(name: str) -> dict[str, Roles]:
    """Every phrase of a file, with the words of the titles that it stands under."""
    phrases: dict[str, Roles] = {}
    for title, lines in read_sections(name):
        roles = frozenset(title.split())
        for pattern in ", ".join(lines).split(", "):
            for words in product(*map(_choices, pattern.split())):
                phrase = "".join(words)[1:]
                phrases[phrase] = phrases[phrase] | roles if phrase in phrases else roles
    return phrases


@cache
def _choices(slot: str) -> list[str]:
    """`a/b` is either word, `?a` is optional, and `|` stands for a slash."""
    if slot[0] == "?" and len(slot) > 1:
        return ["", *_choices(slot[1:])]
    return [" " + " ".join(TOKEN.findall(word.replace("|", "/"))) for word in slot.split("/")]


@cache
def load_lexicon() -> Lexicon:
    """The English lexicon, read on first use."""
    roles = read_phrases("english/cues.txt")
    parts = read_words("english/parts.txt")
    openings: set[str] = set()
    for phrase in roles:
        while (phrase := phrase.rpartition(" ")[0]) and phrase not in openings:
            openings.add(phrase)
    return Lexicon(
        roles,
        frozenset(openings),
        _triggers(roles),
        frozenset(parts["neutral"] + [word + "s" for word in parts["neutral"]]),
        frozenset(parts["abnormal"]),
        tuple(parts["disorder-endings"]),
    )


def _triggers(roles: dict[str, Roles]) -> frozenset[str]:
    """One token of every cue: the longest that has no role of its own, which is likely to be the rarest."""
    triggers = {":", "=", "¦"}
    cues = [phrase for phrase, its in roles.items() if not _CUES.isdisjoint(its) and phrase not in ("-", "/")]
    for phrase in sorted(cues, key=len):
        tokens = TOKEN.findall(phrase)
        if triggers.isdisjoint(tokens):
            triggers.add(max(tokens, key=lambda token: (token not in roles, len(token))))
    return frozenset(triggers)
