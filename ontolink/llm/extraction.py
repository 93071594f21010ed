"""Letting a model propose spans, in the note's own words."""

import re
from collections.abc import Iterator
from itertools import islice

from ontolink.grammars.extraction import END, NOTHING, SEPARATOR, WORD, extraction_pattern, read_phrases
from ontolink.llm.base import Model
from ontolink.llm.prompts import one_line
from ontolink.records import Span

MAX_PASSAGE_CHARS = 400
MAX_WORD_CHARS = 60
OVERLAP_WORDS = 6
MAX_ANSWER_TOKENS = 96
PASSAGES_PER_CALL = 256

# A single line end may be a wrapped line, so it does not end a sentence.
_SENTENCE_END = re.compile(r"[.!?。]\S{0,2}\s|\n[ \t\r]*\n")


def propose_spans(model: Model, text: str, what: str = "clinical findings") -> list[Span]:
    """The spans of `text` that the model lists as `what`, in order. It is asked once for each sentence."""
    instruction = (
        f'List the {what} in the text, present or not. Copy the exact words of each, with "{SEPARATOR}" between them '
        f'and "{END}" after the last. If there are none, answer "{NOTHING}{END}"\n'
    )
    spans: set[Span] = set()
    passages = _passages(text)
    while batch := list(islice(passages, PASSAGES_PER_CALL)):
        words = [[text[start:end] for start, end in passage] for passage in batch]
        quotes = [one_line(text[passage[0][0] : passage[-1][1]], 2 * MAX_PASSAGE_CHARS) for passage in batch]
        answers = model.generate(
            [f'{instruction}Text: "{quote}"' for quote in quotes],
            patterns=[extraction_pattern(own) for own in words],
            max_tokens=MAX_ANSWER_TOKENS,
        )
        for passage, own, answer in zip(batch, words, answers, strict=True):
            spans.update((passage[first][0], passage[last - 1][1]) for first, last in read_phrases(own, answer))
    return sorted(spans)


def _passages(text: str) -> Iterator[list[Span]]:
    """The words of each sentence. An over-long sentence comes in pieces that overlap by a few words."""
    passage: list[Span] = []
    for word in WORD.finditer(text):
        if len(word[0]) > MAX_WORD_CHARS:
            continue
        if passage and _SENTENCE_END.search(text, passage[-1][1], word.start()):
            yield passage
            passage = []
        elif passage and word.end() - passage[0][0] > MAX_PASSAGE_CHARS:
            yield passage
            passage = [span for span in passage[-OVERLAP_WORDS:] if word.end() - span[0] < MAX_PASSAGE_CHARS // 2]
        passage.append(word.span())
    if passage:
        yield passage
