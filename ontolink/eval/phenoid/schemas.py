"""Two ways to force overlapping and discontinuous mentions into BIO tags, which allow neither."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from ontolink.records import Mention, Span


class Piece(NamedTuple):
    """A stretch that the tagger should mark, and what the classifier should say of it. None is "not a finding"."""

    span: Span
    concept_id: str | None


def noisy_bio(text: str, mentions: Sequence[Mention]) -> list[Piece]:
    """Cut the mentions wherever one starts or ends, and tag every piece.

    A mention's concept goes to one of its pieces: the least shared, and of those the last, which is usually its head.
    """
    owners = _owners(mentions)
    pieces = _stretches(text, owners)
    concepts: dict[Span, str | None] = {}
    for number, mention in enumerate(mentions):
        if free := [span for span in pieces if number in owners[span[0]] and span not in concepts]:
            concepts[min(free, key=lambda span: (len(owners[span[0]]), -span[0]))] = mention.concept_id
    return [Piece(span, concepts.get(span)) for span in pieces]


def recast_bio(text: str, mentions: Sequence[Mention]) -> list[Piece]:
    """Shrink each mention to the longest stretch of it that no other has taken, and leave the rest untagged.

    Continuous mentions go first, and shorter ones before longer.
    """
    taken: set[int] = set()
    pieces = []
    for mention in sorted(mentions, key=lambda m: (len(m.spans), sum(end - start for start, end in m.spans))):
        if free := _stretches(text, {at: owner for at, owner in _owners([mention]).items() if at not in taken}):
            span = max(free, key=lambda span: (span[1] - span[0], span[0]))
            taken.update(range(*span))
            pieces.append(Piece(span, mention.concept_id))
    return sorted(pieces)


SCHEMAS: dict[str, Callable[[str, Sequence[Mention]], list[Piece]]] = {"noisy": noisy_bio, "recast": recast_bio}


def _owners(mentions: Sequence[Mention]) -> dict[int, list[int]]:
    """The mentions that cover each character."""
    owners: dict[int, list[int]] = {}
    for number, mention in enumerate(mentions):
        for span in mention.spans:
            for at in range(*span):
                owners.setdefault(at, []).append(number)
    return owners


def _stretches(text: str, owners: dict[int, list[int]]) -> list[Span]:
    """Runs of adjacent characters with the same owners, trimmed to their words."""
    spans = []
    for _, run in groupby(enumerate(sorted(owners)), key=lambda item: (item[1] - item[0], owners[item[1]])):
        places = [at for _, at in run]
        if words := list(re.compile(r"\w+").finditer(text, places[0], places[-1] + 1)):
            spans.append((words[0].start(), words[-1].end()))
    return spans
