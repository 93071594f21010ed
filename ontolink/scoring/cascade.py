"""From notes to scored candidates: propose spans, search, match, and weigh rivals. Each stage prunes for the next."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ontolink.arrays import Ragged, sigmoid, take
from ontolink.indexer.index import Index
from ontolink.indexer.names import Kind
from ontolink.records import Note, Span
from ontolink.retriever.retriever import Hits, Retriever
from ontolink.scoring.batch import ScoredBatch
from ontolink.scoring.candidates import Candidates, joined, shortlist
from ontolink.scoring.composite import shared_out
from ontolink.scoring.features import COLUMN
from ontolink.scoring.features.match import match_features
from ontolink.scoring.features.overlap import overlap_features
from ontolink.scoring.features.span import span_features
from ontolink.scoring.overlaps import Ancestry, SpanMasks, best_of_each, coordinated, most_specific, span_masks
from ontolink.scoring.scorer import Calibration, Scorer
from ontolink.scoring.spans import cooccurrence_of, promising, propose
from ontolink.text.alignment import members_of, notes_of
from ontolink.text.tokenizer import Tokenizer
from ontolink.text.tokens import Tokens, stretches


class PruningLimits(NamedTuple):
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


USUAL = PruningLimits(sieve=False, gate=-6.0, name_gate=-np.inf, similarity=0.4, lag=np.inf)
FAST = PruningLimits(sieve=True, gate=-4.0, name_gate=-5.0, similarity=0.65, lag=0.15)

LEAST_LOGIT = -5.0
"""A candidate with lower log odds from its own words is only ever a runner-up."""

LEAST_GIVEN_SCORE = 0.015
"""A given span with no likelier candidate matches nothing."""

CANDIDATES, GIVEN_CANDIDATES = 5, 12
_BLOCK = 16_384
"""Words whose spans are in memory at once."""

_PROPOSED = 0.5
"""The chance that a span which only a model proposed is a mention."""


class Cascade:
    """The stages of linking that need no model. Training calls them one by one."""

    def __init__(
        self,
        index: Index,
        k: int = CANDIDATES,
        spelling: str = "auto",
        fast: bool = False,
        nested: bool = False,
        scorer: Scorer | None = None,
    ) -> None:
        self.index, self._scorer = index, scorer
        self.tokenizer = Tokenizer(index, spelling)
        self.retriever = Retriever(index, width=max(16, 3 * k), fast=fast)
        self.ancestry = Ancestry(index.tables.ancestor_offsets, index.tables.ancestors)
        self._k, self._nested = k, nested
        self._limits = FAST if fast else USUAL
        if nested:  # any name may be reported, however unlikely a mention it would be alone
            self._limits = self._limits._replace(name_gate=-np.inf)

    @property
    def scorer(self) -> Scorer:
        """The index's own, unless another was given. Proposing and matching need none."""
        self._scorer = self._scorer or Scorer.of(self.index)
        return self._scorer

    def score(
        self, notes: Sequence[Note], threshold: float | None = None, proposed: Sequence[Sequence[Span]] = ()
    ) -> ScoredBatch:
        """Find spans and score their candidates, with those of any spans that are `proposed` for each note."""
        tokens = self.tokenizer([note.text for note in notes])
        parts, scores, eligibles = zip(*(self._score_stretch(tokens, *ends) for ends in stretches(tokens)), strict=True)
        found, score, eligible = joined(parts) if parts[1:] else parts[0], *map(np.concatenate, (scores, eligibles))
        if any(proposed):
            marked = members_of(tokens, [(at, (span,)) for at, spans in enumerate(proposed) for span in spans])
            extra, extra_score, _ = self._score_marked(tokens, marked)
            found = joined([found, extra if self._nested else extra.without_features()])
            order = np.argsort(self.masks(tokens, found).first, kind="stable")
            score = np.append(score, _PROPOSED * extra_score)[order]
            eligible = np.append(eligible, np.ones(len(extra_score), bool))[order]
            found = joined([found.chosen(order)])
        threshold = self.index.manifest["threshold"] if threshold is None else threshold
        undecided = np.zeros(len(score), bool)
        return ScoredBatch(
            self.index, notes, tokens, found, self.masks(tokens, found), score, eligible, undecided, threshold
        )

    def score_given(self, notes: Sequence[Note]) -> ScoredBatch:
        """Score the candidates of the spans that the notes' mentions already have."""
        tokens = self.tokenizer([note.text for note in notes])
        marked = members_of(tokens, [(at, mention.spans) for at, note in enumerate(notes) for mention in note.mentions])
        found, score, sources = self._score_marked(tokens, shared_out(tokens, marked, self.given_candidates))
        masks, eligible = self.masks(tokens, found), np.ones(len(score), bool)
        return ScoredBatch(
            self.index, notes, tokens, found, masks, score, eligible, ~eligible, LEAST_GIVEN_SCORE, sources
        )

    def proposals(self, tokens: Tokens) -> Iterator[tuple[Ragged, np.ndarray]]:
        """Every proposed span and its features, a block at a time. There is always at least one block."""
        stems, tables = self.tokenizer.lexicon.table.stem[tokens.word], self.index.tables
        cooccurrence = cooccurrence_of(tokens.sentence, stems, tables.bloom)
        for first in range(0, max(len(stems), 1), _BLOCK):
            spans = Ragged(*propose(tokens, stems, cooccurrence, tables.bloom, first, min(first + _BLOCK, len(stems))))
            if self._limits.sieve:
                kept = promising(*spans, tokens, stems, cooccurrence, tables.stem_traits, tables.bloom)
                spans = take(spans, np.flatnonzero(kept))
            yield spans, self._shapes(tokens, spans)

    def candidates(self, tokens: Tokens, spans: Ragged, shapes: np.ndarray) -> Candidates:
        """The concepts that are near to some proposed spans."""
        hits, which = self.retriever.lookup(self.tokenizer.lexicon, Ragged(spans.offsets, tokens.word[spans.items]))
        return self._matched(tokens, spans, shapes, hits, which, self._k, self._limits.similarity, self._limits.lag)

    def given_candidates(self, tokens: Tokens, spans: Ragged) -> Candidates:
        """Those of given spans are more, and need not be near."""
        k, shapes = max(GIVEN_CANDIDATES, self._k), self._shapes(tokens, spans)
        hits = self.retriever.search(self.tokenizer.lexicon, Ragged(spans.offsets, tokens.word[spans.items]), 4 * k)
        return self._matched(tokens, spans, shapes, hits, np.arange(len(shapes)), k, -1.0, np.inf)

    def first_pass(self, tokens: Tokens) -> tuple[Candidates, np.ndarray]:
        """The candidates, and their log odds, of each span that is a name or has a likely candidate."""
        blocks, block_logits = [], []
        for spans, shapes in self.proposals(tokens):
            gates = np.where(shapes[:, COLUMN["is_name"]] > 0, self._limits.name_gate, self._limits.gate)
            passed = np.flatnonzero(self.scorer.gate(shapes) > gates)
            found = self.candidates(tokens, take(spans, passed), shapes[passed])
            logits = self.scorer.match(found.features)
            worthy = np.zeros(len(passed), bool)
            worthy[found.span[(logits > LEAST_LOGIT) | (found.features[:, COLUMN["is_name"]] > 0)]] = True
            kept = np.flatnonzero(worthy[found.span])
            blocks.append(found.chosen(kept))
            block_logits.append(logits[kept])
        return joined(blocks), np.concatenate(block_logits)

    def second_pass(self, tokens: Tokens, found: Candidates, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that are a concept's best span at some place, and their features with those of their rivals."""
        masks = self.masks(tokens, found)
        rows = np.flatnonzero(logits > LEAST_LOGIT)
        rows = rows[best_of_each(masks.chosen(rows), logits[rows])]
        rivals = overlap_features(masks.chosen(rows), logits[rows], tokens.sentence, tokens.note, self.ancestry)
        return rows, np.hstack([found.features[rows], rivals])

    def final_scores(
        self, tokens: Tokens, found: Candidates, logits: np.ndarray, calibration: Calibration
    ) -> np.ndarray:
        """Probabilities from the final log odds, under the rules for lists and for the most specific name."""
        own = self.index.tables.name_kind[found.name] <= Kind.EXACT
        named = found.features[:, COLUMN["in_order"]] > 0
        masks = self.masks(tokens, found)
        scores = coordinated(masks, sigmoid(calibration(logits, brevity(tokens, found))), named, tokens.gap)
        return most_specific(masks, scores, named & own & found.unbroken(), self.ancestry)

    def masks(self, tokens: Tokens, found: Candidates) -> SpanMasks:
        first, mask, sides = span_masks(*found.members, tokens.mark)
        return SpanMasks(first, mask, sides, self.index.tables.name_concept[found.name])

    def _shapes(self, tokens: Tokens, spans: Ragged) -> np.ndarray:
        tables = self.index.tables
        return span_features(*spans, tokens, self.tokenizer.lexicon.table, tables.stem_traits, tables.bloom)

    def _matched(
        self,
        tokens: Tokens,
        spans: Ragged,
        shapes: np.ndarray,
        hits: Hits,
        which: np.ndarray,
        k: int,
        floor: float,
        lag: float,
    ) -> Candidates:
        words, tables = self.tokenizer.lexicon.table, self.index.tables
        span, name, standing = shortlist(*spans, which, *hits, tokens, words, tables, k, floor, lag)
        matches = match_features(*spans, span, name, standing, tokens, words, tables)
        return Candidates(take(spans, span), span, name, np.hstack([shapes[span], matches]))

    def _score_stretch(self, tokens: Tokens, first: int, last: int) -> tuple[Candidates, np.ndarray, np.ndarray]:
        """The candidates of one stretch of the tokens, their probabilities, and which of them are eligible."""
        tokens = tokens.between(first, last)
        found, logits = self.first_pass(tokens)
        rows, features = self.second_pass(tokens, found, logits)
        score, eligible = sigmoid(logits), np.zeros(len(logits), bool)
        score[rows] = self.final_scores(
            tokens, found.chosen(rows), self.scorer.final(features), self.scorer.calibration
        )
        eligible[rows] = True
        claimed = np.bincount(found.span, score * eligible)[found.span]
        score = np.where(eligible, score, np.minimum(score, np.minimum(claimed, np.maximum(1 - claimed, 0)) / 2))
        found.members.items[:] += first
        return found if self._nested else found.without_features(), score, eligible

    def _score_marked(self, tokens: Tokens, marked: Ragged) -> tuple[Candidates, np.ndarray, np.ndarray]:
        worded = np.flatnonzero(np.diff(marked.offsets))
        found = self.given_candidates(tokens, take(marked, worded))
        score = sigmoid(self.scorer.given(found.features))
        score /= np.maximum(np.bincount(found.span, score), 1)[found.span]
        return joined([found]), score, worded[np.unique(found.span)]


def brevity(tokens: Tokens, found: Candidates) -> np.ndarray:
    """For each row, from 1 in a note of up to 15 content words, to 0 in one of 150 or more."""
    return np.clip(np.log10(150 / np.bincount(tokens.note)[notes_of(tokens, found.members)]), 0, 1)
