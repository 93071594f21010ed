"""Pair each span with its candidate concepts, and find those nearest to a bare phrase."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.arrays import Ragged, chained, inlined, take
from ontolink.indexer.bloom import bag_key
from ontolink.indexer.names import Kind
from ontolink.indexer.tables import Tables
from ontolink.records import Candidate
from ontolink.retriever.lexicon import WordTable
from ontolink.retriever.retriever import Retriever
from ontolink.text import tokens as bits
from ontolink.text.alignment import members_of
from ontolink.text.tokenizer import Tokenizer
from ontolink.text.tokens import Tokens

_NAMES_FOR_A_CONCEPT = 8
_NEAR_ENOUGH = 0.75
"""A name with the span's own stems is never less similar than this."""


class Candidates(NamedTuple):
    """A row for each candidate concept of each span. The rows of one span are together.

    Attributes:
        members: The token positions of the span.
        span: A number that the rows of one span share.
        name: The concept's nearest name.
        features: The span's features, then those of its match with the name.
    """

    members: Ragged
    span: np.ndarray
    name: np.ndarray
    features: np.ndarray

    def chosen(self, rows: np.ndarray) -> "Candidates":
        return Candidates(take(self.members, rows), self.span[rows], self.name[rows], self.features[rows])

    def without_features(self) -> "Candidates":
        """Features are most of the size, and scored candidates seldom need them."""
        return self._replace(features=np.empty((len(self.span), 0), np.float32))

    def unbroken(self) -> np.ndarray:
        """Whether each row's words follow one another."""
        offsets, items = self.members
        return items[offsets[1:] - 1] - items[offsets[:-1]] == np.diff(offsets) - 1


def joined(blocks: Sequence[Candidates]) -> Candidates:
    """Several sets of candidates as one, with their spans numbered afresh."""
    members = chained([block.members for block in blocks])
    span = np.cumsum(np.concatenate([np.diff(block.span, prepend=-1) != 0 for block in blocks])) - 1
    return Candidates(members, span, *(np.concatenate([block[at] for block in blocks]) for at in (2, 3)))


@njit(cache=True)
def shortlist(
    offsets: np.ndarray,
    items: np.ndarray,
    which: np.ndarray,
    rows: np.ndarray,
    similarity: np.ndarray,
    tokens: Tokens,
    words: WordTable,
    index: Tables,
    k: int,
    floor: float,
    lag: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `k` concepts for each span, none less similar than `floor`, or more than `lag` behind the nearest.

    Returns each pair's span, its concept's name with the same stems or else its nearest, and five numbers: the
    concept's similarity, its rank, the best similarity of another concept, how many of the concept's names are near,
    and its definition's similarity.
    """
    spans, names = np.empty(len(which) * k, np.int32), np.empty(len(which) * k, np.int32)
    standing = np.zeros((len(spans), 5), np.float32)
    n = 0
    for s, phrase in enumerate(which):
        first, rival, bag = n, 0.0, 0
        for member in range(offsets[s], offsets[s + 1]):
            bag = bag_key(bag, np.int64(words.stem[tokens.word[items[member]]]))
        for j in range(rows.shape[1]):
            name, value = rows[phrase, j], similarity[phrase, j]
            if name < 0:
                break
            if index.name_cased[name] and not _is_that_abbreviation(
                items[offsets[s] : offsets[s + 1]], name, tokens, words, index
            ):
                continue
            at = first
            while at < n and index.name_concept[names[at]] != index.name_concept[name]:
                at += 1
            if at == n:
                if n > first and not rival:
                    rival = value
                if n - first == k or value < floor or (n > first and value < standing[first, 0] - lag):
                    continue
                spans[n], names[n] = s, name
                standing[n, 0], standing[n, 1] = value, n - first
                n += 1
            if index.name_kind[name] == Kind.DEFINITION:
                standing[at, 4] = value
            elif index.name_kind[names[at]] == Kind.DEFINITION or (
                value > _NEAR_ENOUGH and _bag_of(name, index) == bag != _bag_of(names[at], index)
            ):
                names[at] = name
            standing[at, 3] += 1
        for at in range(first, n):
            standing[at, 2] = rival if at == first else standing[first, 0]
    return spans[:n], names[:n], standing[:n]


@inlined
def _bag_of(name: int, index: Tables) -> int:
    bag = 0
    for at in range(index.name_offsets[name], index.name_offsets[name + 1]):
        bag = bag_key(bag, np.int64(index.word_stem[index.name_words[at]]))
    return bag


@njit(cache=True)
def _is_that_abbreviation(members: np.ndarray, name: int, tokens: Tokens, words: WordTable, index: Tables) -> bool:
    """A name such as "ALL" needs its own letters. If they spell a word, it needs capitals in a text that has few."""
    at, row = members[0], tokens.word[members[0]]
    same = words.stem[row] == index.word_stem[index.name_words[index.name_offsets[name]]]
    if len(members) > 1 or not same or tokens.mark[at] & bits.DOUBTED or tokens.trust[at] < 1:
        return False
    capitals = tokens.mark[at] & bits.CAPITALS > 0
    if not words.commonness[row]:
        return capitals or (tokens.end[at] - tokens.start[at] > 2 and not tokens.mark[at] & bits.TITLE)
    for other in range(max(at - 1, 0), min(at + 2, len(tokens.word))):
        shouted = tokens.mark[other] & bits.CAPITALS and words.commonness[tokens.word[other]]
        if other != at and shouted and tokens.sentence[other] == tokens.sentence[at]:
            return False
    return capitals


def nearest_concepts(
    tokenizer: Tokenizer, retriever: Retriever, phrases: Sequence[str], k: int, hidden: frozenset[int] = frozenset()
) -> list[list[Candidate]]:
    """The `k` nearest concepts of each phrase, by similarity. The `hidden` rows of names are passed over."""
    index, tokens = tokenizer.index, tokenizer(phrases)
    members = members_of(tokens, [(at, ((0, len(phrase)),)) for at, phrase in enumerate(phrases)])
    found: list[dict[int, Candidate]] = [{} for _ in phrases]
    wanting, width = np.flatnonzero(np.diff(members.offsets)), max(k, 5) * _NAMES_FOR_A_CONCEPT
    while len(wanting):
        offsets, items = take(members, wanting)
        width = min(width, len(index.names))
        hits = retriever.search(tokenizer.lexicon, Ragged(offsets, tokens.word[items]), width)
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
