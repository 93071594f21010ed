"""Questions with known answers, made from an index's own names."""

import random
from typing import NamedTuple

import numpy as np

from ontolink.indexer.names import Kind
from ontolink.llm.base import Question
from ontolink.scoring.candidates import nearest_concepts
from ontolink.scoring.cascade import Cascade

QUESTIONS = 300
FEWEST_HELD_OUT = 50
_WITHOUT_ANSWER = 0.2

_SENTENCES = (
    "Examination showed {}.",
    "She has {}.",
    "He was referred because of {}.",
    "There is a history of {}.",
    "The main finding was {}.",
)


class Quiz(NamedTuple):
    """Arrays have a row for each question, and a column for each of `k` options and then "none".

    Attributes:
        shown: False where a question has fewer options.
        similarity: What retrieval says of each option.
        answers: The right column of each question.
        easy: Whether the index held out too few synonyms, so that the mentions are names that it knows. Retrieval
            would get all of these right, and is given no say.
    """

    questions: list[Question]
    shown: np.ndarray
    similarity: np.ndarray
    answers: np.ndarray
    easy: bool


def quiz_for(cascade: Cascade, k: int) -> Quiz:
    """The same every time. Some questions have their right option taken away."""
    index, draw, tables = cascade.index, random.Random(0), cascade.index.tables
    easy = len(index.held_out) < FEWEST_HELD_OUT
    rows = (np.flatnonzero(tables.name_kind <= Kind.EXACT) if easy else index.held_out).tolist()
    rows = draw.sample(rows, min(QUESTIONS, len(rows)))
    phrases = [index.names[row] for row in rows]
    nearest = nearest_concepts(cascade.tokenizer, cascade.retriever, phrases, k + 1, frozenset(() if easy else rows))
    questions, similarities, answers = [], [], []
    for row, phrase, found in zip(rows, phrases, nearest, strict=True):
        right = index.ids[tables.name_concept[row]]
        if draw.random() < _WITHOUT_ANSWER:
            found = [candidate for candidate in found if candidate.concept_id != right]
        if options := sorted(found[:k], key=lambda candidate: candidate.label):
            mention = phrase[0].lower() + phrase[1:] if phrase[1:].islower() else phrase
            sentence = draw.choice(_SENTENCES).format(mention)
            questions.append(Question(mention, sentence, tuple(option.label for option in options)))
            similarities.append([*(option.score for option in options), *[np.nan] * (k - len(options)), 0.0])
            answers.append(next((at for at, option in enumerate(options) if option.concept_id == right), k))
    similarity = np.array(similarities)
    return Quiz(questions, ~np.isnan(similarity), np.nan_to_num(similarity) * (not easy), np.array(answers), easy)
