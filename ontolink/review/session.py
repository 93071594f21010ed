"""All the notes of a review: which are linked, which are saved, and what has changed since a page last asked."""

import asyncio
import logging
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

from ontolink.errors import InputError, InputWarning, OntolinkError, withholding_text
from ontolink.indexer.hierarchy import read_hierarchy
from ontolink.linker.linker import Linker
from ontolink.patients import Term, patient_terms
from ontolink.records import Note
from ontolink.review.findings import Change, Draft
from ontolink.review.labels import LabelsFile
from ontolink.servers.batching import Batcher

_BACKGROUND_CHARS = 5000
"""The linker takes about this much at a time, so that a search or an opened note waits little."""

_log = logging.getLogger(__name__)


@dataclass(eq=False)
class Entry:
    """A note in the queue. It has no `draft` until it is linked. `revision` is the session's at its last change."""

    note: Note
    draft: Draft | None = None
    error: str | None = None
    revision: int = 0

    @property
    def patient(self) -> tuple[bool, str]:
        """A note without a patient is its own."""
        return bool(self.note.patient_id), self.note.patient_id or self.note.id


class Session:
    """Its methods run on one event loop, so changes take turns.

    The labels file gets all the notes of each patient whose review has begun, so that a list which is exported from it
    lacks none of that patient's notes.
    """

    def __init__(
        self,
        notes: Iterable[Note],
        saved: Sequence[Draft],
        labels: LabelsFile,
        linker: Linker,
        keep_mentions: bool = False,
    ) -> None:
        self.labels, self.index, self.batcher = labels, linker.index, Batcher(linker)
        self.hierarchy = read_hierarchy(self.index)
        self._ancestors = cache(lambda id: self.hierarchy.ancestors(id) if id in self.hierarchy.concepts else ())
        self.revision = 0
        self.patients: dict[tuple[bool, str], list[Entry]] = defaultdict(list)
        for entry in _entries(notes, saved, keep_mentions):
            entry.draft = entry.draft and entry.draft.in_release(self.hierarchy)
            self.patients[entry.patient].append(entry)
        for entries in self.patients.values():
            entries.sort(key=lambda entry: entry.note.date or "")
        self.entries = {entry.note.id: entry for entry in chain(*self.patients.values())}
        self._begun = {self.entries[draft.note.id].patient for draft in saved}
        self._wanted: list[Entry] = []
        self._recovered = asyncio.Event()
        ids = {f.mention.concept_id for entry in self.entries.values() if entry.draft for f in entry.draft.findings}
        if ids and ids.isdisjoint(self.hierarchy.concepts):
            raise InputError(f"No label is a concept of {self.hierarchy.name}. Name the right index with --index.")

    def entry(self, note_id: str) -> Entry:
        if note_id not in self.entries:
            raise InputError("This review has no such note. Reload the page.")
        return self.entries[note_id]

    async def open(self, entry: Entry) -> None:
        """Link a note now if it is not linked yet, and its patient's other notes next."""
        self._wanted = self.patients[entry.patient]
        failed = entry.error
        await self._link_batch([entry])
        if failed and entry.draft:
            self._recovered.set()

    async def link_all(self) -> None:
        """The background work. Notes that failed get another try once one of them has been opened and has worked."""
        while True:
            await self._link_waiting()
            await self._recovered.wait()
            self._recovered.clear()
            for entry in self.entries.values():
                if entry.error:
                    entry.error = None
                    self._touch(entry)

    async def _link_waiting(self) -> None:
        queue = iter(self.entries.values())
        while True:
            batch: dict[Entry, None] = {}
            chars = 0
            for entry in chain(self._wanted, queue):
                if not (entry.draft or entry.error):
                    batch[entry] = None
                    chars += len(entry.note.text) + 50
                    if chars >= _BACKGROUND_CHARS:
                        break
            if not batch:
                return
            await self._link_batch(list(batch))

    async def _link_batch(self, entries: Sequence[Entry]) -> None:
        """A note that fails gets an `error` in place of a draft, and is tried again when it is opened."""
        entries = [entry for entry in entries if not entry.draft]
        await asyncio.gather(*map(self._link, entries))
        if any(entry.draft and entry.patient in self._begun for entry in entries):
            try:
                self._save()
            except OntolinkError as error:  # No decision is lost, and the page is told at its next change.
                _log.error("ontolink: error: %s", error)

    async def _link(self, entry: Entry) -> None:
        try:
            with withholding_text("while linking a note"):
                [mentions] = await self.batcher.link([entry.note])
            entry.draft, entry.error = entry.draft or Draft.proposing(entry.note, mentions), None
        except (OntolinkError, OSError) as error:
            entry.error = None if entry.draft else str(error)
        self._touch(entry)

    def start_blank(self, entry: Entry) -> None:
        """Let a note that cannot be linked be labelled from nothing."""
        entry.draft, entry.error = entry.draft or Draft(entry.note, ()), None
        self._touch(entry)

    def change(self, entry: Entry, changes: Sequence[Change], reviewed: bool | None) -> None:
        """The change is on disk when this returns. If it cannot be saved, it is not made."""
        before, begun = entry.draft, self._begun
        if before is None:
            raise InputError("This note is not linked yet. Reload the page.")
        entry.draft, self._begun = before.changed(changes, reviewed, self.index), begun | {entry.patient}
        try:
            self._save()
        except BaseException:
            entry.draft, self._begun = before, begun
            raise
        self._touch(entry)

    def drafts(self, entry: Entry) -> list[Draft]:
        """Those of all the linked notes of this note's patient."""
        return [other.draft for other in self.patients[entry.patient] if other.draft]

    def terms(self, entry: Entry) -> list[Term]:
        """The list of this note's patient, as it stands."""
        return patient_terms([draft.as_it_stands() for draft in self.drafts(entry)], self._ancestors)

    def _touch(self, entry: Entry) -> None:
        self.revision += 1
        entry.revision = self.revision

    def _save(self) -> None:
        self.labels.save(each.draft for each in self.entries.values() if each.draft and each.patient in self._begun)


