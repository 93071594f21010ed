"""CSV and TSV files, whatever separates their cells."""

from collections.abc import Iterator
from functools import partial

from ontolink.formats.columns import header_of
from ontolink.formats.source import Source, suffix_of
from ontolink.tabular import Table, delimited


def tables(source: Source) -> Iterator[Table]:
    usual = "\t" if suffix_of(source.path) in (".tsv", ".tab") else ","
    yield delimited(source, partial(header_of, options=source.options), usual)
