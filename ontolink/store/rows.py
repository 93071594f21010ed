"""The records of a store, and the packed form in which notes travel to it.

Rows reach DuckDB as one JSON text for each batch. Packing needs no database, so worker processes do it.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from ontolink.records import JSON, Mention, Note, result_record, text_at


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

    @classmethod
    def of(cls, note: Note) -> "StoredNote":
        return cls(note.id, text_hash(note.text), len(note.text), note.text, note.mentions)

    def with_text(self, text: str) -> Note:
        """The note as it was linked, given its text."""
        return Note(self.id, text, tuple(replace(m, text=text_at(text, m.spans) or m.text) for m in self.mentions))


class Batch(NamedTuple):
    """A row of `batches`: notes that were stored together. `digest` identifies their input."""

    first_note: int
    notes: int
    mentions: int
    digest: str | None
    usage: dict[str, int]


class PackedBatch(NamedTuple):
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
    rows = [
        {
            "note_index": index,
            "note_id": note.id,
            "sha256": note.sha256,
            "chars": note.chars,
            "text": note.text if keep_text else None,
            "mentions": [result_record(mention) for mention in note.mentions],
        }
        for index, note in enumerate(stored, first_note)
    ]
    mentions = sum(len(note.mentions) for note in stored)
    return PackedBatch(Batch(first_note, len(stored), mentions, digest, dict(usage or {})), to_json(rows))
