"""Labelled notes as questions with answers, for tuning a model's adapter."""

from collections.abc import Sequence

from ontolink.arrays import take
from ontolink.llm.base import Question
from ontolink.records import Note
from ontolink.rerank.ballots import ballots_for, unsure_spans
from ontolink.scoring.cascade import Cascade
from ontolink.text.alignment import spans_of

_REACH = 3.5
"""The questions are those that a model of this reach would be asked."""


def choice_examples(cascade: Cascade, notes: Sequence[Note], k: int) -> list[tuple[Question, int]]:
    """Each question with the position of its right option, or the position after them for "none"."""
    index, batch = cascade.index, cascade.score(notes)
    spans = unsure_spans(batch, _REACH)
    places = spans_of(batch.tokens, take(batch.candidates.members, batch.bounds[spans]))
    examples = []
    for (rows, question), pieces in zip(ballots_for(batch, spans, k), places, strict=True):
        note = notes[batch.tokens.note[batch.masks.first[rows[0]]]]
        right = {
            index.ontology.resolve(mention.concept_id)
            for mention in note.mentions
            if mention.concept_id
            if not mention.spans or any(a < end and start < b for a, b in mention.spans for start, end in pieces)
        }
        hits = [at for at, row in enumerate(rows) if index.ids[batch.masks.concept[row]] in right]
        examples.append((question, max(hits, key=lambda at: batch.score[rows[at]], default=len(rows))))
    return examples
