"""JSON, streamed: a list of notes, an object that holds such a list, a BioC collection, or one note after another."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ontolink.errors import InputError
from ontolink.formats import jsonl
from ontolink.formats.columns import find_columns
from ontolink.formats.source import MAX_LINE_CHARS, NAME_THE_ENCODING, TOO_LONG, BadNote, Source
from ontolink.records import Note


def read(source: Source) -> Iterator[Note | BadNote]:
    if _is_lines(source):
        yield from jsonl.read_lines(source)
        return
    for number, record in enumerate(_values(source, _place_of_records(source)), 1):
        note = jsonl.note_from_record(source, None, number, record)
        yield source.bad(None, f"record {number}: {note.reason}") if isinstance(note, BadNote) else note


def _is_lines(source: Source) -> bool:
    """Whether there is nothing to read, or the first line is an object and another follows."""
    return re.match(r"\s*(\Z|\{[^\r\n]*\}[ \t]*[\r\n]\s*\{)", source.head) is not None


def _place_of_records(source: Source) -> str:
    """The path of the records: the outermost objects if they are notes, or else their first list of objects."""
    import ijson

    top = "item" if source.head.lstrip().startswith("[") else ""
    strings: list[str] = []
    lists: list[str] = []
    key = ""
    with suppress(ijson.JSONError):  # The head may stop in mid-value.
        for path, event, value in ijson.parse(source.head.encode(errors="replace")):
            below = f"{top}.{key}".lstrip(".")
            if (path, event) == (top, "end_map"):
                break
            if (path, event) == (top, "map_key"):
                key = value
            elif path == below and event in ("string", "number"):
                strings.append(key)
            elif (path, event) == (f"{below}.item", "start_map") or (key, event) == ("documents", "start_array"):
                lists.append(key)
    is_note = "text" in strings or {"id", "text"} <= find_columns(tuple(strings), source.options).keys()
    if is_note or not lists or {"passages", "mentions"} & set(lists) or (top and "documents" not in lists):
        return top
    return f"{top}.{'documents' if 'documents' in lists else lists[0]}.item".lstrip(".")


def _values(source: Source, place: str) -> Iterator[Any]:
    import ijson

    values = ijson.sendable_list()
    parser = ijson.items_coro(values, place, multiple_values=True)
    pending = count = 0
    try:
        for chunk in source.chunks():
            pending += len(chunk)
            if pending > MAX_LINE_CHARS:
                raise InputError(TOO_LONG)
            parser.send(chunk.encode())
            if values:
                pending, count = 0, count + len(values)
                yield from values
                values.clear()
        parser.close()
    except ijson.JSONError:
        yield from values
        hint = NAME_THE_ENCODING if "\0" in source.head else "JSON allows no NaN, comment or trailing comma"
        raise InputError(f"not valid JSON, or cut short, after {count + len(values)} records; {hint}") from None
    yield from values
