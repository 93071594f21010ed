"""The plain records that go into and come out of the linker."""

import re
from collections import deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from itertools import repeat
from operator import attrgetter
from typing import Any, Literal, TypeVar, get_args

import msgspec

from ontolink.errors import InputError

Span = tuple[int, int]
"""Code points into the note as it was given, end exclusive."""

Status = Literal["present", "absent", "uncertain", "hypothetical"]
Subject = Literal["patient", "family", "other"]
STATUSES: tuple[Status, ...] = get_args(Status)
SUBJECTS: tuple[Subject, ...] = get_args(Subject)

SEVERITIES = ("borderline", "mild", "moderate", "severe", "profound")
SIDES = ("left", "right", "bilateral", "unilateral")
LIFE_STAGES = ("antenatal", "congenital", "neonatal", "infantile", "childhood", "juvenile", "adult")
_AGE = re.compile(r"P(?=\d)(?:(\d{1,4})Y)?(?:(\d{1,4})M)?(?:(\d{1,4})W)?(?:(\d{1,5})D)?", re.ASCII)
Record = TypeVar("Record", "Candidate", "Mention")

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
    `subject_cue` of those that set the subject. `decided_by` is "scorer", "model", "measurement" or "id".

    `section` names the part of the note, such as "family history". `onset` is an age as an ISO 8601 duration, such as
    "P2Y6M", or one of `LIFE_STAGES`. `severity` is one of `SEVERITIES`, and `side` one of `SIDES`. Each is None unless
    the text gives it. A `past` finding is told as history, or as over.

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
    section: str | None = None
    onset: str | None = None
    severity: str | None = None
    side: str | None = None
    past: bool = False

    def to_dict(self) -> dict[str, Any]:
        """The mention as JSON Lines results have it: dicts, lists, strings and numbers only."""
        return msgspec.json.decode(JSON.encode(result_record(self)))


JSON = msgspec.json.Encoder(enc_hook=lambda number: number.tolist())  # NumPy's scalars and arrays

DETAILS = ("section", "onset", "severity", "side")
"""The fields of a mention that are words, and None unless the text gives them."""

RESULT_FIELDS = tuple(field.name for field in fields(Mention) if field.name not in ("also_ok", "optional"))
_Result = msgspec.defstruct("Result", RESULT_FIELDS, gc=False)
_result_values = attrgetter(*RESULT_FIELDS)


def result_record(mention: Mention) -> msgspec.Struct:
    """The fields of a mention that results hold, in the form that is quickest to write as JSON."""
    return _Result(*_result_values(mention))


@dataclass(frozen=True, slots=True)
class Note:
    """A note with its mentions: gold labels or given spans on the way in, results on the way out.

    `date` is ISO 8601 text, such as "2024-03-01" or "2024-03-01T09:30:00". `columns` holds other cells of the note's
    row by name, to be carried through to the results. An `unfinished` note is one whose review is not over, so that
    its mentions are not gold yet.
    """

    id: str
    text: str
    mentions: tuple[Mention, ...] = ()
    patient_id: str | None = None
    date: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)
    unfinished: bool = False


def from_columns(kind: type[Record], count: int, columns: Mapping[str, Iterable[Any]]) -> list[Record]:
    """Many records at once, from columns named for their fields. It is several times quicker than calling the class."""
    records = list(map(object.__new__, repeat(kind, count)))
    for own in fields(kind):
        deque(map(getattr(kind, own.name).__set__, records, columns.get(own.name, repeat(own.default))), 0)
    return records


def text_at(text: str, spans: tuple[Span, ...]) -> str:
    """The text of a mention with these spans."""
    return " ".join([text[start:end] for start, end in spans])


def enclosing(spans: tuple[Span, ...]) -> Span:
    """The shortest span that holds all of these."""
    return spans[0] if len(spans) == 1 else (min(spans)[0], max(end for _, end in spans))


def is_age(onset: str) -> bool:
    """Whether an onset is an ISO 8601 duration, and not a stage of life."""
    return _AGE.fullmatch(onset) is not None


def age_parts(onset: str) -> list[int]:
    """The years, months, weeks and days of an onset that is an age."""
    if not (age := _AGE.fullmatch(onset)):
        raise InputError(f"an onset is an age such as P2Y6M, or one of {', '.join(LIFE_STAGES)}")
    return list(map(int, age.groups("0")))
