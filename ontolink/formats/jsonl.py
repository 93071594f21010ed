"""JSON Lines: one note a line, as input, output and gold alike."""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec

from ontolink.errors import InputError
from ontolink.formats import labels
from ontolink.formats.columns import check_columns, find_columns
from ontolink.formats.source import MAX_LINE_CHARS, NAME_THE_ENCODING, TOO_LONG, BadNote, Source
from ontolink.records import Candidate, Mention, Note

_DETAILS = ("section", "onset", "severity", "side")


def note_from_json(record: dict[str, Any]) -> Note:
    """The inverse of `note_to_json`. A note that was written without its text has the text ""."""
    text = record.get("text")
    mentions = tuple(_mentions(record.get("mentions"), text))
    about = record.get("patient_id"), record.get("date"), record.get("columns") or {}
    return Note(str(record["id"]), text or "", mentions, *about)


def _mentions(records: Any, text: str | None) -> Iterator[Mention]:
    try:
        for record in records or ():
            fields = {key.lower(): value for key, value in record.items() if value is not None}
            if not {"concept_id", "spans"} & {key.lower() for key in record}:
                raise KeyError("spans")
            yield labels.mention_at(
                text,
                labels.concept_id(str(fields.get("concept_id", ""))),
                map(_span, fields.get("spans", ())),
                str(fields.get("text", "")),
                fields.get("status"),
                fields.get("subject"),
                label=fields.get("label"),
                score=float(fields.get("score", 1.0)),
                cue=_span(fields["cue"]) if "cue" in fields else None,
                subject_cue=_span(fields["subject_cue"]) if "subject_cue" in fields else None,
                decided_by=fields.get("decided_by"),
                candidates=tuple(map(_candidate, fields.get("candidates", ()))),
                also_ok=_concept_ids(fields.get("also_ok", [])),
                optional=msgspec.convert(fields.get("optional", False), bool),
                past=msgspec.convert(fields.get("past", False), bool),
                **{name: msgspec.convert(fields[name], str) for name in _DETAILS if name in fields},
            )
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise InputError('"mentions" is not a list like [{"concept_id": "HP:0001250", "spans": [[3, 11]]}]') from None


def _concept_ids(values: Any) -> tuple[str, ...]:
    return tuple(filter(None, map(labels.concept_id, msgspec.convert(values, list[str]))))


def _candidate(record: dict[str, Any]) -> Candidate:
    return Candidate(record["concept_id"], record.get("label", ""), record.get("name", ""), float(record["score"]))


def _span(pair: Any) -> tuple[int, int]:
    start, end = pair
    if (start, end) != (int(start), int(end)):
        raise ValueError
    return int(start), int(end)


def note_from_record(source: Source, line: int | None, number: int, record: Any) -> Note | BadNote:
    """The file's nth note, from a JSON value whose fields may have any of the usual names."""
    if not isinstance(record, dict):
        return source.bad(line, 'a note is a JSON object, like {"id": "n1", "text": "..."}')
    if "passages" in record and "text" not in record:
        from ontolink.formats.bioc import note_from_document

        return note_from_document(source, line, record)
    names, values = tuple(record), list(record.values())
    found = find_columns(names, source.options)
    try:
        check_columns(names, found, source.options)
    except InputError as error:
        return source.bad(line, error)
    id = values[found["id"]] if "id" in found else source.numbered(number)
    text = values[found["text"]] if "text" in found else None
    mentions = next((value for name, value in record.items() if name.lower() == "mentions"), None)
    if isinstance(id, float | Decimal) and abs(float(id)) < 2**53 and id == int(id):
        id = int(id)
    if type(id) not in (str, int):
        return source.bad(line, "the ID is not a string or a whole number")
    if not isinstance(text, str) and not (text is None and mentions is not None and source.options.labels_only):
        return source.bad(line, 'the note has no string named "text"; name another field with --text-column')
    return source.note(line, str(id), text or "", _mentions(mentions, text))


def read(source: Source) -> Iterator[Note | BadNote]:
    """A file with this suffix may still be one JSON list, or have its objects spread over several lines."""
    if re.match(r"\s*(\[|\{[ \t]*[\r\n])", source.head):
        from ontolink.formats import json_file

        return json_file.read(source)
    return read_lines(source)


def read_lines(source: Source) -> Iterator[Note | BadNote]:
    number = 0
    for line, content in enumerate(source.lines(), 1):
        if content.isspace():
            continue
        number += 1
        if len(content) > MAX_LINE_CHARS:
            yield source.bad(line, TOO_LONG)
            continue
        try:
            # Files that were joined end to end keep a byte order mark at each seam.
            record = json.loads(content.lstrip("\ufeff"), strict=False)
        except (ValueError, RecursionError) as error:
            place = f" at column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
            yield source.bad(line, f"not valid JSON{place}" + (f"; {NAME_THE_ENCODING}" if "\0" in content else ""))
        else:
            yield note_from_record(source, line, number, record)
