"""A model's free answers, and what can be read from them."""

import re
from dataclasses import dataclass, field
from itertools import takewhile

from ontolink.eval.baselines.prompts import Form
from ontolink.eval.ids import IdReader
from ontolink.records import Mention, Note, Span

_NONE = re.compile(r"\W*(answer\W*)?none\b", re.IGNORECASE)
_BULLET = re.compile(r"^\s*(?:[-*•|]|\d+[.)]\s)\s*")
_LAYOUT = re.compile(r"(?:[\W_]|words|start|end|occurrence|id|answer|text)*", re.IGNORECASE)
_WRAPPING = " \t\"'`*"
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
    """The mentions in an answer of words, places and IDs. One that cannot be placed is kept, without spans."""
    lines = list(dict.fromkeys(_BULLET.sub("", line) for line in _lines(raw)))
    if lines and any(line.startswith(lines[-1]) for line in lines[:-1]):
        lines.pop()  # A repeat that the token limit cut short.
    return _summed(note, raw, [_read_finding(note.text, line, form, reader) for line in lines])


def read_phrases(note: Note, raw: str) -> tuple[list[Mention], Answer]:
    """A mention for each occurrence of each listed phrase. A list item that is not in the note has no spans."""
    read = []
    for line in dict.fromkeys(_lines(raw)):
        item = _BULLET.sub("", line)
        words = (item.partition(": ")[0] if item != line else item).strip(_WRAPPING + ".,;")
        placed = [Mention(None, spans=(span,), text=words) for span in _occurrences(note.text, words)]
        read.append(placed or ([Mention(None, text=words)] if words and item != line else []))
    return _summed(note, raw, read)


def _lines(raw: str) -> list[str]:
    """The lines that are no introduction, table header or other layout."""
    lines = (line.strip() for line in raw.splitlines())
    return [line for line in lines if not (_LAYOUT.fullmatch(line) or line.endswith(":") or declines(line))]


def _summed(note: Note, raw: str, by_line: list[list[Mention]]) -> tuple[list[Mention], Answer]:
    mentions = list(dict.fromkeys(mention for found in by_line for mention in found))
    ids = tuple(mention.concept_id for mention in mentions if mention.concept_id)
    return mentions, Answer(note.id, "note", raw, bool(mentions) or declines(raw), ids, by_line.count([]))


def _read_finding(text: str, line: str, form: Form, reader: IdReader) -> list[Mention]:
    words, *fields = (part.strip(_WRAPPING) for part in line.strip("| ").split("|"))
    numbers = [int(part) for part in takewhile(_NUMBER.fullmatch, fields[:-1])]
    concept_id = reader.find(" ".join(fields[len(numbers) :]))
    if form == "offsets":
        spans = [(numbers[0], numbers[1])] if len(numbers) == 2 and numbers[0] < numbers[1] <= len(text) else []
    else:
        spans = _occurrences(text, words)[: max(numbers[0], 1) if numbers else 1][-1:]
    return [Mention(concept_id, spans=tuple(spans), text=words)] if concept_id else []


def _occurrences(text: str, words: str) -> list[Span]:
    """Where some words stand in a text, in any letter case and spacing."""
    pattern = r"(?<!\w)" + r"\s+".join(map(re.escape, words.split())) + r"(?!\w)"
    return [found.span() for found in re.finditer(pattern, text, re.IGNORECASE)] if words.split() else []
