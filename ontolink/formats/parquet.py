"""The table in a Parquet file."""

from collections.abc import Iterator
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from ontolink.errors import InputError
from ontolink.formats.columns import OTHER_TEXT, as_cell, find_columns, header_of
from ontolink.formats.source import Source
from ontolink.tabular import Row, Table, plain

_BATCH_ROWS = 256


def tables(source: Source) -> Iterator[Table]:
    """Only the columns that matter are read. Their names are line 0, so that a row's line is its number."""
    with source.seekable() as stream:
        rows = _rows(stream, source)
        names = next(rows)
        header = header_of([names], source.options)
        yield Table(header, rows)


def _rows(stream: IO[bytes], source: Source) -> Iterator[Row]:
    try:
        file = pq.ParquetFile(stream, buffer_size=1 << 20, pre_buffer=False)
        names = file.schema_arrow.names
        places = set(find_columns(tuple(names), source.options).values())
        names = [name for place, name in enumerate(names) if place in places or plain(name) in OTHER_TEXT] or names
        yield Row(0, names)
        batches = file.iter_batches(_BATCH_ROWS, columns=names, use_threads=False)
        rows = (row for batch in batches for row in zip(*(batch[name].to_pylist() for name in names), strict=True))
        yield from (Row(number, list(map(as_cell, row))) for number, row in enumerate(rows, 1))
    except (pa.ArrowException, KeyError):
        raise InputError("not a Parquet file, or one that is damaged") from None
