"""Cutting a stream of notes into batches. The same notes are always cut in the same places."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ontolink.records import Note

MAX_NOTES = 1_000


class Work(NamedTuple):
    """A batch of notes to link. `first_note` is the place of the first one in the run, from 0."""

    first_note: int
    notes: list[Note]

    @property
    def chars(self) -> int:
        return sum(len(note.text) for note in self.notes)

    def digest(self) -> str:
        """A hash of all that the results are made from."""
        given: list[object] = [(note.id, note.text, list(map(repr, note.mentions))) for note in self.notes]
        if any(note.patient_id or note.date or note.columns for note in self.notes):
            given += [(note.patient_id, note.date, dict(note.columns)) for note in self.notes]
        return hashlib.sha256(json.dumps(given).encode()).hexdigest()


def in_batches(notes: Iterable[Note], chars: int, first_note: int = 0) -> Iterator[Work]:
    """Batches that end at the note that takes them to `chars` characters."""
    work, size = Work(first_note, []), 0
    for note in notes:
        work.notes.append(note)
        size += len(note.text)
        if size >= chars or len(work.notes) == MAX_NOTES:
            yield work
            work, size = Work(work.first_note + len(work.notes), []), 0
    if work.notes:
        yield work
