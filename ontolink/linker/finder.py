"""From tokens to scored candidates: propose spans, search, match, and weigh rivals."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ontolink.indexer.index import Index
from ontolink.indexer.names import Kind
from ontolink.indexer.ngrams import Ragged
from ontolink.linker.given import notes_of
from ontolink.linker.matches import IN_ORDER, agreements, shortlist
from ontolink.linker.reader import Reader
from ontolink.linker.rivals import Claims, Hierarchy, best_of_each, coordinated, footprints, most_specific, rivalry
from ontolink.linker.scorer import Calibration, Scorer, chance
from ontolink.linker.settings import Settings
from ontolink.linker.sieve import promising
from ontolink.linker.spans import IS_NAME, SHAPE_FEATURES, propose, shapes, ties_of
from ontolink.linker.tokens import Tokens
from ontolink.retriever.retriever import Retriever, take


class Thrift(NamedTuple):
    """How soon a span or a candidate is given up.

    Attributes:
        sieve: Whether spans must be `promising`.
        gate: The least log odds from its shape at which a span is searched for.
        name_gate: The same for a span whose words are a name.
        similarity: The least for a candidate.
        lag: How much less similar than its span's nearest a candidate may be.
    """

    sieve: bool
    gate: float
    name_gate: float
    similarity: float
    lag: float


USUAL = Thrift(sieve=False, gate=-6.0, name_gate=-np.inf, similarity=0.4, lag=np.inf)
FAST = Thrift(sieve=True, gate=-4.0, name_gate=-5.0, similarity=0.65, lag=0.15)

LEAST_ODDS = -5.0
"""A candidate with lower log odds from its own words is only ever a runner-up."""

GIVEN_CANDIDATES = 12
_BLOCK = 16_384
"""Words whose spans are in memory at once."""


class Pairs(NamedTuple):
    """A row for each candidate concept of each span. The rows of one span are together.

    Attributes:
        members: The token positions of the span.
        span: A number that the rows of one span share.
        name: The concept's nearest name.
        features: The span's shape, then its agreement with the concept.
    """

    members: Ragged
    span: np.ndarray
    name: np.ndarray
    features: np.ndarray

    def chosen(self, rows: np.ndarray) -> "Pairs":
        return Pairs(take(self.members, rows), self.span[rows], self.name[rows], self.features[rows])


class Finder:
    """The stages of linking that need neither a language model nor the text itself."""

    def __init__(self, index: Index, settings: Settings, scorer: Scorer | None = None) -> None:
        self.index, self._scorer = index, scorer
        self.reader = Reader(index, settings.spelling)
        self.retriever = Retriever(index, width=max(16, 3 * settings.k), fast=settings.fast)
        self.hierarchy = Hierarchy(index.tables.ancestor_offsets, index.tables.ancestors)
        self._k, self._nested = settings.k, settings.nested
        self._thrift = FAST if settings.fast else USUAL
        if settings.nested:  # any name may be reported, however unlikely a mention it would be alone
            self._thrift = self._thrift._replace(name_gate=-np.inf)

    @property
    def scorer(self) -> Scorer:
        """The index's own, unless another was given. Proposing and matching need none."""
        self._scorer = self._scorer or Scorer.of(self.index)
        return self._scorer

    def proposals(self, tokens: Tokens) -> Iterator[tuple[Ragged, np.ndarray]]:
        """Every proposed span and its shape, a block at a time. There is always at least one block."""
        stems, tables = self.reader.lexicon.table.stem[tokens.word], self.index.tables
        ties = ties_of(tokens.sentence, stems, tables.facts)
        for first in range(0, max(len(stems), 1), _BLOCK):
            spans = Ragged(*propose(tokens, stems, ties, tables.facts, first, min(first + _BLOCK, len(stems))))
            if self._thrift.sieve:
                kept = promising(*spans, tokens, stems, ties, tables.stem_traits, tables.facts)
                spans = take(spans, np.flatnonzero(kept))
            yield spans, self.shapes(tokens, spans)

    def shapes(self, tokens: Tokens, spans: Ragged) -> np.ndarray:
        tables = self.index.tables
        return shapes(*spans, tokens, self.reader.lexicon.table, tables.stem_traits, tables.facts)

    def pairs(self, tokens: Tokens, spans: Ragged, shape: np.ndarray, given: bool = False) -> Pairs:
        """The candidates of some spans. Those of given spans are more, and need not be near."""
        lexicon, tables = self.reader.lexicon, self.index.tables
        phrases = Ragged(spans.offsets, tokens.word[spans.items])
        if given:
            k, floor, lag = max(GIVEN_CANDIDATES, self._k), -1.0, np.inf
            hits, which = self.retriever.search(lexicon, phrases, 4 * k), np.arange(len(shape))
        else:
            k, floor, lag = self._k, self._thrift.similarity, self._thrift.lag
            hits, which = self.retriever.lookup(lexicon, phrases)
        span, name, standing = shortlist(*spans, which, *hits, tokens, lexicon.table, tables, k, floor, lag)
        agreement = agreements(*spans, span, name, standing, tokens, lexicon.table, tables)
        return Pairs(take(spans, span), span, name, np.hstack([shape[span], agreement]))

    def contenders(self, tokens: Tokens) -> tuple[Pairs, np.ndarray]:
        """The candidates, and their log odds, of each span that is a name or has a likely candidate."""
        blocks, block_odds = [], []
        for spans, shape in self.proposals(tokens):
            gates = np.where(shape[:, IS_NAME] > 0, self._thrift.name_gate, self._thrift.gate)
            passed = np.flatnonzero(self.scorer.gate(shape) > gates)
            pairs = self.pairs(tokens, take(spans, passed), shape[passed])
            odds = self.scorer.match(pairs.features)
            worthy = np.zeros(len(passed), bool)
            worthy[pairs.span[(odds > LEAST_ODDS) | (pairs.features[:, IS_NAME] > 0)]] = True
            kept = np.flatnonzero(worthy[pairs.span])
            blocks.append(pairs.chosen(kept))
            block_odds.append(odds[kept])
        return joined(blocks), np.concatenate(block_odds)

    def lightened(self, pairs: Pairs) -> Pairs:
        """Scored pairs without their features, which are most of their size, unless nested terms will need them."""
        return pairs if self._nested else pairs._replace(features=np.empty((len(pairs.span), 0), np.float32))

    def claims(self, tokens: Tokens, pairs: Pairs) -> Claims:
        first, mask, sides = footprints(*pairs.members, tokens.mark)
        return Claims(first, mask, sides, self.index.tables.name_concept[pairs.name])

    def finalists(self, tokens: Tokens, pairs: Pairs, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that are a concept's best span at some place, and their features with those of their rivals."""
        claims = self.claims(tokens, pairs)
        rows = np.flatnonzero(odds > LEAST_ODDS)
        rows = rows[best_of_each(claims.chosen(rows), odds[rows])]
        rivals = rivalry(claims.chosen(rows), odds[rows], tokens.sentence, tokens.note, self.hierarchy)
        return rows, np.hstack([pairs.features[rows], rivals])

    def final_scores(self, tokens: Tokens, finalists: Pairs, odds: np.ndarray, calibration: Calibration) -> np.ndarray:
        """Probabilities from the final log odds, under the rules for lists and for the most specific name."""
        own = self.index.tables.name_kind[finalists.name] <= Kind.EXACT
        named = finalists.features[:, SHAPE_FEATURES + IN_ORDER] > 0
        scores = chance(calibration(odds, brevity(tokens, finalists)))
        claims = self.claims(tokens, finalists)
        scores = coordinated(claims, scores, named, tokens.gap)
        return most_specific(claims, scores, named & own & unbroken(finalists), self.hierarchy)


def brevity(tokens: Tokens, pairs: Pairs) -> np.ndarray:
    """For each pair, from 1 in a note of up to 15 content words, to 0 in one of 150 or more."""
    notes = notes_of(tokens, pairs.members)
    return np.clip(np.log10(150 / np.bincount(tokens.note)[notes]), 0, 1)


def unbroken(pairs: Pairs) -> np.ndarray:
    """Whether each pair's words follow one another."""
    offsets, items = pairs.members
    return items[offsets[1:] - 1] - items[offsets[:-1]] == np.diff(offsets) - 1


def joined(blocks: Sequence[Pairs]) -> Pairs:
    """Several sets of pairs as one, with their spans numbered afresh."""
    lengths = np.concatenate([[0], *(np.diff(block.members.offsets) for block in blocks)])
    members = Ragged(np.cumsum(lengths), np.concatenate([block.members.items for block in blocks]))
    span = np.cumsum(np.concatenate([np.diff(block.span, prepend=-1) != 0 for block in blocks])) - 1
    return Pairs(members, span, *(np.concatenate([block[at] for block in blocks]) for at in (2, 3)))
