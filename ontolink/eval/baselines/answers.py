"""A model's free answers, and what can be read from them."""

import re
from dataclasses import dataclass, field
from itertools import islice, takewhile

from ontolink.eval.baselines.prompts import Form
from ontolink.eval.ids import IdReader
from ontolink.records import Mention, Note, Span

_NONE = re.compile(r"\W*(answer\W*)?none\b", re.IGNORECASE)
_BULLET = re.compile(r"^\s*(?:[-*•|]|\d+[.)]\s)\s*")
_LAYOUT = re.compile(r"(?:[\W_]|words|start|end|occurrence|id|answer|text)*", re.IGNORECASE)
_NUMBER = re.compile(r"[0-9]{1,9}")


@dataclass(frozen=True, slots=True)
class Answer:
    """One answer as the model wrote it. `step` is "note" if it is about a whole note, and "mention" otherwise.

    It is `parsed` if it gives a finding, an ID or NONE. `ids` are those read from it, and `bad_lines` counts its lines
    that could not be read.
    """

    note_id: str
    step: str
    raw: str
    parsed: bool
    ids: tuple[str, ...] = ()
    bad_lines: int = 0


@dataclass(frozen=True)
class Outcome:
    """A run's mentions and the answers they were read from. A baseline's `concept_id` is whatever the model wrote."""

    notes: list[Note]
    answers: list[Answer] = field(default_factory=list)


def declines(answer: str) -> bool:
    return bool(_NONE.match(answer))


def read_findings(note: Note, raw: str, form: Form, reader: IdReader) -> tuple[list[Mention], Answer]:
    """The mentions in a whole-note answer. One that cannot be placed in the note is kept, without spans.

    Bullets, quotes, table headers and repeated lines are forgiven, as is a repeat that the token limit cut short.
    """
    lines = [line.strip() for line in raw.splitlines() if not _LAYOUT.fullmatch(line) and not declines(line)]
    lines = list(dict.fromkeys(_BULLET.sub("", line) for line in lines))
    if lines and any(line.startswith(lines[-1]) for line in lines[:-1]):
        lines.pop()
    mentions = [mention for line in lines if (mention := _read_line(note.text, line, form, reader))]
    bad_lines, mentions = len(lines) - len(mentions), list(dict.fromkeys(mentions))
    ids = tuple(mention.concept_id for mention in mentions if mention.concept_id)
    return mentions, Answer(note.id, "note", raw, bool(mentions) or declines(raw), ids, bad_lines)


def _read_line(text: str, line: str, form: Form, reader: IdReader) -> Mention | None:
    words, *fields = (part.strip(" \t\"'`*") for part in line.strip("| ").split("|"))
    if not words:
        return None
    # A bare number in the last field is the ID, if one was asked for.
    numbers = [int(part) for part in takewhile(_NUMBER.fullmatch, fields if form == "extract" else fields[:-1])]
    concept_id = None if form == "extract" else reader.find(" ".join(fields[len(numbers) :]))
    if form != "extract" and not concept_id:
        return None
    spans: tuple[Span, ...]
    if form == "offsets":
        spans = ((numbers[0], numbers[1]),) if len(numbers) == 2 and numbers[0] < numbers[1] <= len(text) else ()
    else:
        spans = locate(text, words, numbers[0] if numbers else 1)
    return Mention(concept_id, spans=spans, text=words) if spans or fields else None


def locate(text: str, words: str, occurrence: int) -> tuple[Span, ...]:
    """The span of an occurrence of some words, in any letter case and spacing. A count too high takes the last."""
    pattern = r"\s+".join(map(re.escape, words.split()))
    places = [found.span() for found in islice(re.finditer(pattern, text, re.IGNORECASE), max(occurrence, 1))]
    return tuple(places[-1:])
