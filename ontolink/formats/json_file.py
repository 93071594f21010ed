"""JSON and JSON Lines, streamed: notes on lines, in a list, in the lists of an object, or one after another."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ontolink.errors import InputError
from ontolink.formats.json_records import Records, holds_notes, is_note
from ontolink.formats.json_stream import JsonStream, Unreadable, parsed
from ontolink.formats.source import BadNote, ReadOptions, Source
from ontolink.records import Note

Found = tuple[Any, dict[str, Any] | None]
"""A value, and the other fields of the object in whose list it is."""


def read_lines(source: Source) -> Iterator[Note | BadNote]:
    """A file with this suffix may still be one JSON list, or have its objects spread over several lines."""
    return _whole(source) if re.match(r"\s*(\[|\{[ \t]*[\r\n])", source.head) else _lines(source)


def read(source: Source) -> Iterator[Note | BadNote]:
    """If the first line is an object and another follows, these are JSON Lines."""
    return _lines(source) if re.match(r"\s*\{[^\r\n]*\}[ \t]*[\r\n]\s*\{", source.head) else _whole(source)


def _lines(source: Source) -> Iterator[Note | BadNote]:
    records = Records(source)
    for line, content in enumerate(source.lines(), 1):
        if not content.isspace():
            # Files that were joined end to end keep a byte order mark at each seam.
            yield from _notes(source, records, line, (parsed(content.lstrip("\ufeff")), None))


def _whole(source: Source) -> Iterator[Note | BadNote]:
    records, number = Records(source), 0
    try:
        for found in _values(source):
            for note in _notes(source, records, None, found):
                number += 1
                yield source.bad(None, f"record {number}: {note.reason}") if isinstance(note, BadNote) else note
    except UnicodeError:
        raise
    except ValueError:
        raise InputError(f"not valid JSON, or cut short, after {number} records") from None


def _notes(source: Source, records: Records, line: int | None, found: Found) -> Iterator[Note | BadNote]:
    if isinstance(found[0], Unreadable):
        source.numbered()  # The notes below keep their numbers when this one is mended.
        yield source.bad(line, found[0])
    else:
        yield from records.notes(line, *found)


def _values(source: Source) -> Iterator[Found]:
    """An outer object is taken apart only if it is large. A small one is easier to judge whole."""
    stream, head = JsonStream(source.chunks()), source.head.lstrip()
    if not re.match(r"[\[{]|\Z", head):
        raise ValueError
    large = not _ends_within(head)
    collections = large and re.search(r'"documents"\s*:\s*\[', head) is not None
    while start := stream.peek():
        if start == "[":
            for _ in stream.members("]"):
                apart = collections and stream.peek() == "{"
                yield from _taken_apart(stream, source.options) if apart else [(stream.value(), None)]
        else:
            yield from _taken_apart(stream, source.options) if large and start == "{" else [(stream.value(), None)]


def _ends_within(head: str) -> bool:
    try:
        json.JSONDecoder(strict=False).raw_decode(head)
    except (ValueError, RecursionError):
        return False
    return True


def _taken_apart(stream: JsonStream, options: ReadOptions) -> Iterator[Found]:
    """The members of each list of notes in an object, or if it has none, the object."""
    fields: dict[str, Any] = {}
    any_notes = False
    for _ in stream.members("}"):
        key = stream.key()
        if stream.peek() != "[":
            fields[key] = stream.value()
            continue
        items: list[Any] = []
        may_be_notes, are_notes = holds_notes(fields | {key: items}, options), False
        for _ in stream.members("]"):
            items.append(stream.value())
            are_notes = are_notes or (may_be_notes and is_note(items[-1], options))
            if are_notes:
                yield from ((item, fields) for item in items)
                items.clear()
        fields[key] = items
        any_notes |= are_notes
    faults = [value for value in fields.values() if isinstance(value, Unreadable)]
    faults += [v for each in fields.values() if isinstance(each, list) for v in each if isinstance(v, Unreadable)]
    if faults or not any_notes or not holds_notes(fields, options):
        yield faults[0] if faults else fields, None
