"""Pairing of mentions, and the counts behind every precision, recall and F1."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from ontolink.eval.metrics.pairs import Pair, concept_of, not_absent
from ontolink.records import MAX_NOTE_CHARS, Mention, Span

Agree = Callable[[Sequence[Span], Sequence[Span]], bool]
Key = Callable[[Mention], Hashable]

_BLOCK = 256

MEASURES = ("note", "mention", "exact", "normalization", "overlapping", "exact_segments")
"""The rows of `tally`. The last three are BioCreative's."""


def overlap(first: Sequence[Span], second: Sequence[Span]) -> bool:
    return any(start < other_end and other_start < end for start, end in first for other_start, other_end in second)


def touch(first: Sequence[Span], second: Sequence[Span]) -> bool:
    return overlap([(start - 1, end + 1) for start, end in first], second)


def identical(first: Sequence[Span], second: Sequence[Span]) -> bool:
    return bool(first) and sorted(first) == sorted(second)


def anywhere(first: Sequence[Span], second: Sequence[Span]) -> bool:
    return True


class Places:
    """Some mentions, by where they are in their note."""

    def __init__(self, mentions: Sequence[Mention]) -> None:
        self._mentions = mentions
        self._blocks = defaultdict(set)
        for place, mention in enumerate(mentions):
            for block in _blocks(mention.spans):
                self._blocks[block].add(place)

    def overlapping(self, spans: Sequence[Span]) -> list[int]:
        """The positions of those that overlap these spans, in order."""
        near = {place for block in _blocks(spans) for place in self._blocks.get(block, ())}
        return sorted(place for place in near if overlap(self._mentions[place].spans, spans))


def _blocks(spans: Sequence[Span]) -> list[int]:
    return [block for start, end in spans for block in range(start // _BLOCK, min(end, MAX_NOTE_CHARS) // _BLOCK + 1)]


def by_concept(mentions: Sequence[Mention], key: Key = concept_of) -> defaultdict[Hashable, list[int]]:
    """The positions of each concept's mentions."""
    places = defaultdict(list)
    for place, mention in enumerate(mentions):
        places[key(mention)].append(place)
    return places


def match(gold: Sequence[Mention], predicted: Sequence[Mention], agree: Agree, key: Key = concept_of) -> dict[int, int]:
    """Each prediction's position, mapped to the first free gold mention of its concept whose spans agree."""
    free, paired = by_concept(gold, key), {}
    for position, mention in enumerate(predicted):
        for place in free[key(mention)]:
            if agree(gold[place].spans, mention.spans):
                free[key(mention)].remove(place)
                paired[position] = place
                break
    return paired


def hits(pair: Pair) -> dict[int, int]:
    """The right predictions: by overlap, or by concept alone where the gold labels the note as a whole."""
    return match(pair.gold, pair.predicted, lambda gold, predicted: not gold or overlap(gold, predicted), pair.finding)


def tally(pair: Pair) -> list[tuple[int, int, int]]:
    """Hits, predictions and gold mentions of one note, for each of `MEASURES`."""
    wanted, given = (set(map(pair.finding, side)) for side in (pair.gold, pair.predicted))
    rows = [(len(wanted & given), len(given), len(wanted))]
    for agree in (overlap, identical):
        rows.append((len(match(pair.gold, pair.predicted, agree, pair.finding)), len(pair.predicted), len(pair.gold)))
    # BioCreative scores abnormal findings only, and a right ID on a wrong span is a miss but no false positive.
    gold, predicted = not_absent(pair.gold), not_absent(pair.predicted)
    found = [len(match(gold, predicted, agree)) for agree in (anywhere, touch, identical)]
    wrong_ids = len(predicted) - found[0]
    return rows + [(right, right + wrong_ids, len(gold)) for right in found]


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Counts divided by counts, with 0 for none of none."""
    return part / np.maximum(whole, 1)


def f1(totals: np.ndarray) -> np.ndarray:
    """F1 from hits, predictions and gold mentions on the last axis."""
    return ratio(2 * totals[..., 0], totals[..., 1] + totals[..., 2])
