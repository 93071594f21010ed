"""Results as JSON Lines: one note a line."""

from collections.abc import Iterable
from typing import Any, TextIO

import msgspec

from ontolink.formats.target import WriteOptions
from ontolink.records import JSON, Note, result_record

# Programs that split on every Unicode line end would break a record at these.
_LINE_ENDS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def json_line(value: Any) -> str:
    line = msgspec.json.format(JSON.encode(value), indent=0).decode()
    for character, escape in _LINE_ENDS.items():
        line = line.replace(character, escape)
    return line + "\n"


def note_line(note: Note, keep_text: bool = False) -> str:
    """The patient, the date and the carried columns are written only where the note has them."""
    record: dict[str, Any] = {"id": note.id}
    if note.patient_id:
        record["patient_id"] = note.patient_id
    if note.date:
        record["date"] = note.date
    if note.columns:
        record["columns"] = dict(note.columns)
    if keep_text:
        record["text"] = note.text
    record["mentions"] = list(map(result_record, note.mentions))
    if note.unfinished:
        record["reviewed"] = False
    return json_line(record)


def note_to_json(note: Note, keep_text: bool = False) -> dict[str, Any]:
    """A note's line, as dicts, lists, strings and numbers."""
    return msgspec.json.decode(note_line(note, keep_text))


def write(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    for note in notes:
        out.write(note_line(note, options.keep_text))