def _entries(notes: Iterable[Note], saved: Sequence[Draft], keep_mentions: bool) -> list[Entry]:
    """Each note with its saved draft, and then the drafts whose notes were not given.

    Labels need an ID for each note. One that repeats an ID, or whose text has changed since its review, gets "~2".
    """
    unclaimed: dict[tuple[str, str], list[Draft]] = defaultdict(list)
    for draft in saved:
        unclaimed[_without_number(draft.note.id), draft.note.text].append(draft)
    taken, numbers = {draft.note.id for draft in saved}, Counter[str]()
    entries, renamed = [], []
    for given in notes:
        note = replace(given, mentions=(), unfinished=False)
        same = unclaimed.get((_without_number(note.id), note.text), [])
        if same:
            at = next((at for at, each in enumerate(same) if each.note.patient_id == note.patient_id), 0)
            draft = same.pop(at)
            old = draft.note
            about = {"patient_id": note.patient_id or old.patient_id, "date": note.date or old.date}
            note = replace(old, **about, columns={**old.columns, **note.columns})  # type: ignore[arg-type]
            entries.append(Entry(note, draft if note == old else replace(draft, note=note)))
            continue
        while note.id in taken:
            numbers[given.id] += 1
            note = replace(note, id=f"{given.id}~{numbers[given.id] + 1}")
        taken.add(note.id)
        renamed += [note.id] if note.id != given.id else []
        entries.append(Entry(note, Draft.proposing(note, given.mentions) if keep_mentions else None))
    if renamed:
        warnings.warn(
            f"{len(renamed):,} of the notes had the ID of another note, or of an earlier text in the labels file. "
            f"Both are shown, and the later has a number added, as in {renamed[0]!r}.",
            InputWarning,
            stacklevel=2,
        )
    return entries + [Entry(draft.note, draft) for drafts in unclaimed.values() for draft in drafts]


def _without_number(note_id: str) -> str:
    return re.sub(r"(~\d+)+$", "", note_id)
