"""The further terms that `nested` reports: names inside a longer mention, and general ones."""

import numpy as np

from ontolink.arrays import sigmoid
from ontolink.indexer.names import Kind
from ontolink.scoring.batch import ScoredBatch
from ontolink.scoring.features import COLUMN
from ontolink.scoring.features.match import SUBSTITUTE_LIKENESS
from ontolink.scoring.scorer import Scorer

_EVERY_TERM = 7.0
"""The odds of a name are multiplied by this. The scorer learned from labels that often pass over general terms such
as "skeletal anomalies", while nested labelling takes every term. It is a judgement: no nested labels were fitted."""

_INSIDE = 2.3
"""The same for the odds that a name inside a mention is meant."""


def nested_rows(batch: ScoredBatch, reported: np.ndarray, scorer: Scorer) -> np.ndarray:
    """Rows for the further unbroken stretches that spell a name, in its own words or substitutes for them.

    One that lies inside a reported mention is as likely as that mention, unless its words may mean something else.
    """
    pairs, tokens, concept = batch.candidates, batch.tokens, batch.masks.concept
    offsets, items = pairs.members
    first, last = items[offsets[:-1]], items[offsets[1:] - 1]
    spelled = (
        pairs.features[:, [COLUMN["span_weakest"], COLUMN["name_weakest"]]].min(axis=1) > SUBSTITUTE_LIKENESS - 0.01
    )
    rows = np.flatnonzero(
        spelled & (batch.score > 0) & pairs.unbroken() & (batch.index.tables.name_kind[pairs.name] != Kind.DEFINITION)
    )
    meant = sigmoid(scorer.given(pairs.features[rows]) + np.log(_INSIDE))
    alone = _EVERY_TERM * batch.score[rows] / (1 + (_EVERY_TERM - 1) * batch.score[rows])

    def place(row: int) -> tuple[int, int, int]:
        return tokens.note[first[row]], tokens.start[first[row]], tokens.end[last[row]]

    around: dict[int, set[int]] = {}
    for row in reported.tolist():
        for word in items[offsets[row] : offsets[row + 1]].tolist():
            around.setdefault(word, set()).add(row)
    places, found = set(map(place, reported)), []
    taken = {(word, concept[row]) for word, holders in around.items() for row in holders}
    for at in np.argsort(-meant, kind="stable").tolist():
        row = rows[at]
        words = range(first[row], last[row] + 1)
        holders = set.intersection(*(around.get(word, set()) for word in words))
        score = max(alone[at], min(meant[at], max((batch.score[holder] for holder in holders), default=0)))
        claim = {(word, concept[row]) for word in words}
        if score >= batch.threshold and place(row) not in places and taken.isdisjoint(claim):
            places.add(place(row))
            taken |= claim
            found.append(row)
            batch.score[row] = score
    return np.array(found, np.int64)
