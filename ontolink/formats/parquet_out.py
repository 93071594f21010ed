"""Results as Parquet, with the columns of the CSV output."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from ontolink.formats import flat
from ontolink.formats.target import WriteOptions
from ontolink.records import Note, Span

_GROUP_ROWS = 10_000
_TYPES: dict[Any, pa.DataType] = {
    int: pa.int64(),
    float: pa.float64(),
    bool: pa.bool_(),
    tuple[Span, ...]: pa.list_(pa.list_(pa.int64())),
}


def arrow_table(
    names: Sequence[str], rows: Sequence[Sequence[Any]], about: Mapping[str, str] | None = None
) -> pa.Table:
    """A mention's columns have their own types, and any other is text."""
    schema = pa.schema([(name, _TYPES.get(flat.MENTION_TYPES.get(name), pa.string())) for name in names], about)
    return pa.table(list(zip(*rows, strict=True)), schema=schema) if rows else schema.empty_table()


def write(notes: Iterable[Note], out: IO[bytes], options: WriteOptions) -> None:
    about = {"ontolink_format": "1", "ontology": options.ontology, "release": options.release}
    names, rows = flat.table(notes, options)
    with pq.ParquetWriter(out, arrow_table(names, [], about).schema) as writer:
        while group := list(islice(rows, _GROUP_ROWS)):
            writer.write_table(arrow_table(names, group, about))
