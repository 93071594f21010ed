"""Some notes' scored candidates, between scoring and reporting."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ontolink.indexer.index import Index
from ontolink.records import Note, Span
from ontolink.scoring.candidates import Candidates
from ontolink.scoring.overlaps import Ancestry, SpanMasks, resolve_overlaps
from ontolink.text.tokens import Tokens


class Statement(NamedTuple):
    """A finding that needs no search, such as a measured value. `place` is its position in `Contexts.rules`."""

    note: int
    spans: tuple[Span, ...]
    concept: int
    score: float
    decided_by: str
    place: int = -1


class Contexts(NamedTuple):
    """What the text says of each row of a batch, if its concept is meant.

    Attributes:
        status, subject: The probability of each of `STATUSES`, and of each of `SUBJECTS`.
        heading: The span of the heading that it falls under, or an empty one.
        place: Its position in `rules`, or -1 if it was too unlikely to be assessed.
        rules: What the context rules found at each place.
    """

    status: np.ndarray
    subject: np.ndarray
    heading: np.ndarray
    place: np.ndarray
    rules: Sequence[Any]


_UNASSESSED = Contexts(np.empty((0, 4)), np.empty((0, 3)), np.empty((0, 2), int), np.empty(0, int), ())


@dataclass(frozen=True)
class ScoredBatch:
    """Arrays have a row for each of `candidates`.

    Attributes:
        score: The probability that the candidate's concept is mentioned there.
        eligible: Whether it may be reported. The rest are shown as runners-up.
        decided_by_model: Whether a re-ranker changed the outcome for its span.
        threshold: The least score that is reported.
        sources: For given spans, which of the notes' mentions each span is, counting through all the notes. Such
            spans are no rivals of each other.
    """

    index: Index
    notes: Sequence[Note]
    tokens: Tokens
    candidates: Candidates
    masks: SpanMasks
    score: np.ndarray
    eligible: np.ndarray
    decided_by_model: np.ndarray
    threshold: float
    sources: np.ndarray | None = None
    statements: Sequence[Statement] = ()
    context: Contexts = _UNASSESSED

    @cached_property
    def bounds(self) -> np.ndarray:
        """The first row of each span, and then the number of rows."""
        return np.append(np.flatnonzero(np.diff(self.candidates.span, prepend=-1)), len(self.score))

    def resolve_overlaps(self, threshold: float | None = None) -> np.ndarray:
        """The rows to report, in order. A given span has one if any of its candidates reaches the threshold."""
        rows = np.flatnonzero(self.eligible & (self.score >= (self.threshold if threshold is None else threshold)))
        ranked = rows[np.argsort(-self.score[rows], kind="stable")]
        if self.sources is not None:
            return ranked[np.unique(self.candidates.span[ranked], return_index=True)[1]]
        ancestry = Ancestry(self.index.tables.ancestor_offsets, self.index.tables.ancestors)
        return np.flatnonzero(resolve_overlaps(self.masks, ranked, ancestry))

    def rows_of(self, span: int) -> np.ndarray:
        """A span's candidates, from the likeliest down."""
        first, last = self.bounds[span : span + 2]
        return first + np.argsort(-self.score[first:last], kind="stable")
