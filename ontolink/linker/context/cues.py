"""Reads the word lists that the context rules work from."""

import re
from functools import cache
from typing import NamedTuple

from ontolink.language.word_lists import Roles, read_phrases, read_words

SIGNS = re.compile(r"[:=¦?–☐□❏○.(\[/](?:(?<![.(\[/])|(?<=[(\[])(?:[- ]?[\])]|n/?a?\)|unknown)|(?<=\.)\.|(?<=/)[-5])")
"""Cues and form-style answers that are made of signs."""

STATUSES = ("absent", "uncertain", "hypothetical")
PEOPLE = frozenset({"family", "other", "family-adjacent", "family-after"})
BEFORE = {f"{kind}-before": kind for kind in (*STATUSES, "normal")}
AFTER = {f"{kind}-after": kind for kind in (*STATUSES, "normal")}
_CUES = frozenset({*BEFORE, *AFTER, *PEOPLE, "bare-answer"})


class Cues(NamedTuple):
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


@cache
def load_cues() -> Cues:
    """The English lexicon, read on first use."""
    roles = read_phrases("english/cues.txt")
    parts = read_words("english/parts.txt")
    openings: set[str] = set()
    for phrase in roles:
        while (phrase := phrase.rpartition(" ")[0]) and phrase not in openings:
            openings.add(phrase)
    return Cues(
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
