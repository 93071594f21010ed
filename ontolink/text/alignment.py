"""Spans that someone else marked, as lists of token positions."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ontolink.arrays import Ragged, ragged
from ontolink.records import Span
from ontolink.text.tokens import STOP, Tokens

MOST_WORDS = 64
"""Words of one given span that count."""


def members_of(tokens: Tokens, marked: Sequence[tuple[int, Sequence[Span]]]) -> Ragged:
    """For each pair of a note's position and spans in it, the tokens that the spans touch. There may be none."""
    base = tokens.note.astype(np.int64) << 32
    pieces = np.array([((note << 32) + a, (note << 32) + b) for note, spans in marked for a, b in spans], np.int64)
    pieces = pieces.reshape(-1, 2)
    firsts = np.searchsorted(base + tokens.end, pieces[:, 0], side="right")
    lasts = np.minimum(np.searchsorted(base + tokens.start, pieces[:, 1]), firsts + MOST_WORDS)
    ranges = map(range, firsts.tolist(), np.where(pieces[:, 0] < pieces[:, 1], lasts, 0).tolist())
    return ragged([sorted({at for _ in spans for at in next(ranges)})[:MOST_WORDS] for _, spans in marked])


def notes_of(tokens: Tokens, members: Ragged) -> np.ndarray:
    """The position of the note that each list, which must not be empty, lies in."""
    return tokens.note[members.items[members.offsets[:-1]]]


def extents_of(tokens: Tokens, first: np.ndarray, members: Ragged) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each list's note, and the code points from its word `first` to the end of its last."""
    last = members.items[members.offsets[1:] - 1]
    return tokens.note[last].astype(np.int64), tokens.start[first], tokens.end[last]


def pieces_in(tokens: Tokens, members: Ragged) -> Ragged:
    """The reverse of `members_of`: each list's stretches of neighbouring tokens, as rows of a start and an end."""
    offsets, items = members
    opens = np.ones(len(items), bool)
    opens[1:] = (np.diff(items) != 1) | (tokens.gap[items[1:]] & STOP > 0)
    opens[1:] &= tokens.start[items[1:]] >= tokens.end[items[:-1]]
    opens[offsets[:-1]] = True
    firsts = np.flatnonzero(opens)
    lasts = np.append(firsts[1:], len(items))[: len(firsts)] - 1
    pieces = np.column_stack([tokens.start[items[firsts]], tokens.end[items[lasts]]])
    return Ragged(np.searchsorted(firsts, offsets), pieces.astype(np.int64))


def spans_of(tokens: Tokens, members: Ragged) -> list[tuple[Span, ...]]:
    """The same as tuples."""
    offsets, items = pieces_in(tokens, members)
    pieces = list(zip(*items.T.tolist(), strict=True))
    return [tuple(pieces[a:b]) for a, b in pairwise(offsets.tolist())]
