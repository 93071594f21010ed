"""Labelled notes as questions with answers, for tuning a model's adapter."""

from collections.abc import Sequence

from ontolink.linker.draft import find
from ontolink.linker.finder import Finder
from ontolink.linker.given import spans_of
from ontolink.linker.voting.ballots import ballots_for, unsure_spans
from ontolink.llm.base import Question
from ontolink.records import Note
from ontolink.retriever.retriever import take

_SKILL = 0.7
"""The questions are those that a model of this skill would be asked."""


def choice_examples(finder: Finder, notes: Sequence[Note], k: int) -> list[tuple[Question, int]]:
    """Each question with the position of its right option, or the position after them for "none"."""
    index, draft = finder.index, find(finder, notes)
    spans = unsure_spans(draft, index.manifest["threshold"], _SKILL)
    places = spans_of(draft.tokens, take(draft.pairs.members, draft.bounds[spans]))
    examples = []
    for (rows, question), pieces in zip(ballots_for(draft, spans, k), places, strict=True):
        note = notes[draft.tokens.note[draft.claims.first[rows[0]]]]
        right = {
            index.ontology.resolve(mention.concept_id)
            for mention in note.mentions
            if mention.concept_id
            if not mention.spans or any(a < end and start < b for a, b in mention.spans for start, end in pieces)
        }
        hits = [at for at, row in enumerate(rows) if index.ids[draft.claims.concept[row]] in right]
        examples.append((question, max(hits, key=lambda at: draft.score[rows[at]], default=len(rows))))
    return examples
