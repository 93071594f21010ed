"""Runs, and what belongs to them."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Any

from ontolink.errors import InputError, StoreError
from ontolink.indexer.ontology import Ontology
from ontolink.records import Note
from ontolink.store import bulk, concepts, database
from ontolink.store import notes as note_tables
from ontolink.store.answers import AnswerCache
from ontolink.store.claims import Claims
from ontolink.store.database import Connection
from ontolink.store.rows import Batch, FreeAnswer, PackedBatch, Run, StoredNote, pack, to_json

_RUN_COLUMNS = [field.name for field in fields(Run)]
_SAVE_NOTES = 2_000


class Store:
    """A DuckDB file of runs.

    Args:
        create: Make the file if there is none.
        wait: Seconds to wait for another program to close the file. The default is ONTOLINK_STORE_WAIT, or 60.
    """

    def __init__(self, path: str | os.PathLike[str], *, create: bool = True, wait: float | None = None) -> None:
        self.path = Path(path).resolve()
        self.wait = _default_wait() if wait is None else wait
        self.answers = AnswerCache(self.path, self.wait)
        self._claims = Claims(self.path)
        if create:
            database.create(self.path)
        elif not self.path.exists():
            raise StoreError(f"There is no store at {self.path}. Name one with --db.")

    def transaction(self, *, write: bool = False) -> AbstractContextManager[Connection]:
        """A connection for SQL of your own. Others wait while it is open, and no other method can be called in it."""
        return database.transaction(self.path, write=write, wait=self.wait)

    def save_run(
        self,
        kind: str,
        description: Mapping[str, Any],
        notes: Iterable[Note | StoredNote],
        *,
        keep_text: bool = False,
        experiment: str | None = None,
        setting: str | None = None,
        seconds: float = 0.0,
        metrics: Mapping[str, Any] | None = None,
        free_answers: Sequence[FreeAnswer] = (),
    ) -> int:
        """Store a finished run, and return its ID."""
        run_id = self.start_run(kind, description, keep_text=keep_text, experiment=experiment, setting=setting)
        try:
            remaining, stored = iter(notes), 0
            while some := list(islice(remaining, _SAVE_NOTES)):
                self.add_batches(run_id, [pack(some, stored, keep_text=keep_text)])
                stored += len(some)
            self.add_free_answers(run_id, free_answers)
            self.finish_run(run_id, seconds=seconds, metrics=metrics)
        finally:
            self._claims.release(run_id)
        return run_id

    def start_run(
        self,
        kind: str,
        description: Mapping[str, Any],
        *,
        keep_text: bool = False,
        experiment: str | None = None,
        setting: str | None = None,
        source_run: int | None = None,
        job: str | None = None,
    ) -> int:
        """Begin a run, and return its ID. `description` is all that decides its results, as in `Linker.describe`.

        An unfinished run of the same `job` that no process is working on is taken up instead.
        """
        row = {
            "kind": kind,
            "experiment": experiment,
            "setting": setting,
            "source_run": source_run,
            **{name: description.get(name) for name in ("ontology", "release", "model")},
            "settings": to_json(description.get("settings", {})),
            "description": to_json(dict(description)),
            "keep_text": keep_text,
            "started_at": _now(),
            "job": job,
        }
        with self.transaction(write=True) as connection:
            unfinished = "SELECT run_id FROM runs WHERE job = ? AND status != 'complete' ORDER BY notes DESC, run_id"
            for (run_id,) in connection.execute(unfinished, [job]).fetchall():
                if self._claims.take(run_id):
                    connection.execute("UPDATE runs SET status = 'running', error = NULL WHERE run_id = ?", [run_id])
                    return int(run_id)
            insert = f"INSERT INTO runs ({', '.join(row)}) VALUES ({', '.join('?' * len(row))}) RETURNING run_id"
            [(run_id,)] = connection.execute(insert, list(row.values())).fetchall()
            self._claims.take(run_id)
            return int(run_id)

    def add_batches(self, run_id: int, batches: Sequence[PackedBatch], *, seconds: float = 0.0) -> None:
        """Append notes to a run, all or none. They replace whatever it has from their place onward."""
        if batches:
            with self._appending(run_id, batches[0].batch.first_note, seconds) as (connection, run):
                note_tables.insert(connection, run_id, batches, run.keep_text)

    def add_files(self, run_id: int, files: Sequence[bulk.RowFiles], *, seconds: float, threads: int) -> None:
        """As `add_batches`, for rows that other processes have written."""
        with self._appending(run_id, files[0].batches[0].first_note, seconds) as (connection, _):
            bulk.insert(connection, run_id, files, threads)

    def truncate(self, run_id: int, notes: int) -> None:
        """Cut a run back to its first `notes` notes, which must end a batch."""
        with self.transaction(write=True) as connection:
            note_tables.delete_from(connection, run_id, notes)
            _recount(connection, run_id, 0)

    def finish_run(
        self,
        run_id: int,
        *,
        seconds: float = 0.0,
        metrics: Mapping[str, Any] | None = None,
        ontology: Ontology | None = None,
    ) -> None:
        """Mark a run complete, and store its concepts and their ancestors. `seconds` adds to its time.

        `ontology` is needed only if it is not that of the index in the run's description.
        """
        with self.transaction(write=True) as connection:
            concepts.insert(connection, run_id, self._run(connection, run_id).description, self.path.parent, ontology)
            connection.execute(
                "UPDATE runs SET status = 'complete', finished_at = ?, seconds = seconds + ?, metrics = ?"
                " WHERE run_id = ?",
                [_now(), seconds, to_json(dict(metrics or {})), run_id],
            )
        self._claims.release(run_id)

    def stop_run(self, run_id: int, error: str | None = None) -> None:
        """Mark a run failed, or interrupted if there is no error. It waits only briefly, and never fails.

        The store may be what stopped the run. A run that was left unmarked is listed as interrupted.
        """
        try:
            with database.transaction(self.path, write=True, wait=min(self.wait, 2)) as connection:
                status = "interrupted" if error is None else "failed"
                connection.execute("UPDATE runs SET status = ?, error = ? WHERE run_id = ?", [status, error, run_id])
        except StoreError:
            pass
        finally:
            self._claims.release(run_id)

    def add_free_answers(self, run_id: int, answers: Sequence[FreeAnswer]) -> None:
        if answers:
            with self.transaction(write=True) as connection:
                connection.execute(
                    """INSERT INTO free_answers
                    SELECT $run_id, a.note_index, a.note_id,
                           place - 1 + (SELECT count(*) FROM free_answers WHERE run_id = $run_id), a.answer, a.details
                    FROM unnest($rows::JSON::STRUCT(note_index BIGINT, note_id VARCHAR, answer VARCHAR, details JSON)[])
                    WITH ORDINALITY AS given(a, place)""",
                    {"run_id": run_id, "rows": to_json(list(answers))},
                )

    def runs(self, *, kind: str | None = None, experiment: str | None = None) -> list[Run]:
        """The runs, oldest first."""
        with self.transaction() as connection:
            where = "($kind IS NULL OR kind = $kind) AND ($experiment IS NULL OR experiment = $experiment)"
            return self._runs(connection, where, {"kind": kind, "experiment": experiment})

    def run(self, run_id: int) -> Run:
        with self.transaction() as connection:
            return self._run(connection, run_id)

    def batches(self, run_id: int) -> list[Batch]:
        with self.transaction() as connection:
            query = f"SELECT {', '.join(Batch._fields)} FROM batches WHERE run_id = ? ORDER BY first_note"
            rows = connection.execute(query, [run_id]).fetchall()
        return [Batch._make((*columns, json.loads(usage))) for *columns, usage in rows]

    def stored_notes(self, run_id: int) -> Iterator[StoredNote]:
        """A run's notes in order, read a page at a time. The file is not held between pages."""
        done = 0
        while True:
            with self.transaction() as connection:
                page = note_tables.read_page(connection, run_id, done)
            if not page:
                return
            yield from page
            done += len(page)

    def notes(self, run_id: int) -> Iterator[Note]:
        """A run's notes in order. Their texts, and their mentions', are empty unless the run kept text."""
        return map(StoredNote.as_note, self.stored_notes(run_id))

    def hierarchy(self, run_id: int) -> Ontology | None:
        """The concepts of a complete run with all those above them, or None if its ontology was not at hand."""
        with self.transaction() as connection:
            run, found = self._run(connection, run_id), concepts.read(connection, run_id)
        if found or not run.mentions:
            return Ontology(run.ontology or "", run.release or "", run.description.get("ontology_sha256", ""), found)
        return concepts.find_ontology(run.description, self.path.parent)

    def free_answers(self, run_id: int) -> list[FreeAnswer]:
        with self.transaction() as connection:
            query = (
                "SELECT note_index, note_id, answer, details FROM free_answers WHERE run_id = ? ORDER BY answer_index"
            )
            rows = connection.execute(query, [run_id]).fetchall()
        return [FreeAnswer(index, note_id, answer, json.loads(details)) for index, note_id, answer, details in rows]

    def repeated_ids(self, run_id: int) -> int:
        """How many of a run's notes have the ID of an earlier one."""
        with self.transaction() as connection:
            query = "SELECT count(*) - count(DISTINCT note_id) FROM notes WHERE run_id = ?"
            return int(connection.execute(query, [run_id]).fetchall()[0][0])

    @contextmanager
    def _appending(self, run_id: int, first: int, seconds: float) -> Iterator[tuple[Connection, Run]]:
        with self.transaction(write=True) as connection:
            run = self._run(connection, run_id)
            if first > run.notes:
                raise StoreError(f"Run {run_id} has {run.notes} notes, so it cannot go on from note {first}.")
            if first < run.notes:
                note_tables.delete_from(connection, run_id, first)
            yield connection, run
            _recount(connection, run_id, seconds)

    def _run(self, connection: Connection, run_id: int) -> Run:
        for run in self._runs(connection, "run_id = $run_id", {"run_id": run_id}):
            return run
        raise StoreError(f"The store {self.path} has no run {run_id}. `ontolink runs` lists those it has.")

    def _runs(self, connection: Connection, where: str, parameters: dict[str, Any]) -> list[Run]:
        query = f"SELECT {', '.join(_RUN_COLUMNS)} FROM runs WHERE {where} ORDER BY run_id"
        rows = [dict(zip(_RUN_COLUMNS, row, strict=True)) for row in connection.execute(query, parameters).fetchall()]
        for row in rows:
            row |= {name: json.loads(row[name]) for name in ("settings", "description", "metrics")}
            if row["status"] == "running" and not self._claims.is_taken(row["run_id"]):
                row["status"] = "interrupted"
        return [Run(**row) for row in rows]


def _recount(connection: Connection, run_id: int, seconds: float) -> None:
    connection.execute(
        """UPDATE runs SET notes = total.notes, mentions = total.mentions, seconds = seconds + $seconds
        FROM (
            SELECT coalesce(sum(notes), 0) AS notes, coalesce(sum(mentions), 0) AS mentions
            FROM batches WHERE run_id = $run_id
        ) AS total WHERE run_id = $run_id""",
        {"run_id": run_id, "seconds": seconds},
    )


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def _default_wait() -> float:
    try:
        return float(os.environ.get("ONTOLINK_STORE_WAIT") or database.WAIT_SECONDS)
    except ValueError:
        raise InputError("ONTOLINK_STORE_WAIT must be a number of seconds.") from None
