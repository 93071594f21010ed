"""Notes from Parquet."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from ontolink.errors import InputError
from ontolink.formats import jsonl, tables
from ontolink.formats.columns import find_columns
from ontolink.formats.header import Row
from ontolink.formats.source import BadNote, Source
from ontolink.records import Note

_BATCH_ROWS = 256


def _values(source: Source, kind: str) -> Iterator[list[Any]]:
    """The names of the columns that matter, then each row's values in them."""
    try:
        with source.seekable() as stream:
            file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
            names = file.schema_arrow.names
            places = set(find_columns(tuple(names), source.options, kind).values())
            names = [name for place, name in enumerate(names) if place in places or name == "mentions"] or names
            yield names
            for batch in file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
                yield from map(list, zip(*(batch[name].to_pylist() for name in names), strict=True))
    except (pa.ArrowException, KeyError):
        raise InputError("not a Parquet file, or one that is damaged") from None


def _cell(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, float) and value.is_integer():  # pandas turns whole numbers into these, beside a null.
        return str(int(value)) if abs(value) < 2**53 else f"{value:E}"
    return "" if value is None or value != value else str(value)


def _rows(values: Iterable[list[Any]]) -> Iterator[Row]:
    return ((number, [_cell(value) for value in row]) for number, row in enumerate(values))


def rows(source: Source, kind: str) -> Iterator[Row]:
    return _rows(_values(source, kind))


def read(source: Source) -> Iterator[Note | BadNote]:
    values = _values(source, "text")
    names = next(values)
    if "mentions" in names:
        for number, row in enumerate(values, 1):
            yield jsonl.note_from_record(source, number, number, dict(zip(names, row, strict=True)))
    else:
        yield from tables.notes(source, _rows(chain([names], values)), guarded=False)
