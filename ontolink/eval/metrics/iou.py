"""Macro character IoU, plain and weighted by the similarity of concepts."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ontolink.eval.metrics.pairs import Pair
from ontolink.records import Mention

Similarity = Callable[[Sequence[tuple[str, str]]], Sequence[float]]
"""The cosine between the embeddings of each pair of concepts."""


class CharacterIoU:
    """Characters pooled by concept. Notes can be reweighted, for the bootstrap.

    In the weighted form a character earns the cosine between its gold and its predicted concept, for each of the two.
    """

    def __init__(self, pairs: Sequence[Pair], similarity: Similarity | None = None) -> None:
        lengths: Counter[tuple[int, str | None, str | None]] = Counter()
        for number, pair in enumerate(pairs):
            for gold, predicted, length in _stretches(pair):
                lengths[number, gold, predicted] += length
        confused = sorted({(gold, other) for _, gold, other in lengths if gold and other and gold != other})
        cosines = dict(zip(confused, similarity(confused), strict=True)) if similarity and confused else {}
        concepts: dict[str, int] = {}
        rows = []
        for (number, gold, predicted), length in lengths.items():
            shared = length if gold == predicted else 0
            earned = shared or length * max(cosines.get((gold or "", predicted or ""), 0.0), 0.0)
            for concept in filter(None, dict.fromkeys((gold, predicted))):
                rows.append((number, concepts.setdefault(concept, len(concepts)), length, shared, earned))
        table = np.array(rows, dtype=float).reshape(-1, 5).T
        self._notes, self._concepts = table[:2].astype(int)
        self._amounts = table[2:]

    def means(self, weights: np.ndarray) -> np.ndarray:
        """The plain and the embedding-weighted mean, with each note counted `weights` times."""
        union, *earned = (np.bincount(self._concepts, row * weights[self._notes]) for row in self._amounts)
        present = union > 0
        return np.array([(part[present] / union[present]).sum() / max(present.sum(), 1) for part in earned])


def _stretches(pair: Pair) -> Iterator[tuple[str | None, str | None, int]]:
    """The gold concept, predicted concept and length of each stretch between two span ends."""
    cuts = sorted({edge for mention in pair.gold + pair.predicted for span in mention.spans for edge in span})
    places = {edge: place for place, edge in enumerate(cuts)}

    def paint(mentions: Sequence[Mention]) -> list[str | None]:
        concepts: list[str | None] = [None] * len(cuts)
        for mention in mentions:
            for start, end in mention.spans:
                concepts[places[start] : places[end]] = [mention.concept_id] * (places[end] - places[start])
        return concepts

    for gold, predicted, (start, end) in zip(paint(pair.gold), paint(pair.predicted), pairwise(cuts), strict=False):
        if gold or predicted:
            yield gold, predicted, end - start
