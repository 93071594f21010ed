"""Labelled notes as rows for the scorer's networks to learn from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ontolink.arrays import Ragged, take
from ontolink.linker.context import assess
from ontolink.records import Note
from ontolink.scoring.batch import masks_of
from ontolink.scoring.candidates import Candidates, joined
from ontolink.scoring.cascade import Cascade
from ontolink.scoring.features import COLUMN
from ontolink.text.alignment import members_of, notes_of, spans_of
from ontolink.text.tokens import Tokens

_NEAR, _SURELY = 0.72, 0.85
_FAR_SHARE = 0.04
"""Of the spans that are no mention and have no name as near as `_NEAR`, this share stands for them all."""

_AS_GOOD, _WORSE = 0.04, 0.12
UNSURE = -1
_MOST_GIVEN = 1500
"""Labelled spans of one sample whose candidates are learned from. Each takes a thorough search."""


_PASSED_OVER = 0.5
"""What an unlabelled name counts for, in notes whose labels often pass over true findings."""


@dataclass
class Sample:
    """Some notes, seen through one index.

    Attributes:
        shapes, span_weight: For each span that was kept, its features and how many it stands for.
        pairs, pair_span: Their candidates, and the row of `shapes` for each.
        right: Whether a pair's concept is labelled at its span: 1, 0 or UNSURE.
        best: The same, but only the spans that fit the label best are right.
        trust: How far a pair's label can be relied on, from 0 to 1.
        given, given_right: The candidates of the labelled spans themselves.
        fold: A number for each note.
        real: Whether these are whole notes with complete labels. Scores are calibrated on those.
    """

    cascade: Cascade
    tokens: Tokens
    shapes: np.ndarray
    span_weight: np.ndarray
    pairs: Candidates
    pair_span: np.ndarray
    right: np.ndarray
    best: np.ndarray
    trust: np.ndarray
    given: Candidates
    given_right: np.ndarray
    fold: np.ndarray
    weight: float = 1.0
    real: bool = True

    def notes_of(self, pairs: Candidates) -> np.ndarray:
        return notes_of(self.tokens, pairs.members)


def collect(
    cascade: Cascade, notes: Sequence[Note], fold: np.ndarray, count_absent: bool, complete: bool = True
) -> Sample:
    """The labels must be concepts of the index.

    With `count_absent`, they cover absent findings as fully as others. Unless they are `complete`, they often pass
    over a true finding.
    """
    index, tokens = cascade.index, cascade.tokenizer([note.text for note in notes])
    labels = [(at, mention) for at, note in enumerate(notes) for mention in note.mentions]
    marked = members_of(tokens, [(at, mention.spans) for at, mention in labels])
    concepts = np.array([index.numbers[mention.concept_id or ""] for _, mention in labels], int)
    places: dict[tuple[int, int], list[set[int]]] = defaultdict(list)
    tolerated: set[int] = set()
    for (at, mention), concept, words in zip(labels, concepts.tolist(), _sets(marked), strict=True):
        places[at, concept] += [] if mention.optional else [words]
        tolerated |= {(at << 32) + index.numbers[other] for other in mention.also_ok if other in index.numbers}
    labelled = np.array([(at << 32) + concept for at, concept in places], np.int64)

    draw = np.random.default_rng(0)
    blocks, shapes, weights, pair_spans, count = [], [], [], [], 0
    for spans, shape in cascade.proposals(tokens):
        pairs = cascade.candidates(tokens, spans, shape)
        wanted = np.isin(_keys(cascade, tokens, pairs), labelled)
        near = shape[:, COLUMN["is_name"]] > 0
        near[pairs.span[pairs.features[:, COLUMN["similarity"]] > _NEAR - 0.15 * wanted]] = True
        kept = near | (draw.random(len(near)) < _FAR_SHARE)
        blocks.append(pairs.chosen(np.flatnonzero(kept[pairs.span])))
        pair_spans.append((np.cumsum(kept) - 1 + count)[blocks[-1].span])
        count += kept.sum()
        shapes.append(shape[kept])
        weights.append(np.where(near[kept], 1, 1 / _FAR_SHARE))
    pairs = joined(blocks)
    keys = _keys(cascade, tokens, pairs)
    right, best = _labels(keys, labelled, pairs, places, masks_of(index, tokens, pairs).first)
    also = np.isin(keys, list(tolerated)) & (right == 0) & (pairs.features[:, COLUMN["similarity"]] > _SURELY)
    right[also] = best[also] = UNSURE

    trust = np.ones(len(right)) if count_absent else 1.0 * _not_absent(notes, tokens, pairs)
    if not complete:
        covered = np.isin(pairs.members.items, marked.items)
        outside = np.add.reduceat(covered, pairs.members.offsets[:-1]) == 0
        trust[outside & (pairs.features[:, COLUMN["in_order"]] > 0)] *= _PASSED_OVER

    counted = np.flatnonzero([(count_absent or m.status != "absent") and not m.optional for _, m in labels])
    worded = counted[np.diff(marked.offsets)[counted] > 0]
    worded = worded[:: len(worded) // _MOST_GIVEN + 1]
    given = cascade.given_candidates(tokens, cascade.given_spans(tokens, take(marked, worded)))
    given_right = index.tables.name_concept[given.name] == concepts[worded][given.span]
    shape_parts = np.concatenate(shapes), np.concatenate(weights)
    return Sample(
        cascade, tokens, *shape_parts, pairs, np.concatenate(pair_spans), right, best, trust, given, given_right, fold
    )


def _keys(cascade: Cascade, tokens: Tokens, pairs: Candidates) -> np.ndarray:
    notes = notes_of(tokens, pairs.members)
    return (notes.astype(np.int64) << 32) + cascade.index.tables.name_concept[pairs.name]


def _sets(lists: Ragged) -> list[set[int]]:
    items, offsets = lists.items.tolist(), lists.offsets.tolist()
    return [set(items[a:b]) for a, b in pairwise(offsets)]


def _labels(
    keys: np.ndarray,
    labelled: np.ndarray,
    pairs: Candidates,
    places: dict[tuple[int, int], list[set[int]]],
    first: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """A concept that is labelled elsewhere in the note may just not have been labelled again, so it is unsure.

    A label does not count for a span that only has a word of an earlier sentence in it.
    """
    right, best = np.zeros((2, len(keys)), np.int8)
    rows = np.flatnonzero(np.isin(keys, labelled))
    fits = defaultdict(list)
    for row, words in zip(rows.tolist(), _sets(take(pairs.members, rows)), strict=True):
        key, similarity = divmod(int(keys[row]), 1 << 32), pairs.features[row, COLUMN["similarity"]]
        shares = [
            len(words & place) / len(words | place) * (max(place) >= first[row]) if place else 1e-6
            for place in places[key]
        ]
        if max(shares, default=0):
            right[row] = 1
            fits[key, int(np.argmax(shares))].append((row, similarity + 0.3 * max(shares)))
        else:
            right[row] = best[row] = UNSURE if similarity > _SURELY else 0
    for rivals in fits.values():
        top = max(fit for _, fit in rivals)
        for row, fit in rivals:
            best[row] = 1 if fit >= top - _AS_GOOD else UNSURE if fit >= top - _WORSE else 0
    return right, best


def _not_absent(notes: Sequence[Note], tokens: Tokens, pairs: Candidates) -> np.ndarray:
    _, firsts, which = np.unique(pairs.span, return_index=True, return_inverse=True)
    members = take(pairs.members, firsts)
    spans = spans_of(tokens, members)
    bounds = np.searchsorted(notes_of(tokens, members), np.arange(len(notes) + 1))
    contexts = [c for at, note in enumerate(notes) for c in assess(note.text, spans[bounds[at] : bounds[at + 1]])]
    return np.array([context.status != "absent" for context in contexts], bool)[which]
