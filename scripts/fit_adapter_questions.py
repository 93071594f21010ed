"""The questions that the linker would ask about labelled notes, with their answers."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ontolink.arrays import take
from ontolink.llm import Question
from ontolink.records import Note, Span
from ontolink.rerank.llm_vote import ballots_for
from ontolink.scoring.cascade import Cascade
from ontolink.text.alignment import spans_of

_LEAST_SCORE = 0.04
_LEAST_COVER = 0.6
"""The share of a labelled mention's characters that a span must hold to be that mention."""

_SURE = 0.9
"""Above this score, a span that the labels call no finding is more likely a fault of the labels."""


class Example(NamedTuple):
    """The options are in the scorer's order. `right` is one of them, or None.

    A span `leads` if no rival span beats it. It is a `fragment` if its first option is above a concept labelled there.
    """

    mention: str
    sentence: str
    options: Sequence[str]
    right: str | None
    score: float
    leads: bool
    fragment: bool


def examples_from(cascade: Cascade, notes: Sequence[Note], k: int, foreign: bool = False) -> Iterator[Example]:
    """With `foreign`, the labels are another ontology's, so only spans that touch none of them can be judged."""
    index, batch = cascade.index, cascade.score(notes)
    spans = np.unique(batch.candidates.span[batch.eligible & (batch.score > _LEAST_SCORE)])
    leading = set(batch.candidates.span[batch.resolve_overlaps(_LEAST_SCORE)].tolist())
    places = spans_of(batch.tokens, take(batch.candidates.members, batch.bounds[spans]))
    for (rows, question), pieces in zip(ballots_for(batch, spans, k), places, strict=True):
        note = notes[batch.tokens.note[batch.masks.first[rows[0]]]]
        covers: dict[str, float] = {}
        for mention in note.mentions:
            if cover := _cover(mention.spans, pieces):
                concept = index.ontology.resolve(mention.concept_id or "") or ""
                covers[concept] = max(cover, covers.get(concept, 0))
        order = np.argsort(-batch.score[rows], kind="stable")
        ids = [index.ids[concept] for concept in batch.masks.concept[rows[order]]]
        shares = [covers.get(concept, 0) for concept in ids]
        options, score = [question.options[at] for at in order], float(batch.score[rows].max())
        if shares[0] >= _LEAST_COVER / 2:
            right = options[0]
        elif max(shares) >= _LEAST_COVER:
            right = options[int(np.argmax(shares))]
        elif shares[0] or score > (0.5 if foreign else _SURE) or (foreign and covers):
            continue
        else:
            right = None
        fragment = any(ids[0] in index.ontology.ancestors(concept) for concept in covers if concept)
        yield Example(
            question.mention,
            question.sentence,
            options,
            right,
            score,
            batch.candidates.span[rows[0]] in leading,
            fragment,
        )


def copies(example: Example, draw: random.Random) -> int:
    """How often an example from a composed note is used.

    Such notes are easier than real ones. The mistakes that the scorer nearly makes are kept, and the rest is thinned.
    """
    if example.right == example.options[0]:
        share = 0.04 if example.score > _SURE else 0.18 if example.score > 0.6 else 0.3
    else:
        share = 1 if example.leads else 0.15 if example.fragment or example.right else 0.5
        share *= 0.35 if example.score < 0.12 else 2 if example.score > 0.2 and not example.right else 1
    return int(share + draw.random())


def framed(example: Example, framing: str, draw: random.Random) -> tuple[Question, int]:
    """An example as `tune_choices` takes it: "pick" shows all the options, and "confirm" one."""
    options = list(example.options)
    if framing == "confirm":
        roll = draw.random()
        options = [
            options[0] if roll < 0.75 else example.right if example.right and roll < 0.85 else draw.choice(options)
        ]
    elif example.right and len(options) > 1 and draw.random() < 0.1:
        options.remove(example.right)
    question = Question(example.mention, example.sentence, tuple(sorted(options)))
    return question, (*question.options, example.right).index(example.right)


def _cover(labelled: Sequence[Span], pieces: Sequence[Span]) -> float:
    shared = sum(max(0, min(b, end) - max(a, start)) for a, b in labelled for start, end in pieces)
    return shared / max(1, sum(b - a for a, b in labelled))
