"""A corpus run's record in the store, from which it resumes."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from ontolink.errors import OntolinkError, StoreError
from ontolink.linker.corpus.batches import Work
from ontolink.records import Note
from ontolink.store.rows import Batch, PackedBatch

if TYPE_CHECKING:
    from ontolink.store import Store

SAVE_SECONDS = 5.0
SAVE_CHARS = 8_000_000


class Journal:
    """Takes up the unfinished run of a job, or starts one. Batches are saved every few seconds, many at a time."""

    def __init__(
        self, store: "Store", job: str, description: Mapping[str, Any], keep_text: bool, started: float
    ) -> None:
        self.run_id = store.start_run("link", description, keep_text=keep_text, job=job)
        self.store = store
        self._notes = store.stored_notes(self.run_id)
        self._unsaved: list[PackedBatch] = []
        self._saved_at = started

    def stored_batches(self) -> list[Batch]:
        return self.store.batches(self.run_id)

    def recall(self, work: Work) -> list[Note]:
        """The notes of the next stored batch, with the mentions that were found in them."""
        stored = islice(self._notes, len(work.notes))
        return [
            replace(note, mentions=found.with_text(note.text).mentions)
            for note, found in zip(work.notes, stored, strict=True)
        ]

    def drop_from(self, first_note: int) -> None:
        """Forget the stored batches from this note on: their input has changed or gone."""
        self.store.truncate(self.run_id, first_note)

    def add(self, packed: PackedBatch) -> None:
        self._unsaved.append(packed)
        if time.monotonic() - self._saved_at > SAVE_SECONDS or sum(len(b.rows) for b in self._unsaved) > SAVE_CHARS:
            self.save()

    def save(self) -> None:
        batches, self._unsaved = self._unsaved, []
        if batches:
            self.store.add_batches(self.run_id, batches, seconds=self.lap())

    def lap(self) -> float:
        """The seconds since the last save, for one that is about to be made."""
        before, self._saved_at = self._saved_at, time.monotonic()
        return self._saved_at - before

    def finish(self, metrics: Mapping[str, Any]) -> None:
        self.store.finish_run(self.run_id, seconds=self.lap(), metrics=metrics)

    def stop(self, error: BaseException) -> None:
        """Keep what was linked, if the store still takes it, and record why the run ended."""
        try:
            with suppress(StoreError):
                self.save()
        finally:
            reason = str(error) if isinstance(error, OntolinkError) else type(error).__name__
            self.store.stop_run(self.run_id, None if isinstance(error, KeyboardInterrupt | BrokenPipeError) else reason)
