"""Small tables keyed by concept ID, with or without a header."""

import io
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from ontolink.decoding import TextFile
from ontolink.errors import OntologyError
from ontolink.indexer.sources.defects import Defects
from ontolink.indexer.sources.files import content, inner_suffix, reading
from ontolink.tabular import ROUNDED, Header, HeaderFinder, Row, Table, delimited, find_header, plain, sheets

Columns = Mapping[str, Sequence[str]]
"""The usual headings of each field."""

_ID_COLUMN = re.compile(r"(?!parent|alt|old|replace)\w*(?:concept|term|hpo?|class|disease|snomed|snomedct)(?:id|code)")
_ID_COLUMNS = ("conceptid", "id", "sctid", "curie", "code", "identifier", "cui", "iri", "hpo", "hpoterm", "concept")
_ID_SHAPE = re.compile(r"[^\s,;|]*\d[^\s,;|]*")


def read_records(path: Path, columns: Columns, defects: Defects) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells by field: "id", and the keys of `columns`, of which "text" is required.

    A table without a header has two columns, the ID and the text, in either order.
    """

    def find(rows: Sequence[Row]) -> Header | None:
        return find_header(rows, partial(_places, columns=columns)) or _two_columns(rows)

    with reading(path):
        tables = _tables(path, find)
        if not any(table.header for table in tables):
            needed = columns["text"][0]
            raise OntologyError(f'{path} needs a header with the columns "id" and "{needed}", or just those two.')
        return [record for table in _with_header(tables, defects) for record in _records(path, table, defects)]


def read_ids(path: Path, defects: Defects) -> list[tuple[int, str]]:
    """The IDs in a table's ID column or, without a header, those that start a line or a cell, with their lines."""
    with reading(path):
        tables = _tables(path, partial(find_header, columns_of=partial(_places, columns={})))
        if not any(table.header for table in tables):
            return [found for table in tables for found in _listed_ids(table)]
        records = (each for table in _with_header(tables, defects) for each in _records(path, table, defects, True))
        return [(line, re.split(r"\s*[,;|\t]", record["id"])[0]) for line, record in records]


def split_list(cell: str, separators: str = "|") -> list[str]:
    return [item.strip() for item in re.split(f"[{separators}]", cell) if item.strip()]


def _tables(path: Path, find: HeaderFinder) -> list[Table]:
    stream = io.BytesIO(content(path))
    if inner_suffix(path) == ".xlsx":
        return sheets(stream, find)
    return [delimited(TextFile(stream), find, "\t", skip_spaces=True)]


def _with_header(tables: list[Table], defects: Defects) -> list[Table]:
    """A sheet that only looks like two columns is not read beside one that has a header."""
    headed = [table for table in tables if table.header]
    read = [table for table in headed if table.header and any(table.header.names)] or headed
    read = [table for table in read if not table.hidden] or read
    for table in tables:
        if table not in read:
            defects.add("did not read sheets that are hidden or lack the header", str(table.sheet))
    return read


def _places(names: tuple[str, ...], columns: Columns) -> dict[str, int] | None:
    headings = [plain(name) for name in names]
    specific = [heading for heading in headings if _ID_COLUMN.fullmatch(heading)]
    id = next((headings.index(name) for name in (*specific, *_ID_COLUMNS) if name in headings), None)
    if id is None or (len(names) == 1 and names[0].startswith("#")):
        return None
    places = {"id": id}
    for field, usual in columns.items():
        found = (n for name in usual for n, heading in enumerate(headings) if heading == name)
        if (place := next((n for n in found if n not in places.values()), None)) is not None:
            places[field] = place
    return places if "text" in places or not columns else None


def _two_columns(rows: Sequence[Row]) -> Header | None:
    """A nameless header above the first pair of an ID and a text."""
    filled = [(row.line, cells) for row in rows if (cells := _cells(row))]
    for at, (line, cells) in enumerate(filled):
        if len(cells) > 2:
            break
        if len(cells) == 2 and all(cells) and any(map(_ID_SHAPE.fullmatch, cells)):
            pairs = [cells for _, cells in filled[at:] if len(cells) == 2]
            shaped = [sum(bool(_ID_SHAPE.fullmatch(cells[side])) for cells in pairs) for side in (0, 1)]
            place = int(shaped[1] > shaped[0])
            return Header(line - 1, ("", ""), {"id": place, "text": 1 - place})
    return None


def _cells(row: Row) -> list[str]:
    """A row's cells without spare spaces or empty ones at the end. A comment has none."""
    cells = [" ".join(cell.split()) for cell in row.cells]
    while cells and not cells[-1]:
        cells.pop()
    return [] if cells and cells[0].startswith("#") else cells


def _records(path: Path, table: Table, defects: Defects, ragged: bool = False) -> list[tuple[int, dict[str, str]]]:
    assert table.header
    start, names, places = table.header
    width = max(2 * (not ragged), *(place + 1 for place, name in enumerate(names) if name or not place))
    records = []
    for row in table.rows:
        cells = _cells(row)
        if row.line < start and len(cells) == width and _ID_SHAPE.fullmatch(cells[places["id"]]):
            defects.add("did not read rows above the header", f"line {row.line}")
        if row.line <= start or not cells or tuple(cells) == names[:width]:
            continue
        record = {field: cells[place] if place < len(cells) else "" for field, place in places.items()}
        if fault := row.fault or _fault(record["id"], len(cells), len(cells) if ragged else width):
            raise OntologyError(f"{path}{f', sheet {table.sheet}' if table.sheet else ''}, line {row.line}: {fault}.")
        if row.doubt:
            defects.add(row.doubt, f"line {row.line}")
        records.append((row.line, record))
    return records


def _fault(id: str, cells: int, width: int) -> str:
    if cells > width:
        return f"{cells} cells where {width} are expected. Put a text that holds the separator in quotation marks"
    if ROUNDED.fullmatch(id):
        return f"a spreadsheet rounded the ID {id}. Store IDs as text"
    return "" if id else "the ID is missing"


def _listed_ids(table: Table) -> list[tuple[int, str]]:
    ids: list[tuple[int, str]] = []
    for row in table.rows:
        words = [word for word in re.split(r'[\s,;|"]+', re.split(r"\s[#!]", " ".join(_cells(row)))[0]) if word]
        shaped = [word for word in words if len(word) > 2 and _ID_SHAPE.fullmatch(word)]
        if any(":" in word for word in shaped):  # Then B12 is part of a label.
            ids += [(row.line, word) for word in shaped if ":" in word or (word.isdigit() and len(word) >= 6)]
        elif shaped == words:
            ids += [(row.line, word) for word in words]
        elif words[0] in shaped or ids:  # Before the first ID, a line of words is a title.
            ids.append((row.line, words[0]))
    return ids
