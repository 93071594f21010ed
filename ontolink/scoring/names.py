"""Rules for spans that are a whole name of the ontology: a label or an exact synonym."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ontolink.arrays import take
from ontolink.indexer.index import Index
from ontolink.indexer.names import Kind
from ontolink.records import Note, text_at
from ontolink.scoring.candidates import Candidates
from ontolink.scoring.features import COLUMN
from ontolink.text.alignment import notes_of, spans_of
from ontolink.text.tokens import DENIAL, LINE, Tokens

_MOST = 0.95


class WholeNames(NamedTuple):
    """Which candidates are a whole name.

    Attributes:
        spelled: Unbroken, and in its order or else inverted and standing alone, as in "macrocephaly, progressive".
        stated: Spelled with no word repaired, and long or free enough to be no accident. Or else completed by
            the organ in a report's title.
        completed: Any name, with a word of a heading that stands on a line above it.
    """

    spelled: np.ndarray
    stated: np.ndarray
    completed: np.ndarray


def own_names(index: Index, found: Candidates) -> np.ndarray:
    """Whether each candidate's words are, in their order, a label or an exact synonym."""
    return (found.features[:, COLUMN["in_order"]] > 0) & (index.tables.name_kind[found.name] <= Kind.EXACT)


def whole_names(index: Index, tokens: Tokens, found: Candidates) -> WholeNames:
    def has(feature: str) -> np.ndarray:
        return found.features[:, COLUMN[feature]] > 0

    whole = has("exact") & (index.tables.name_kind[found.name] <= Kind.EXACT) & found.unbroken() & ~has("recalled")
    in_order = whole & has("in_order")
    for row in np.flatnonzero(in_order & has("inner_comma")):  # "did not fast, hypoglycemia" is no name
        in_order[row] = "," in index.names[found.name[row]]
    alone = ~has("left_touching") & has("right_pause")
    inverted = whole & ~has("in_order") & alone & ~has("inner_conjunction") & ~has("headed")
    size = np.diff(found.members.offsets)
    stated = in_order & ~has("repaired") & ~has("inner_clause") & ((size > 2) | (alone & (size > 1)))
    stated |= has("exact") & has("from_topic") & has("from_title")
    offsets, items = found.members
    lines = np.cumsum(tokens.gap & LINE)
    below = lines[items[offsets[:-1]]] < lines[items[offsets[1:] - 1]]
    return WholeNames(in_order | inverted, stated, has("exact") & has("headed") & ~has("recalled") & below)


def false_denials(tokens: Tokens, found: Candidates) -> np.ndarray:
    """Which candidates take a denial from another word, as "no appetite" would in "no change in appetite"."""
    offsets, items = found.members
    joints = [COLUMN[f"{where}_{joint}"] for where in ("inner", "across") for joint in ("preposition", "with")]
    is_name = (found.features[:, COLUMN["in_order"]] > 0) & found.unbroken()
    return (tokens.mark[items[offsets[:-1]]] & DENIAL > 0) & found.features[:, joints].any(axis=1) & ~is_name


def settle_shared_names(
    index: Index, notes: Sequence[Note], tokens: Tokens, found: Candidates, score: np.ndarray, own_name: np.ndarray
) -> np.ndarray:
    """The scores, where one of the concepts whose `own_name` a span is has most of what they all had.

    It is the one whose name is written as in the note, if need be to the case of its letters. Then comes the one
    whose label it is, and then the likeliest.
    """
    rows = np.flatnonzero(own_name)
    rows = rows[np.bincount(found.span[rows])[found.span[rows]] > 1]
    if not len(rows):
        return score
    score, members = score.copy(), take(found.members, rows)
    ranks = []
    for row, note, spans in zip(rows, notes_of(tokens, members), spans_of(tokens, members), strict=True):
        text, name = text_at(notes[note].text, spans), index.names[found.name[row]]
        is_label = index.tables.name_kind[found.name[row]] == Kind.LABEL
        ranks.append((_letters(text) == _letters(name), text[1:] == name[1:], is_label, score[row]))
    for own in np.split(np.arange(len(rows)), np.flatnonzero(np.diff(found.span[rows])) + 1):
        best, shares = rows[max(own, key=ranks.__getitem__)], score[rows[own]]
        total = max(min(shares.sum(), _MOST), shares.max())
        score[rows[own]] = np.minimum(shares, total / 4)
        score[best] = total
    return score


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.casefold()))
