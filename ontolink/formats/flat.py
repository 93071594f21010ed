"""Results as a table, with a row for each mention."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TextIO

from ontolink.formats.delimited import as_text
from ontolink.formats.target import WriteOptions
from ontolink.records import Note

_COLUMNS = (
    "note_id",
    "concept_id",
    "label",
    "status",
    "subject",
    "score",
    "mention",
    "start",
    "end",
    "spans",
    "decided_by",
)


def columns(options: WriteOptions) -> tuple[str, ...]:
    return (*_COLUMNS, "note_text") if options.keep_text else _COLUMNS


def records(notes: Iterable[Note], options: WriteOptions) -> Iterator[dict[str, Any]]:
    """A note without mentions has one row too. The text is on a note's first row only, so that size stays linear."""
    for note in notes:
        rows: list[dict[str, Any]] = [
            {
                "concept_id": mention.concept_id,
                "label": mention.label,
                "status": mention.status,
                "subject": mention.subject,
                "score": float(mention.score),
                "mention": mention.text,
                "start": min((start for start, _ in mention.spans), default=None),
                "end": max((end for _, end in mention.spans), default=None),
                "spans": mention.spans,
                "decided_by": mention.decided_by,
            }
            for mention in note.mentions
        ] or [{}]
        if options.keep_text:
            rows[0]["note_text"] = note.text
        yield from ({"note_id": note.id, **row} for row in rows)


def row_writer(out: TextIO, separator: str) -> Callable[[Iterable[Any]], None]:
    """Writes rows in which no cell can run as a formula."""
    # Before Python 3.13, csv quotes a line break only if it is in the line terminator.
    writer = csv.writer(_UnixLines(out), delimiter=separator, lineterminator="\r\n")

    def write(cells: Iterable[Any]) -> None:
        writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in cells])

    return write


class _UnixLines:
    def __init__(self, out: TextIO) -> None:
        self.out = out

    def write(self, row: str) -> None:
        self.out.write(row[:-2] + "\n")


def _write(notes: Iterable[Note], out: TextIO, options: WriteOptions, separator: str) -> None:
    write, names = row_writer(out, separator), columns(options)
    write(names)
    for record in records(notes, options):
        # JSON, because a spreadsheet reads 6-8 as a date.
        record["spans"] = json.dumps(record["spans"], separators=(",", ":")) if record.get("spans") else None
        write(record.get(name) for name in names)


def write_csv(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    _write(notes, out, options, ",")


def write_tsv(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    _write(notes, out, options, "\t")
