"""From notes to scored candidates: propose spans, search, match, and weigh rivals. Each stage prunes for the next."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ontolink.arrays import Ragged, sigmoid, take
from ontolink.indexer.index import Index
from ontolink.records import Note, Span
from ontolink.retriever.retriever import Hits, Retriever
from ontolink.scoring.batch import ScoredBatch, masks_of
from ontolink.scoring.candidates import Candidates, joined, shortlist
from ontolink.scoring.composite import shared_out, without_denial
from ontolink.scoring.features import COLUMN
from ontolink.scoring.features.match import match_features
from ontolink.scoring.features.overlap import overlap_features
from ontolink.scoring.features.span import span_features
from ontolink.scoring.names import false_denials, own_names, settle_shared_names, whole_names
from ontolink.scoring.overlaps import Ancestry, best_of_each, coordinated, inherited, longest_names
from ontolink.scoring.scorer import Scorer
from ontolink.scoring.spans import cooccurrence_of, promising, propose
from ontolink.text.alignment import members_of
from ontolink.text.tokenizer import Tokenizer
from ontolink.text.tokens import Tokens, stretches


class PruningLimits(NamedTuple):
    """How soon a span or a candidate is given up.

    Attributes:
        sieve: Whether spans must be `promising`.
        gate: The least log odds from its shape at which a span is searched for.
        name_gate: The same for a span whose words are a name. A long, unbroken one is always searched for.
        similarity: The least for a candidate.
        lag: How much less similar than its span's nearest a candidate may be.
        logit: The least log odds from its own words at which a candidate is more than a runner-up.
    """

    sieve: bool
    gate: float
    name_gate: float
    similarity: float
    lag: float
    logit: float


class Scored(NamedTuple):
    """Some rows of a `ScoredBatch`. `own_name` marks those whose words are a label or an exact synonym."""

    candidates: Candidates
    score: np.ndarray
    eligible: np.ndarray
    outranked_by: np.ndarray
    own_name: np.ndarray


USUAL = PruningLimits(sieve=True, gate=-3.0, name_gate=-4.0, similarity=0.65, lag=0.15, logit=-3.0)
THOROUGH = PruningLimits(sieve=False, gate=-6.0, name_gate=-np.inf, similarity=0.4, lag=np.inf, logit=-5.0)

LEAST_GIVEN_SCORE = 0.015
"""A given span with no likelier candidate matches nothing."""

CANDIDATES, GIVEN_CANDIDATES = 5, 12
_BLOCK = 16_384
"""Words whose spans are in memory at once."""

_STATED = 0.9
"""The least score of a whole name, plainly stated."""

_PROPOSED = 0.5
"""The chance that a span which only a model proposed is a mention."""


class Cascade:
    """The stages of linking that need no model. Training calls them one by one.

    Args:
        fast: Search with the fitted encoder alone.
        nested: Keep all that nested terms need.
        thorough: Give up on spans and candidates later, for a language model to choose from or to fit the scorer.
    """

    def __init__(
        self,
        index: Index,
        k: int = CANDIDATES,
        spelling: str = "auto",
        fast: bool = False,
        nested: bool = False,
        thorough: bool = False,
        scorer: Scorer | None = None,
    ) -> None:
        self.index, self._scorer = index, scorer
        self.tokenizer = Tokenizer(index, spelling)
        self.retriever = Retriever(
            index, width=max(16, 3 * k), fast=fast, effort="usual" if thorough or nested else "quick"
        )
        self.ancestry = Ancestry(index.tables.ancestor_offsets, index.tables.ancestors)
        self._k, self._nested = k, nested
        self._limits = THOROUGH if thorough or nested else USUAL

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
        batch = self.batch(notes, tokens, [self._score_stretch(tokens, *ends) for ends in stretches(tokens)], threshold)
        if any(proposed):
            marked = members_of(tokens, [(at, (span,)) for at, spans in enumerate(proposed) for span in spans])
            extra, _ = self._score_marked(tokens, marked)
            batch = batch.extended(extra.candidates, _PROPOSED * extra.score)
        return batch

    def score_given(self, notes: Sequence[Note]) -> ScoredBatch:
        """Score the candidates of the spans that the notes' mentions already have."""
        tokens = self.tokenizer([note.text for note in notes])
        marked = members_of(tokens, [(at, mention.spans) for at, note in enumerate(notes) for mention in note.mentions])
        scored, sources = self._score_marked(tokens, self.given_spans(tokens, marked))
        return replace(self.batch(notes, tokens, [scored], LEAST_GIVEN_SCORE), sources=sources)

    def batch(
        self, notes: Sequence[Note], tokens: Tokens, parts: Sequence[Scored], threshold: float | None
    ) -> ScoredBatch:
        """The batch whose rows are those of some parts."""
        found = joined([part.candidates for part in parts])
        score, own_name = np.concatenate([p.score for p in parts]), np.concatenate([p.own_name for p in parts])
        firsts = np.cumsum([0, *(len(part.score) for part in parts)])
        outranked_by = [
            np.where(p.outranked_by < 0, -1, p.outranked_by + at) for p, at in zip(parts, firsts, strict=False)
        ]
        return ScoredBatch(
            index=self.index,
            notes=notes,
            tokens=tokens,
            roots=self.tokenizer.lexicon.table.root[tokens.word],
            candidates=found,
            masks=masks_of(self.index, tokens, found),
            score=settle_shared_names(self.index, notes, tokens, found, score, own_name),
            eligible=np.concatenate([part.eligible for part in parts]),
            outranked_by=np.concatenate(outranked_by),
            statement=np.full(len(found.span), -1),
            decided_by_model=np.zeros(len(found.span), bool),
            threshold=self.index.manifest["threshold"] if threshold is None else threshold,
        )

    def given_spans(self, tokens: Tokens, marked: Ragged) -> Ragged:
        """The words of marked spans that are to be linked: one item of a list, and no denial before a name."""
        undenied = without_denial(tokens, marked, self.tokenizer.lexicon.table, self.index.tables.bloom)
        return shared_out(tokens, undenied, self.given_candidates)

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
            named = shapes[:, COLUMN["is_name"]] > 0
            gates = np.where(named, self._limits.name_gate, self._limits.gate)
            gates[named & (shapes[:, COLUMN["skipped"]] == 0) & (np.diff(spans.offsets) > 2)] = -np.inf
            passed = np.flatnonzero(self.scorer.gate(shapes) > gates)
            found = self.candidates(tokens, take(spans, passed), shapes[passed])
            logits = self.scorer.match(found.features)
            logits = np.where(whole_names(self.index, tokens, found).stated, np.maximum(logits, 0), logits)
            worthy = np.zeros(len(passed), bool)
            worthy[found.span[(logits > self._limits.logit) | (found.features[:, COLUMN["is_name"]] > 0)]] = True
            kept = np.flatnonzero(worthy[found.span])
            blocks.append(found.chosen(kept))
            block_logits.append(logits[kept])
        return joined(blocks), np.concatenate(block_logits)

    def second_pass(self, tokens: Tokens, found: Candidates, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows that are a concept's best span at some place, and their features with those of their rivals."""
        masks = masks_of(self.index, tokens, found)
        rows = np.flatnonzero(logits > self._limits.logit)
        rows = rows[best_of_each(masks.chosen(rows), logits[rows])]
        rivals = overlap_features(masks.chosen(rows), logits[rows], tokens.sentence, tokens.note, self.ancestry)
        return rows, np.hstack([found.features[rows], rivals])

    def final_scores(
        self, tokens: Tokens, found: Candidates, logits: np.ndarray, rows: np.ndarray, final_logits: np.ndarray
    ) -> Scored:
        """Probabilities from the calibrated log odds of the second pass's `rows`, and the first pass's for the rest.

        The rules for lists and for whole names apply here.
        """
        finalists = found.chosen(rows)
        masks, names = masks_of(self.index, tokens, finalists), whole_names(self.index, tokens, finalists)
        final = np.maximum(sigmoid(final_logits), _STATED * names.stated) * ~false_denials(tokens, finalists)
        final = coordinated(masks, final, finalists.features[:, COLUMN["in_order"]] > 0, tokens.gap)
        by = longest_names(
            masks, names.spelled, finalists.features[:, COLUMN["repaired"]] == 0, names.completed, self.ancestry
        )
        final = inherited(final, by, masks.concept, self.ancestry)
        score, eligible, outranked_by = sigmoid(logits), np.zeros(len(logits), bool), np.full(len(logits), -1)
        score[rows], eligible[rows], outranked_by[rows] = final, True, np.append(rows, -1)[by]
        claimed = np.bincount(found.span, score * eligible)[found.span]
        score = np.where(eligible, score, np.minimum(score, np.minimum(claimed, np.maximum(1 - claimed, 0)) / 2))
        return Scored(found, score, eligible, outranked_by, own_names(self.index, found))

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

    def _score_stretch(self, tokens: Tokens, first: int, last: int) -> Scored:
        tokens = tokens.between(first, last)
        found, logits = self.first_pass(tokens)
        rows, features = self.second_pass(tokens, found, logits)
        scored = self.final_scores(tokens, found, logits, rows, self.scorer.calibration(self.scorer.final(features)))
        found.members.items[:] += first
        return scored if self._nested else scored._replace(candidates=found.without_features())

    def _score_marked(self, tokens: Tokens, marked: Ragged) -> tuple[Scored, np.ndarray]:
        """The candidates of some spans that are known to be mentions, and the positions of those that have any."""
        worded = np.flatnonzero(np.diff(marked.offsets))
        found = self.given_candidates(tokens, take(marked, worded))
        score = sigmoid(self.scorer.given(found.features))
        score /= np.maximum(np.bincount(found.span, score), 1)[found.span]
        scored = Scored(found, score, np.ones(len(score), bool), np.full(len(score), -1), own_names(self.index, found))
        return scored, worded[np.unique(found.span)]
