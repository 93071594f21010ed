"""Some notes' scored candidates, between finding and reporting."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ontolink.indexer.ngrams import Ragged
from ontolink.linker.composite import shared_out
from ontolink.linker.finder import Finder, Pairs, joined
from ontolink.linker.given import members_of
from ontolink.linker.rivals import Claims, winners
from ontolink.linker.scorer import chance
from ontolink.linker.tokens import Tokens, stretches
from ontolink.records import Note, Span
from ontolink.retriever.retriever import take

_PROPOSED = 0.5
"""The chance that a span which only a model proposed is a mention."""


@dataclass
class Draft:
    """Arrays have a row for each of `pairs`.

    Attributes:
        score: The probability that the pair is right.
        eligible: Whether it may be reported. The rest are shown as runners-up.
        overruled: Whether the model's vote changed the outcome for its span.
        bounds: The first row of each span, and then the number of rows.
        sources: For given spans, which of the notes' mentions each span is, counting through all the notes.
    """

    finder: Finder
    notes: Sequence[Note]
    tokens: Tokens
    pairs: Pairs
    score: np.ndarray
    eligible: np.ndarray
    sources: np.ndarray | None = None

    def __post_init__(self) -> None:
        self.claims: Claims = self.finder.claims(self.tokens, self.pairs)
        self.overruled = np.zeros(len(self.score), bool)
        self.bounds = np.append(np.flatnonzero(np.diff(self.pairs.span, prepend=-1)), len(self.score))

    def winners(self, threshold: float) -> np.ndarray:
        """The rows to report, in order. A given span has one if any of its candidates reaches the threshold."""
        rows = np.flatnonzero(self.eligible & (self.score >= threshold))
        ranked = rows[np.argsort(-self.score[rows], kind="stable")]
        if self.sources is not None:
            return ranked[np.unique(self.pairs.span[ranked], return_index=True)[1]]
        return np.flatnonzero(winners(self.claims, ranked, self.finder.hierarchy))

    def rows_of(self, span: int) -> np.ndarray:
        """A span's candidates, from the likeliest down."""
        first, last = self.bounds[span : span + 2]
        return first + np.argsort(-self.score[first:last], kind="stable")


def find(finder: Finder, notes: Sequence[Note], proposed: Sequence[Sequence[Span]] = ()) -> Draft:
    """Score the spans that the finder proposes, and any that are `proposed` for each note."""
    tokens = finder.reader.read([note.text for note in notes])
    parts, scores, eligibles = zip(*(_score(finder, tokens, *ends) for ends in stretches(tokens)), strict=True)
    pairs, score, eligible = joined(parts) if parts[1:] else parts[0], np.concatenate(scores), np.concatenate(eligibles)
    if any(proposed):
        marked = members_of(tokens, [(at, (span,)) for at, spans in enumerate(proposed) for span in spans])
        extra, extra_score, _ = _score_marked(finder, tokens, marked)
        pairs = joined([pairs, finder.lightened(extra)])
        order = np.argsort(finder.claims(tokens, pairs).first, kind="stable")
        score = np.append(score, _PROPOSED * extra_score)[order]
        eligible = np.append(eligible, np.ones(len(extra_score), bool))[order]
        pairs = joined([pairs.chosen(order)])
    return Draft(finder, notes, tokens, pairs, score, eligible)


def _score(finder: Finder, tokens: Tokens, first: int, last: int) -> tuple[Pairs, np.ndarray, np.ndarray]:
    """The pairs of one stretch of the tokens, their probabilities, and which of them are eligible."""
    tokens = tokens.between(first, last)
    pairs, odds = finder.contenders(tokens)
    rows, features = finder.finalists(tokens, pairs, odds)
    score, eligible = chance(odds), np.zeros(len(odds), bool)
    score[rows] = finder.final_scores(
        tokens, pairs.chosen(rows), finder.scorer.final(features), finder.scorer.calibration
    )
    eligible[rows] = True
    claimed = np.bincount(pairs.span, score * eligible)[pairs.span]
    score = np.where(eligible, score, np.minimum(score, np.minimum(claimed, np.maximum(1 - claimed, 0)) / 2))
    pairs.members.items[:] += first
    return finder.lightened(pairs), score, eligible


def link_given(finder: Finder, notes: Sequence[Note]) -> Draft:
    """Score the candidates of the spans that the notes' mentions already have."""
    tokens = finder.reader.read([note.text for note in notes])
    marked = members_of(tokens, [(at, mention.spans) for at, note in enumerate(notes) for mention in note.mentions])
    pairs, score, sources = _score_marked(finder, tokens, shared_out(finder, tokens, marked))
    return Draft(finder, notes, tokens, pairs, score, np.ones(len(score), bool), sources)


def _score_marked(finder: Finder, tokens: Tokens, marked: Ragged) -> tuple[Pairs, np.ndarray, np.ndarray]:
    worded = np.flatnonzero(np.diff(marked.offsets))
    spans = take(marked, worded)
    pairs = finder.pairs(tokens, spans, finder.shapes(tokens, spans), given=True)
    score = chance(finder.scorer.given(pairs.features))
    score /= np.maximum(np.bincount(pairs.span, score), 1)[pairs.span]
    return joined([pairs]), score, worded[np.unique(pairs.span)]
