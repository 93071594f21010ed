"""Some notes' scored candidates, between scoring and reporting."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ontolink.arrays import take
from ontolink.indexer.index import Index
from ontolink.records import Note, Span
from ontolink.scoring.candidates import Candidates, joined
from ontolink.scoring.overlaps import Ancestry, SpanMasks, resolve_overlaps, span_masks
from ontolink.text.alignment import members_of
from ontolink.text.tokens import Tokens


class Statement(NamedTuple):
    """A finding that needs no search, such as a measured value."""

    note: int
    spans: tuple[Span, ...]
    concept: int
    score: float
    decided_by: str


class Assessed(NamedTuple):
    """What the text says of each row of a batch, if its concept is meant.

    Attributes:
        status, subject: The probability of each of `STATUSES`, and of each of `SUBJECTS`.
        heading: The span of the heading that it falls under, or an empty one.
        place: Its row in `rules`, or -1 if it was too unlikely to be assessed.
        rules: What the context rules found at each place, as columns.
    """

    status: np.ndarray
    subject: np.ndarray
    heading: np.ndarray
    place: np.ndarray
    rules: Any


_UNASSESSED = Assessed(np.empty((0, 4)), np.empty((0, 3)), np.empty((0, 2), int), np.empty(0, int), ())


@dataclass(frozen=True)
class ScoredBatch:
    """Arrays have a row for each of `candidates`, but for `roots`, which has a hash of each token's stem.

    Attributes:
        score: The probability that the candidate's concept is mentioned there.
        eligible: Whether it may be reported. The rest are shown as runners-up.
        outranked_by: The row of a longer name that holds its words and is reported in its place, or -1.
        statement: Its position in `statements`, or -1.
        decided_by_model: Whether a re-ranker changed its outcome.
        threshold: The least score that is reported.
        sources: For given spans, which of the notes' mentions each span is, counting through all the notes. Such
            spans are no rivals of each other.
    """

    index: Index
    notes: Sequence[Note]
    tokens: Tokens
    roots: np.ndarray
    candidates: Candidates
    masks: SpanMasks
    score: np.ndarray
    eligible: np.ndarray
    outranked_by: np.ndarray
    statement: np.ndarray
    decided_by_model: np.ndarray
    threshold: float
    sources: np.ndarray | None = None
    statements: Sequence[Statement] = ()
    context: Assessed = _UNASSESSED

    def extended(self, extra: Candidates, score: np.ndarray, statement: np.ndarray | int = -1) -> "ScoredBatch":
        """The batch with further eligible rows, each in its place. It must not have been assessed yet."""
        if not len(score):
            return self
        features = np.zeros((len(score), self.candidates.features.shape[1]), np.float32)
        found = joined([self.candidates, extra._replace(features=features)])
        masks = masks_of(self.index, self.tokens, found)
        order, none = np.argsort(masks.first, kind="stable"), np.full(len(score), -1)
        return replace(
            self,
            candidates=joined([found.chosen(order)]),
            masks=masks.chosen(order),
            score=np.append(self.score, score)[order],
            eligible=np.append(self.eligible, none < 0)[order],
            outranked_by=np.append(np.argsort(order), -1)[np.append(self.outranked_by, none)[order]],
            statement=np.append(self.statement, np.maximum(none, statement))[order],
            decided_by_model=np.append(self.decided_by_model, none > 0)[order],
        )

    def with_statements(self, statements: Sequence[Statement]) -> "ScoredBatch":
        """The batch with a row for each statement, whose name is its concept's label."""
        if not statements:
            return self
        members = members_of(self.tokens, [statement[:2] for statement in statements])
        worded = np.flatnonzero(np.diff(members.offsets))
        concepts, score = (np.array([statement[at] for statement in statements])[worded] for at in (2, 3))
        names = np.searchsorted(self.index.tables.name_concept, concepts.astype(np.int32)).astype(np.int32)
        extra = Candidates(take(members, worded), worded, names, np.empty((len(worded), 0)))
        return replace(self.extended(extra, score, worded), statements=statements)

    @cached_property
    def bounds(self) -> np.ndarray:
        """The first row of each span, and then the number of rows."""
        return np.append(np.flatnonzero(np.diff(self.candidates.span, prepend=-1)), len(self.score))

    @property
    def ancestry(self) -> Ancestry:
        return Ancestry(self.index.tables.ancestor_offsets, self.index.tables.ancestors)

    def resolve_overlaps(self, threshold: float | None = None) -> np.ndarray:
        """The rows to report, in order. A given span has one if any of its candidates reaches the threshold."""
        passing = self.eligible & (self.score >= (self.threshold if threshold is None else threshold))
        rows = np.flatnonzero(passing & ~np.append(passing, False)[self.outranked_by])
        ranked = rows[np.argsort(-self.score[rows], kind="stable")]
        if self.sources is not None:
            return ranked[np.unique(self.candidates.span[ranked], return_index=True)[1]]
        return np.flatnonzero(resolve_overlaps(self.masks, ranked, self.ancestry))

    def rows_of(self, span: int) -> np.ndarray:
        """A span's candidates, from the likeliest down."""
        first, last = self.bounds[span : span + 2]
        return first + np.argsort(-self.score[first:last], kind="stable")


def masks_of(index: Index, tokens: Tokens, found: Candidates) -> SpanMasks:
    first, mask, sides = span_masks(*found.members, tokens.sentence, tokens.mark)
    return SpanMasks(first, mask, sides, index.tables.name_concept[found.name])
