"""A .json file, streamed: a list of notes, an object that holds one, a BioC collection, or JSON Lines."""

import re
from collections.abc import Iterator
from typing import Any

from ontolink.errors import InputError
from ontolink.formats import jsonl
from ontolink.formats.source import MAX_LINE_CHARS, NAME_THE_ENCODING, TOO_LONG, BadNote, Source
from ontolink.records import Note

_LISTS = re.compile(r'"((?i:documents|notes|records|rows|data|items|PubTator3))"\s*:\s*\[\s*[{\]]')


def read(source: Source) -> Iterator[Note | BadNote]:
    head = source.head.lstrip()
    first, listed = head.partition("\n")[0].rstrip(), _LISTS.search(head)
    on_one_line = first.endswith("}") or "\n" not in head
    if not head or (head.startswith("{") and on_one_line and not listed and '"passages"' not in first):
        yield from jsonl.read(source)
        return
    place = (["item"] if head.startswith("[") else []) + ([listed[1], "item"] if listed else [])
    for number, record in enumerate(_values(source, ".".join(place)), 1):
        if isinstance(record, dict) and "passages" in record:
            from ontolink.formats.bioc import note_from_document

            note = note_from_document(source, None, record)
        else:
            note = jsonl.note_from_record(source, None, number, record)
        yield source.bad(None, f"record {number}: {note.reason}") if isinstance(note, BadNote) else note


def _values(source: Source, place: str) -> Iterator[Any]:
    import ijson

    values = ijson.sendable_list()
    parser = ijson.items_coro(values, place, multiple_values=True, use_float=True)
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
        hint = f"; {NAME_THE_ENCODING}" if "\0" in source.head else ""
        raise InputError(f"not valid JSON after {count + len(values)} records{hint}") from None
    yield from values
    if not count + len(values) and _LISTS.search(source.head) and re.search(r"\[\s*\{", source.head):
        raise InputError('found no notes; the file should be a list like [{"id": "n1", "text": "..."}]')
