"""Reads the word lists that the context rules work from."""

import re
from functools import cache
from itertools import product
from typing import NamedTuple

from ontolink.files import DATA

Roles = frozenset[str]
TOKEN = re.compile(r"(\w+|[\[(](?: x |[-+–x*✓✔ ])?[\])]|\.\.|\S)")
SIGNS = re.compile(r"[:=¦?–☐□❏○.(\[/](?:(?<![.(\[/])|(?<=[(\[])(?:[- ]?[\])]|n/?a?\)|unknown)|(?<=\.)\.|(?<=/)[-5])")
"""Cues and form-style answers that are made of signs."""

STATUSES = ("absent", "uncertain", "hypothetical")
PEOPLE = frozenset({"family", "other", "family-adjacent", "family-after"})
BEFORE = {f"{kind}-before": kind for kind in (*STATUSES, "normal")}
AFTER = {f"{kind}-after": kind for kind in (*STATUSES, "normal")}
_CUES = frozenset({*BEFORE, *AFTER, *PEOPLE, "bare-answer"})
_ONLY_WORDS = bytes(code if code < 128 and chr(code).isalnum() else 32 for code in range(256))


class Lexicon(NamedTuple):
    """Phrases are keyed by their tokens joined with spaces. `openings` holds every proper prefix of a phrase,
    and `first_pairs` the first two tokens.

    Every cue holds a key of `triggers` and one of its values, so a sentence without such a pair needs no closer look.
    """

    roles: dict[str, Roles]
    openings: frozenset[str]
    first_pairs: frozenset[tuple[str, ...]]
    triggers: dict[bytes, set[bytes]]
    relatives: frozenset[str]
    neutral: frozenset[str]
    abnormal: frozenset[str]
    disorder_endings: tuple[str, ...]


def ascii_words(text: str) -> bytes:
    """The text with a space for all but ASCII letters and digits: quick to split, and with the same offsets."""
    return text.encode("ascii", "replace").translate(_ONLY_WORDS)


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
        frozenset(tuple(phrase.split()) for phrase in (*roles, *openings) if phrase.count(" ") == 1),
        _triggers(roles),
        frozenset(word for word, its in roles.items() if "family" in its and not its.isdisjoint(("male", "female"))),
        frozenset(parts["neutral"] + [word + "s" for word in parts["neutral"]]),
        frozenset(parts["abnormal"]),
        tuple(parts["disorder-endings"]),
    )


def _triggers(roles: dict[str, Roles]) -> dict[bytes, set[bytes]]:
    """Every one-word cue twice, and the two longest words of the other cues. Cues of signs are left to `SIGNS`."""
    cues = [phrase for phrase, its in roles.items() if not _CUES.isdisjoint(its)]
    alone = {cue for cue in cues if cue.isalpha()}
    triggers = {word.encode(): {word.encode()} for word in alone}
    for tokens in filter(alone.isdisjoint, map(str.split, cues)):
        if words := sorted(filter(str.isalpha, tokens), key=len)[-2:]:
            triggers.setdefault(words[-1].encode(), set()).add(words[0].encode())
    return triggers
