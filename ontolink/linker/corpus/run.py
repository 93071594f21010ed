"""A corpus run from end to end: notes in, results out, and everything in the store."""

import hashlib
import json
import os
import time
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from ontolink.errors import OntolinkError
from ontolink.formats import BadNote, check_output
from ontolink.linker.corpus.batches import Work, in_batches
from ontolink.linker.corpus.journal import Journal
from ontolink.linker.corpus.output import discard_parts, write_batches
from ontolink.linker.corpus.worker import Engine, Profile, Task, Worker, check_same_linker, screened
from ontolink.linker.settings import Settings
from ontolink.records import Note
from ontolink.store.rows import Batch

if TYPE_CHECKING:
    from ontolink.linker.corpus.ray_engine import Cluster
    from ontolink.store import Store

Workers = int | Literal["auto"] | None


@dataclass
class Summary:
    """How a run went.

    `counts` has "notes", "mentions", "empty_notes", "bad_notes", "resumed_notes", "repeated_ids" (with a store), and
    the model's "asked" and "changed".
    """

    description: dict[str, Any]
    run_id: int | None = None
    counts: Counter[str] = field(default_factory=Counter)
    notices: list[str] = field(default_factory=list)
    seconds: float = 0.0


def link_corpus(
    notes: Iterable[Note | BadNote],
    out: Path | None,
    settings: Settings,
    *,
    store: "Store | None" = None,
    sources: Sequence[str] = (),
    format: str | None = None,
    given_spans: bool = False,
    keep_text: bool = False,
    workers: Workers = None,
    ray: str | None = None,
    on_bad_note: Callable[[BadNote], None] = lambda bad: None,
    on_progress: Callable[[int], object] = lambda notes: None,
) -> Summary:
    """Link notes in order and write the results to `out`, or to standard output.

    With a store, an unfinished run of the same sources, output and settings is resumed as far as its notes are
    unchanged.

    Args:
        sources: Where the notes come from, for the record.
        workers: How many processes link. "auto" starts as many as the cores and the size of the corpus allow. None is
            this process alone, or on Ray, every core.
        ray: The address of a Ray cluster to link on.
        on_progress: Called with the number of notes in each finished batch.
    """
    started = time.monotonic()
    format = check_output(out, format, keep_text)
    task = Task(settings, given_spans, keep_text, as_lines=format == "jsonl")
    with closing(_engine(task, store, workers, ray, sources)) as engine:
        profile = engine.profile()
        job = {"sources": list(sources), "output": out and str(out.resolve()), "given_spans": given_spans}
        summary = Summary(profile.description | job)
        journal = None
        if store:
            key = hashlib.sha256(json.dumps([profile.identity(), job, keep_text]).encode()).hexdigest()
            journal = Journal(store, key, summary.description, keep_text, started)
            summary.run_id = journal.run_id
        run = _Run(task, engine, profile, journal, summary, on_bad_note, on_progress)
        try:
            if not (ray and run.in_shards(notes, out, format)):
                with closing(run.outputs(notes)) as outputs:
                    write_batches(outputs, out, format, task, profile.description)
            if store and journal:
                summary.counts["repeated_ids"] = (
                    store.repeated_ids(journal.run_id) if summary.counts["notes"] > 1 else 0
                )
                journal.finish(+summary.counts)
        except BaseException as error:
            if journal:
                journal.stop(error)
                if isinstance(error, OntolinkError) and summary.counts["notes"]:
                    error.add_note("The same command resumes the run.")
            raise
    if out:
        discard_parts(out)
    summary.seconds = time.monotonic() - started
    return summary


def _engine(task: Task, store: "Store | None", workers: Workers, ray: str | None, sources: Sequence[str]) -> Engine:
    answers = store.answers if store else None
    if ray:
        from ontolink.linker.corpus.ray_engine import Cluster

        index = task.settings.index and str(Path(task.settings.index).resolve())
        task = replace(task, settings=replace(task.settings, index=index))
        return Cluster(task, answers, ray, None if workers == "auto" else workers)
    if workers == "auto":
        from ontolink.linker.corpus.growing_engine import Growing

        return Growing(task, answers, sum(os.path.getsize(source) for source in sources if os.path.isfile(source)))
    if workers and workers > 1:
        from ontolink.linker.corpus.process_engine import Processes

        return Processes(task, answers, workers)
    return Worker(task, answers)


@dataclass
class _Run:
    task: Task
    engine: Engine
    profile: Profile
    journal: Journal | None
    summary: Summary
    on_bad_note: Callable[[BadNote], None]
    on_progress: Callable[[int], object]

    def in_shards(self, notes: Iterable[Note | BadNote], out: Path | None, format: str) -> bool:
        """Let a cluster's workers read the notes and write the output. False, with nothing done, if they cannot."""
        from ontolink.linker.corpus.sharded import Sharded, Unsharded

        try:
            sharded = Sharded(cast("Cluster", self.engine), notes, out, format, self.profile, self.journal)
            with closing(sharded.parts(self._bad)) as parts:
                for part in parts:
                    self._heed(part.identity, part.notices)
                    for batch in part.batches:
                        self._count(batch)
                        self.summary.counts["resumed_notes"] += batch.notes * part.recalled
        except Unsharded as reason:
            self.summary.notices.append(f"the notes went through this process, which limits a large cluster: {reason}")
            return False
        return True

    def outputs(self, notes: Iterable[Note | BadNote]) -> Generator[str | list[Note]]:
        """Each batch's output, in order: first those that the store has, then new ones. It ends with all saved."""
        good = self._good(notes)
        if self.journal:
            good = yield from self._recalled(good, self.journal)
        for done in self.engine.link(in_batches(good, self.profile.batch_chars, self.summary.counts["resumed_notes"])):
            self._heed(done.identity, done.notices)
            self._count(done.packed.batch)
            if self.journal:
                self.journal.add(done.packed)
            yield done.output
        if self.journal:
            self.journal.save()

    def _recalled(self, notes: Iterator[Note], journal: Journal) -> Generator[str | list[Note], None, Iterator[Note]]:
        """Yield the output of the batches that the store has, however they were cut, and return the other notes."""
        for batch in journal.stored_batches():
            work = Work(batch.first_note, list(islice(notes, batch.notes)))
            if work.digest() != batch.digest:
                journal.drop_from(batch.first_note)
                return chain(work.notes, notes)
            self._count(batch)
            self.summary.counts["resumed_notes"] += batch.notes
            yield self.task.render(journal.recall(work))
        return notes

    def _good(self, notes: Iterable[Note | BadNote]) -> Iterator[Note]:
        for note in screened(self.task, self.profile, notes):
            if isinstance(note, BadNote):
                self._bad(note)
            else:
                yield note

    def _bad(self, note: BadNote) -> None:
        self.summary.counts["bad_notes"] += 1
        self.on_bad_note(note)

    def _heed(self, identity: str, notices: Sequence[str]) -> None:
        check_same_linker(identity, self.profile)
        self.summary.notices += [notice for notice in notices if notice not in self.summary.notices]

    def _count(self, batch: Batch) -> None:
        self.summary.counts.update({**batch.usage, "notes": batch.notes, "mentions": batch.mentions})
        self.on_progress(batch.notes)
