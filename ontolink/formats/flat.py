"""Results as a table, with a row for each mention."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from operator import attrgetter
from typing import Any, TextIO

from ontolink.errors import InputError
from ontolink.formats.cells import row_writer
from ontolink.formats.target import WriteOptions
from ontolink.records import JSON, RESULT_FIELDS, Mention, Note, enclosing

_FIRST = ("concept_id", "label", "status", "subject", "score", "text")
_NESTED = ("spans", "cue", "subject_cue", "candidates")
_LATER = tuple(name for name in RESULT_FIELDS if name not in (*_FIRST, *_NESTED))
_first_values, _later_values = attrgetter(*_FIRST), attrgetter(*_LATER)

MENTION_TYPES: dict[str, Any] = {
    **{"mention" if name == "text" else name: Mention.__annotations__[name] for name in _FIRST},
    **{"start": int, "end": int},
    **{name: Mention.__annotations__[name] for name in ("spans", *_LATER)},
}
"""The columns of a mention, with their Python types."""

_NO_MENTION = (None,) * len(MENTION_TYPES)
_OWN_COLUMNS = ("note_id", *MENTION_TYPES, "patient_id", "date")
_SPANS = _OWN_COLUMNS.index("spans")


def mention_cells(mention: Mention) -> tuple[Any, ...]:
    """In the order of `MENTION_TYPES`."""
    edges = enclosing(mention.spans) if mention.spans else (None, None)
    return (*_first_values(mention), *edges, mention.spans, *_later_values(mention))


def free_names(names: Iterable[str], taken: Collection[str]) -> list[str]:
    """The names of carried columns in a table. One that the table has already gets "note_" in front."""
    found: list[str] = []
    for name in names:
        while name.lower() in taken or name in found:
            name = f"note_{name}"
        found.append(name)
    return found


def carried_cells(columns: Mapping[str, str], names: Collection[str]) -> list[str | None]:
    if unknown := [name for name in columns if name not in names]:
        raise InputError(f"the first note lacks the column {unknown[0]!r}, so the table has no place for it")
    return [columns.get(name) for name in names]


def table(notes: Iterable[Note], options: WriteOptions) -> tuple[list[str], Iterator[list[Any]]]:
    """The header and the rows. A note without mentions has one row too.

    The text is on a note's first row only, so that size stays linear.
    """
    notes = iter(notes)
    first = next(notes, None)
    carried = dict.fromkeys(first.columns if first else ())

    def rows() -> Iterator[list[Any]]:
        for note in chain([first] if first else [], notes):
            about = [note.patient_id, note.date, *carried_cells(note.columns, carried)]
            text: list[str | None] = [note.text] if options.keep_text else []
            for cells in map(mention_cells, note.mentions) if note.mentions else [_NO_MENTION]:
                yield [note.id, *cells, *about, *text]
                text = [None] * len(text)

    names = free_names(carried, (*_OWN_COLUMNS, "note_text", "text"))
    return [*_OWN_COLUMNS, *names, *(["note_text"] if options.keep_text else [])], rows()


def _write(notes: Iterable[Note], out: TextIO, options: WriteOptions, separator: str) -> None:
    write, (header, rows) = row_writer(out, separator), table(notes, options)
    write(header)
    for row in rows:
        # JSON, because a spreadsheet reads 6-8 as a date.
        row[_SPANS] = JSON.encode(row[_SPANS]).decode() if row[_SPANS] else None
        write(row)


def write_csv(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    _write(notes, out, options, ",")


def write_tsv(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    _write(notes, out, options, "\t")
