"""The sheets of an Excel workbook that hold notes."""

from collections.abc import Iterator
from functools import partial

from ontolink.errors import InputError
from ontolink.formats.columns import header_of
from ontolink.formats.source import Source
from ontolink.tabular import Header, Table, plain, sheets


def tables(source: Source) -> Iterator[Table]:
    """The sheet that was named, or else every visible one with a text column. A warning names each of the others."""
    with source.seekable() as stream:
        found = sheets(stream, partial(header_of, options=source.options))
        if (wanted := source.options.sheet) is not None:
            named = [table for table in found if str(table.sheet).casefold() == wanted.casefold()]
            if not named:
                filled = ", ".join(repr(table.sheet) for table in found) or "none"
                raise InputError(f"no sheet is named {wanted!r}, or it is empty; those with cells are {filled}")
            yield from named
            return
        visible = [table for table in found if not table.hidden]
        headers = [table.header for table in visible if table.header]
        read = [table for table in visible if table.header and not _is_cover(table.header, headers)]
        read = read or (visible if source.options.phrases else visible[:1])
        for table in found:
            if table not in read:
                why = "it is hidden" if table.hidden else "it has no table with a text column"
                source.warn(None, f"the sheet {table.sheet!r} was not read, as {why}; see --sheet and --text-column")
        yield from read


def _is_cover(header: Header, headers: list[Header]) -> bool:
    """Whether this is a lone heading such as "Notes", beside tables that have IDs and call their text otherwise."""
    texts = {_text_name(other) for other in headers if "id" in other.columns}
    return bool(texts) and header.merit == (False, 1) and _text_name(header) not in {*texts, "text"}


def _text_name(header: Header) -> str:
    return plain(header.names[header.columns.get("text", 0)])
