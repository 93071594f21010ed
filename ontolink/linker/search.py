"""The concepts nearest to bare phrases."""

from collections.abc import Sequence

import numpy as np

from ontolink.indexer.ngrams import Ragged
from ontolink.linker.finder import Finder
from ontolink.linker.given import members_of
from ontolink.records import Candidate
from ontolink.retriever.retriever import take

_NAMES_FOR_A_CONCEPT = 8


def nearest_concepts(
    finder: Finder, phrases: Sequence[str], k: int, hidden: frozenset[int] = frozenset()
) -> list[list[Candidate]]:
    """The `k` nearest concepts of each phrase, by similarity. The `hidden` rows of names are passed over."""
    index, tokens = finder.index, finder.reader.read(phrases)
    members = members_of(tokens, [(at, ((0, len(phrase)),)) for at, phrase in enumerate(phrases)])
    found: list[dict[int, Candidate]] = [{} for _ in phrases]
    wanting, width = np.flatnonzero(np.diff(members.offsets)), max(k, 5) * _NAMES_FOR_A_CONCEPT
    while len(wanting):
        offsets, items = take(members, wanting)
        width = min(width, len(index.names))
        hits = finder.retriever.search(finder.reader.lexicon, Ragged(offsets, tokens.word[items]), width)
        for at, rows, similarities in zip(wanting, hits.rows.tolist(), hits.similarity.tolist(), strict=True):
            for row, similarity in zip(rows, similarities, strict=True):
                concept = index.tables.name_concept[row]
                if row >= 0 and len(found[at]) < k and concept not in found[at] and row not in hidden:
                    name = index.names[row]
                    found[at][concept] = Candidate(
                        index.ids[concept], index.labels[concept], name, round(similarity, 4)
                    )
        short = np.array([len(found[at]) < k for at in wanting]) & (hits.rows[:, -1] >= 0) & (width < len(index.names))
        wanting, width = wanting[short], 4 * width
    return [list(candidates.values()) for candidates in found]
