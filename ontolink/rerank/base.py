"""The contract that every re-ranker keeps."""

from collections.abc import Iterator
from typing import Protocol

from ontolink.scoring.batch import ScoredBatch


class Reranker(Protocol):
    def __call__(self, batches: Iterator[ScoredBatch]) -> Iterator[ScoredBatch]:
        """A new batch for each, in order, with the same candidates. It marks the rows that it decided.

        Batches come as a stream, so that a model can answer on one while the next is being scored.
        """
