"""Questions with known answers: an index's own names, put into sentences like those of notes."""

import random
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ontolink.indexer.names import Kind
from ontolink.language.word_lists import read_sections
from ontolink.llm.base import READINGS, Claim, Question
from ontolink.records import Candidate
from ontolink.scoring.candidates import nearest_concepts
from ontolink.scoring.cascade import Cascade

QUESTIONS = 256
"""The most of each kind. A model is seldom asked them all."""

FEWEST_HELD_OUT = 50
NOT_MEANT = READINGS.index("not meant")

_WITHOUT_ANSWER = 5
"""From one choice in this many, the right option is taken away."""

_TURNS = (0, 1, 0, NOT_MEANT, 0, 3, 0, 4, 0, 2, 0, NOT_MEANT)
"""The readings take turns, so that a quiz that stops early is still balanced."""


class Frame(NamedTuple):
    """A sentence with a gap, and the position in `READINGS` of what it says of the name in the gap."""

    heading: str
    before: str
    after: str
    reading: int


class Choice(NamedTuple):
    """`answer` is the right option, or the position after them for "none". `similarity` is retrieval's for each."""

    question: Question
    answer: int
    similarity: tuple[float, ...]


class Quiz(NamedTuple):
    """Both kinds of question.

    Attributes:
        claims: Each with the position of its right reading.
        easy: Whether the index held out too few synonyms, so that the mentions are names that it knows. Retrieval
            would get all of these right, and is given no say.
    """

    choices: list[Choice]
    claims: list[tuple[Claim, int]]
    easy: bool


@cache
def frames() -> list[Frame]:
    found = []
    for reading, lines in read_sections(str(Path(__file__).with_name("quiz_sentences.txt"))):
        for line in lines:
            heading, _, text = line.replace(" / ", "\n").rpartition(" | ")
            before, after = text.split("{}")
            found.append(Frame(heading, before, after, READINGS.index(reading)))
    return found


def quiz_for(cascade: Cascade, k: int) -> Quiz:
    """The same every time. An index with few names has each in several claims."""
    index, draw, tables = cascade.index, random.Random(0), cascade.index.tables
    easy = len(index.held_out) < FEWEST_HELD_OUT
    rows = (np.flatnonzero(tables.name_kind <= Kind.EXACT) if easy else index.held_out).tolist()
    rows = draw.sample(rows, min(QUESTIONS, len(rows)))
    phrases = [index.names[row] for row in rows]
    nearest = nearest_concepts(cascade.tokenizer, cascade.retriever, phrases, k + 5, frozenset(() if easy else rows))
    concepts, sentences = tables.name_concept[rows].tolist(), _shuffled_frames(draw)
    names, choices, claims = list(zip(phrases, concepts, nearest, strict=True)), [], []
    for at, (phrase, concept, found) in enumerate(names):
        right = index.ids[concept]
        offered = found if (at + 1) % _WITHOUT_ANSWER else [each for each in found if each.concept_id != right]
        if options := sorted(offered[:k], key=lambda candidate: candidate.label):
            choices.append(_choice(draw.choice(frames()), phrase, right, options, easy))
    for reading, (phrase, concept, found) in islice(zip(cycle(_TURNS), cycle(names)), QUESTIONS):
        meant = _unrelated(cascade, concept, found) if reading == NOT_MEANT else index.labels[concept]
        frame = next(sentences[0 if reading == NOT_MEANT else reading])
        if meant:
            claims.append((Claim(frame.heading, frame.before, _written(frame, phrase), frame.after, meant), reading))
    return Quiz(choices, claims, easy)


def _shuffled_frames(draw: random.Random) -> dict[int, Iterator[Frame]]:
    """For each reading, its frames without end."""
    by_reading = defaultdict(list)
    for frame in draw.sample(frames(), len(frames())):
        by_reading[frame.reading].append(frame)
    return {reading: cycle(own) for reading, own in by_reading.items()}


def _choice(frame: Frame, phrase: str, right: str, options: list[Candidate], easy: bool) -> Choice:
    """The right option is the same whether the frame asserts the finding or denies it."""
    mention = _written(frame, phrase)
    lead = frame.before.rpartition("\n")[2].rpartition(". ")[2]
    sentence = f"{frame.heading}: " * bool(frame.heading) + f"{lead}{mention}{frame.after}".rstrip(".")
    answer = next((at for at, option in enumerate(options) if option.concept_id == right), len(options))
    question = Question(mention, sentence, tuple(option.label for option in options))
    return Choice(question, answer, tuple(0.0 if easy else option.score for option in options))


def _written(frame: Frame, phrase: str) -> str:
    """A name loses its capital in the middle of a sentence."""
    within = frame.before.rstrip(" ")[-1:] not in ("", ".", "\n")
    return phrase[0].lower() + phrase[1:] if within and phrase[1:].islower() else phrase


def _unrelated(cascade: Cascade, concept: int, nearest: list[Candidate]) -> str | None:
    """The label of the nearest concept that is neither above nor below this one."""
    offsets, ancestors = cascade.ancestry
    for candidate in nearest:
        other = cascade.index.numbers[candidate.concept_id]
        lines = (ancestors[offsets[one] : offsets[one + 1]] for one in (concept, other))
        if other != concept and other not in next(lines) and concept not in next(lines):
            return candidate.label
    return None
