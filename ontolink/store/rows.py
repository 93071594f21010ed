"""The records of a store, and the packed form in which notes travel to it.

Rows reach DuckDB as JSON with a list for each column, which it reads twice as fast as an object for each row. Packing
needs no database, so worker processes do it.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from operator import attrgetter
from typing import Any, NamedTuple

from ontolink.records import JSON, RESULT_FIELDS, Mention, Note, text_at


@dataclass(frozen=True, slots=True)
class Run:
    """A row of `runs`. `status` is "running", "complete", "failed" or "interrupted". Times are UTC."""

    run_id: int
    kind: str
    status: str
    experiment: str | None
    setting: str | None
    source_run: int | None
    ontology: str | None
    release: str | None
    model: str | None
    settings: dict[str, Any]
    description: dict[str, Any]
    keep_text: bool
    started_at: datetime
    finished_at: datetime | None
    seconds: float
    notes: int
    mentions: int
    metrics: dict[str, Any]
    error: str | None
    job: str | None


@dataclass(frozen=True, slots=True)
class FreeAnswer:
    """What a model wrote without a constraint, as it wrote it. `details` is whatever the experiment wants beside it."""

    note_index: int
    note_id: str
    answer: str
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class StoredNote:
    """A note as a store knows it. Unless the run kept text, `text` is None and the mentions' texts are empty."""

    id: str
    sha256: str
    chars: int
    text: str | None
    mentions: tuple[Mention, ...]
    patient_id: str | None = None
    date: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict, hash=False)

    @classmethod
    def of(cls, note: Note) -> "StoredNote":
        about = note.patient_id, note.date, note.columns
        return cls(note.id, text_hash(note.text), len(note.text), note.text, note.mentions, *about)

    def as_note(self) -> Note:
        return Note(self.id, self.text or "", self.mentions, self.patient_id, self.date, self.columns)

    def with_text(self, text: str) -> Note:
        """The note as it was linked, given its text."""
        mentions = tuple(replace(m, text=text_at(text, m.spans) or m.text) for m in self.mentions)
        return replace(self.as_note(), text=text, mentions=mentions)


class Batch(NamedTuple):
    """A row of `batches`: notes that were stored together. `digest` identifies their input."""

    first_note: int
    notes: int
    mentions: int
    digest: str | None
    usage: dict[str, int]


class PackedBatch(NamedTuple):
    """`rows` is a line of notes and a line of mentions. They count notes from the start of the batch."""

    batch: Batch
    rows: str


def text_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def to_json(value: object) -> str:
    return JSON.encode(value).decode()


def pack(
    notes: Sequence[Note | StoredNote],
    first_note: int,
    *,
    keep_text: bool,
    digest: str | None = None,
    usage: Mapping[str, int] | None = None,
) -> PackedBatch:
    """Linked notes, ready for `Store.add_batches`. `first_note` is the place of the first one in its run."""
    stored = [StoredNote.of(note) if isinstance(note, Note) else note for note in notes]
    mentions = [mention for note in stored for mention in note.mentions]
    note_columns = {
        "note_index": list(range(len(stored))),
        "note_id": [note.id for note in stored],
        "sha256": [note.sha256 for note in stored],
        "chars": [note.chars for note in stored],
        "mentions": [len(note.mentions) for note in stored],
        "text": [note.text for note in stored] if keep_text else [],
        "patient_id": [note.patient_id for note in stored],
        "iso_date": [note.date for note in stored],
        "columns": [dict(note.columns) or None for note in stored],
    }
    mention_columns = {
        "note_index": [index for index, note in enumerate(stored) for _ in note.mentions],
        "note_id": [note.id for note in stored for _ in note.mentions],
        "mention_index": [index for note in stored for index in range(len(note.mentions))],
        **{
            name: list(map(attrgetter(name), mentions if keep_text or name != "text" else ())) for name in RESULT_FIELDS
        },
    }
    batch = Batch(first_note, len(stored), len(mentions), digest, dict(usage or {}))
    return PackedBatch(batch, f"{to_json(note_columns)}\n{to_json(mention_columns)}")
