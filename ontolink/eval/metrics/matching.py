"""Pairing of mentions, and the counts behind every precision, recall and F1."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np

from ontolink.eval.metrics.pairs import Pair, not_absent
from ontolink.records import Mention, Span

Agree = Callable[[Sequence[Span], Sequence[Span]], bool]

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


def match(gold: Sequence[Mention], predicted: Sequence[Mention], agree: Agree) -> dict[int, int]:
    """Each prediction's position, mapped to the first free gold mention of its concept whose spans agree."""
    free = defaultdict(list)
    for place, mention in enumerate(gold):
        free[mention.concept_id].append(place)
    paired = {}
    for position, mention in enumerate(predicted):
        for place in free[mention.concept_id]:
            if agree(gold[place].spans, mention.spans):
                free[mention.concept_id].remove(place)
                paired[position] = place
                break
    return paired


def hits(pair: Pair) -> dict[int, int]:
    """The right predictions: by overlap, or by concept alone where the gold labels the note as a whole."""
    return match(pair.gold, pair.predicted, lambda gold, predicted: not gold or overlap(gold, predicted))


def tally(pair: Pair) -> list[tuple[int, int, int]]:
    """Hits, predictions and gold mentions of one note, for each of `MEASURES`."""
    wanted, given = ({mention.concept_id for mention in side} for side in (pair.gold, pair.predicted))
    rows = [(len(wanted & given), len(given), len(wanted))]
    for agree in (overlap, identical):
        rows.append((len(match(pair.gold, pair.predicted, agree)), len(pair.predicted), len(pair.gold)))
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
