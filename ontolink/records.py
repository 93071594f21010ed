"""The plain records that go into and come out of the linker."""

from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Any, Literal, get_args

Span = tuple[int, int]
"""Code points into the note as it was given, end exclusive."""

Status = Literal["present", "absent", "uncertain", "hypothetical"]
Subject = Literal["patient", "family", "other"]
STATUSES: tuple[Status, ...] = get_args(Status)
SUBJECTS: tuple[Subject, ...] = get_args(Subject)

MAX_NOTE_CHARS = 10_000_000


@dataclass(frozen=True, slots=True)
class Candidate:
    """A concept that a phrase may mean.

    `name` is the label or synonym that matched. `score` is a similarity in search results, and a probability in a
    mention's candidates.
    """

    concept_id: str
    label: str
    name: str
    score: float


@dataclass(frozen=True, slots=True)
class Mention:
    """A finding in a note.

    `text` is the note's slices at `spans`, joined by a space. A gold label for a whole note has no spans.
    `concept_id` is None where a given span matches nothing. `cue` is the span of the words that set the status, and
    `subject_cue` of those that set the subject. `decided_by` is "scorer", "model" or "measurement".

    Two fields belong to gold labels alone, and are not written in results: `also_ok` lists other concepts that are
    right too, and an `optional` label may be left out.
    """

    concept_id: str | None
    label: str | None = None
    spans: tuple[Span, ...] = ()
    text: str = ""
    status: Status = "present"
    subject: Subject = "patient"
    score: float = 1.0
    cue: Span | None = None
    subject_cue: Span | None = None
    decided_by: str | None = None
    candidates: tuple[Candidate, ...] = ()
    also_ok: tuple[str, ...] = ()
    optional: bool = False


RESULT_FIELDS = tuple(field.name for field in fields(Mention) if field.name not in ("also_ok", "optional"))
_result_values = attrgetter(*RESULT_FIELDS)


def result_record(mention: Mention) -> dict[str, Any]:
    """The fields of a mention that results hold."""
    return dict(zip(RESULT_FIELDS, _result_values(mention), strict=True))


@dataclass(frozen=True, slots=True)
class Note:
    """A note with its mentions: gold labels or given spans on the way in, results on the way out."""

    id: str
    text: str
    mentions: tuple[Mention, ...] = ()


def text_at(text: str, spans: tuple[Span, ...]) -> str:
    """The text of a mention with these spans."""
    return " ".join([text[start:end] for start, end in spans])
