"""Notes and their mentions from JSON values, whose fields may have any of the usual names."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import msgspec

from ontolink.errors import InputError
from ontolink.formats import labels
from ontolink.formats.bioc import note_from_document
from ontolink.formats.columns import (
    UnreadText,
    as_cell,
    cells_about,
    check_columns,
    find_columns,
    is_patients_id,
    kept,
    named_columns,
)
from ontolink.formats.source import BadNote, ReadOptions, Source
from ontolink.records import DETAILS, Candidate, Mention, Note, Span


def note_from_json(record: dict[str, Any]) -> Note:
    """The inverse of `note_to_json`. A note that was written without its text has the text ""."""
    text = record.get("text")
    mentions = tuple(mentions_of(record.get("mentions"), text))
    about = record.get("patient_id"), record.get("date"), record.get("columns") or {}
    return Note(str(record["id"]), text or "", mentions, *about, record.get("reviewed") is False)


def mentions_of(records: Any, text: str | None) -> Iterator[Mention]:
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
                **{name: msgspec.convert(fields[name], str) for name in DETAILS if name in fields},
            )
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise InputError('"mentions" is not a list like [{"concept_id": "HP:0001250", "spans": [[3, 11]]}]') from None


def _concept_ids(values: Any) -> tuple[str, ...]:
    return tuple(filter(None, map(labels.concept_id, msgspec.convert(values, list[str]))))


def _candidate(record: dict[str, Any]) -> Candidate:
    return Candidate(record["concept_id"], record.get("label", ""), record.get("name", ""), float(record["score"]))


def _span(pair: Any) -> Span:
    start, end = pair
    if (start, end) != (int(start), int(end)):
        raise ValueError
    return int(start), int(end)


def is_note(value: Any, options: ReadOptions) -> bool:
    """Whether a value is an object with a text, or a BioC document."""
    if not isinstance(value, dict):
        return False
    names = tuple(value)
    place = find_columns(names, options).get("text")
    return "passages" in value or (place is not None and isinstance(value[names[place]], str))


def holds_notes(fields: dict[str, Any], options: ReadOptions) -> bool:
    """Whether the lists in an object with these fields may hold notes. Those in a note hold its labels or the like."""
    plain_fields = tuple(name for name, value in fields.items() if not isinstance(value, list | dict))
    found = find_columns(plain_fields, options)
    named = "text" in found and ("id" in found or options.text_column is not None)
    return not (named or {"text", "passages", "mentions"} & fields.keys())


class Records:
    """Makes the notes of one file."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._names: tuple[str, ...] | None = None
        self._unread: UnreadText | None = None

    def notes(self, line: int | None, value: Any, outer: dict[str, Any] | None = None) -> Iterator[Note | BadNote]:
        """The note that a value is, or those in its lists. These take the patient of the `outer` object."""
        options = self._source.options
        lists = []
        if isinstance(value, dict) and holds_notes(value, options):
            lists = [each for each in value.values() if isinstance(each, list)]
            lists = [each for each in lists if any(is_note(item, options) for item in each)]
            if not lists and [] in (value.get("documents"), value.get("notes")):
                return
        for each in lists:
            for item in each:
                yield from self.notes(line, item, value)
        if not lists:
            yield self._note(line, value, outer or {})

    def _note(self, line: int | None, record: Any, outer: dict[str, Any]) -> Note | BadNote:
        source, options, numbered = self._source, self._source.options, self._source.numbered()
        if not isinstance(record, dict):
            return source.bad(line, 'a note is a JSON object, like {"id": "n1", "text": "..."}')
        if "passages" in record and "text" not in record:
            return note_from_document(source, line, record)
        names, values = tuple(record), list(record.values())
        found = find_columns(names, options)
        if names != self._names or self._unread is None:
            try:
                check_columns(names, found, options, all_named=False)
            except InputError as error:
                return source.bad(line, error)
            self._names, self._unread = names, UnreadText(source, names, found)
        self._unread.check(values)
        id, text, mentions = (values[found[role]] if role in found else None for role in ("id", "text", "mentions"))
        if "id" not in found:
            id = numbered
        elif isinstance(id, float) and id.is_integer() and abs(id) < 2**53:
            id = int(id)
        if type(id) not in (str, int):
            return source.bad(line, "the ID is not a string or a whole number")
        if not isinstance(text, str) and not (text is None and mentions is not None and options.labels == "gold"):
            return source.bad(line, 'the note has no string named "text"; name another field with --text-column')
        id = source.of_patient(str(id), text or "") if is_patients_id(found, options) else str(id)
        cells = (cells_about(outer, options) if outer else {}) | cells_about(record, options)
        self._check_named(line, cells)
        # Results have the columns that were carried along under one name.
        carried = record.get("columns") if mentions is not None and isinstance(record.get("columns"), dict) else None
        columns = {name: as_cell(value) for name, value in (carried or {}).items()} | kept(cells)
        note = source.note(line, id, text or "", mentions_of(mentions, text), cells, columns)
        unfinished = record.get("reviewed") is False and options.labels != "unused"
        return replace(note, unfinished=True) if unfinished and isinstance(note, Note) else note

    def _check_named(self, line: int | None, cells: dict[str, str]) -> None:
        """JSON often leaves out a field that has no value, so its lack does not cost the note."""
        for role, name in named_columns(self._source.options).items():
            if role not in cells and role not in ("id", "text"):
                self._source.warn(line, f"the note has no field named {name!r}")
