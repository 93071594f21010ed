"""The further terms that `nested` reports: the ontology's own names, wherever they stand."""

import numpy as np

from ontolink.indexer.names import Kind
from ontolink.linker.draft import Draft
from ontolink.linker.matches import EXACT
from ontolink.linker.scorer import chance
from ontolink.linker.spans import SHAPE_FEATURES


def nested_rows(draft: Draft, reported: np.ndarray, threshold: float) -> np.ndarray:
    """Rows for unbroken stretches that lie inside a reported mention and spell a name of another concept.

    Each is scored as the chance that the mention is right, times the chance that those words mean that concept.
    """
    pairs, tokens, concept = draft.pairs, draft.tokens, draft.claims.concept
    offsets, items = pairs.members
    first, last = items[offsets[:-1]], items[offsets[1:] - 1]
    spelled = (pairs.features[:, SHAPE_FEATURES + EXACT] > 0) & (last - first == np.diff(offsets) - 1)
    rows = np.flatnonzero(spelled & (draft.finder.index.tables.name_kind[pairs.name] <= Kind.LOOSE))
    meant = chance(draft.finder.scorer.given(pairs.features[rows]))
    around: dict[int, list[int]] = {}
    for row in reported.tolist():
        for word in items[offsets[row] : offsets[row + 1]].tolist():
            around.setdefault(word, []).append(row)
    places = {(tokens.note[first[row]], tokens.start[first[row]], tokens.end[last[row]]) for row in reported}
    inner = []
    for at in np.argsort(-meant, kind="stable").tolist():
        row = rows[at]
        holders = set.intersection(*(set(around.get(word, ())) for word in range(first[row], last[row] + 1)))
        place = (tokens.note[first[row]], tokens.start[first[row]], tokens.end[last[row]])
        if holders and place not in places and all(concept[holder] != concept[row] for holder in holders):
            score = meant[at] * max(draft.score[holder] for holder in holders)
            if score >= threshold / 2:
                places.add(place)
                inner.append(row)
                draft.score[row] = score
    return np.array(inner, np.int64)
