"""Labelled notes as rows for the scorer's networks to learn from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ontolink.arrays import Ragged, take
from ontolink.linker.context import assess
from ontolink.records import Note
from ontolink.scoring.candidates import Candidates, joined
from ontolink.scoring.cascade import Cascade
from ontolink.scoring.composite import shared_out
from ontolink.scoring.features import COLUMN
from ontolink.text.alignment import members_of, notes_of, spans_of
from ontolink.text.tokens import Tokens

_NEAR = 0.72
_FAR_SHARE = 0.04
"""Of the spans that are no mention and have no name as near as `_NEAR`, this share stands for them all."""

_AS_GOOD, _WORSE = 0.04, 0.12
UNSURE = -1


@dataclass
class Sample:
    """Some notes, seen through one index.

    Attributes:
        gold: The pairs of a note's position and a concept's that should be found; the latter is negative for a
            concept outside the index.
        shapes, span_weight: For each span that was kept, its shape and how many it stands for.
        pairs, pair_span: Their candidates, and the row of `shapes` for each.
        right: Whether a pair's concept is labelled at its span: 1, 0 or UNSURE.
        best: The same, but only the spans that fit the label best are right.
        reported: False for a pair that would not count as a prediction, being absent where only the present count.
        given, given_right: The candidates of the labelled spans themselves.
        given_count: How many labelled spans there are, with or without candidates.
        real: Whether these are real notes, seen as users will see theirs. Scores are calibrated on those.
    """

    cascade: Cascade
    tokens: Tokens
    gold: set[tuple[int, int]]
    shapes: np.ndarray
    span_weight: np.ndarray
    pairs: Candidates
    pair_span: np.ndarray
    right: np.ndarray
    best: np.ndarray
    reported: np.ndarray
    given: Candidates
    given_right: np.ndarray
    given_count: int
    fold: np.ndarray
    weight: float = 1.0
    real: bool = True

    def notes_of(self, pairs: Candidates) -> np.ndarray:
        return notes_of(self.tokens, pairs.members)


def collect(
    cascade: Cascade, notes: Sequence[Note], fold: np.ndarray, count_absent: bool, weight: float = 1.0
) -> Sample:
    """`fold` has a number for each note. With `count_absent`, the labels cover absent findings as fully as others."""
    index, tokens = cascade.index, cascade.tokenizer([note.text for note in notes])
    strangers: dict[str, int] = {}
    labels = []
    for at, note in enumerate(notes):
        for mention in note.mentions:
            if concept_id := mention.concept_id:
                concept_id = index.ontology.resolve(concept_id) or concept_id
                concept = index.numbers.get(concept_id, strangers.setdefault(concept_id, -1 - len(strangers)))
                labels.append((at, mention.spans, concept, count_absent or mention.status != "absent"))
    marked = members_of(tokens, [label[:2] for label in labels])
    places = defaultdict(list)
    for (at, _, concept, _), words in zip(labels, _sets(marked), strict=True):
        places[at, concept].append(words)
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
    right, best = _labels(_keys(cascade, tokens, pairs), labelled, pairs, places)

    counted = np.flatnonzero([counts and bool(spans) and concept >= 0 for _, spans, concept, counts in labels])
    worded = counted[np.diff(marked.offsets)[counted] > 0]
    given_spans = shared_out(tokens, take(marked, worded), cascade.given_candidates)
    given = cascade.given_candidates(tokens, given_spans)
    concepts = np.array([label[2] for label in labels], int)
    return Sample(
        cascade,
        tokens,
        {(at, concept) for at, _, concept, counts in labels if counts},
        np.concatenate(shapes),
        np.concatenate(weights),
        pairs,
        np.concatenate(pair_spans),
        right,
        best,
        np.ones(len(right), bool) if count_absent else _not_absent(notes, tokens, pairs),
        given,
        index.tables.name_concept[given.name] == concepts[worded][given.span],
        len(counted),
        fold,
        weight,
    )


def _keys(cascade: Cascade, tokens: Tokens, pairs: Candidates) -> np.ndarray:
    notes = notes_of(tokens, pairs.members)
    return (notes.astype(np.int64) << 32) + cascade.index.tables.name_concept[pairs.name]


def _sets(lists: Ragged) -> list[set[int]]:
    items, offsets = lists.items.tolist(), lists.offsets.tolist()
    return [set(items[a:b]) for a, b in pairwise(offsets)]


def _labels(
    keys: np.ndarray, labelled: np.ndarray, pairs: Candidates, places: dict[tuple[int, int], list[set[int]]]
) -> tuple[np.ndarray, ...]:
    """A concept that is labelled elsewhere in the note may just not have been labelled again, so it is unsure."""
    right, best = np.zeros((2, len(keys)), np.int8)
    rows = np.flatnonzero(np.isin(keys, labelled))
    fits = defaultdict(list)
    for row, words in zip(rows.tolist(), _sets(take(pairs.members, rows)), strict=True):
        key, similarity = divmod(int(keys[row]), 1 << 32), pairs.features[row, COLUMN["similarity"]]
        shares = [len(words & place) / len(words | place) if place else 1e-6 for place in places[key]]
        if max(shares):
            right[row] = 1
            fits[key, int(np.argmax(shares))].append((row, similarity + 0.3 * max(shares)))
        else:
            right[row] = best[row] = UNSURE if similarity > 0.85 else 0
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
