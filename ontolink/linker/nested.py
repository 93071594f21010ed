"""The further terms that `nested` reports: names inside a longer mention, and general ones."""

import numpy as np

from ontolink.indexer.names import Kind
from ontolink.linker.draft import Draft
from ontolink.linker.finder import unbroken
from ontolink.linker.matches import SUBSTITUTE_LIKENESS, WEAKEST_WORDS
from ontolink.linker.scorer import chance
from ontolink.linker.spans import SHAPE_FEATURES

_EVERY_TERM = 3.0
"""The odds of a name are multiplied by this. The scorer learned from labels that often pass over general terms such
as "skeletal anomalies", while nested labelling takes every term. It is a judgement: no nested labels were fitted."""


def nested_rows(draft: Draft, reported: np.ndarray, threshold: float) -> np.ndarray:
    """Rows for the further unbroken stretches that spell a name, in its own words or substitutes for them.

    One that lies inside a reported mention is as likely as that mention, unless its words may mean something else.
    """
    pairs, tokens, concept = draft.pairs, draft.tokens, draft.claims.concept
    offsets, items = pairs.members
    first, last = items[offsets[:-1]], items[offsets[1:] - 1]
    spelled = pairs.features[:, SHAPE_FEATURES:][:, WEAKEST_WORDS].min(axis=1) > SUBSTITUTE_LIKENESS - 0.01
    rows = np.flatnonzero(
        spelled & unbroken(pairs) & (draft.finder.index.tables.name_kind[pairs.name] != Kind.DEFINITION)
    )
    meant = chance(draft.finder.scorer.given(pairs.features[rows]))
    alone = _EVERY_TERM * draft.score[rows] / (1 + (_EVERY_TERM - 1) * draft.score[rows])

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
        score = max(alone[at], min(meant[at], max((draft.score[holder] for holder in holders), default=0)))
        claim = {(word, concept[row]) for word in words}
        if score >= threshold and place(row) not in places and taken.isdisjoint(claim):
            places.add(place(row))
            taken |= claim
            found.append(row)
            draft.score[row] = score
    return np.array(found, np.int64)
