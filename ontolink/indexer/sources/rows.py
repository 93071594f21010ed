"""Small tables keyed by concept ID, as people save them: CSV, TSV or Excel, with or without a header."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ontolink.errors import OntologyError

_SEPARATORS = "\t,;|"
_HEADER_WITHIN = 30
_ID_COLUMN = re.compile(r"(?!parent|alt|old|replace)\w*(?:concept|term|hpo?|class|disease|snomed|snomedct)(?:id|code)")
_ID_COLUMNS = ("conceptid", "id", "sctid", "curie", "code", "identifier", "cui", "iri", "hpo", "hpoterm", "concept")
_ID_SHAPE = re.compile(r"[^\s,;|]*\d[^\s,;|]*")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d+")


class Row(NamedTuple):
    line: int
    cells: list[str]


def content(path: Path) -> bytes:
    try:
        return gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    except (OSError, EOFError, zlib.error) as error:
        raise OntologyError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from error


def inner_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def text_of(data: bytes, path: Path) -> str:
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text or text.count("\ufffd") > data.count("\ufffd".encode()):
        raise OntologyError(f"{path} is not UTF-8 text. Save it as UTF-8.")
    return text


def read_records(path: Path, columns: Mapping[str, Sequence[str]]) -> list[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells by field: "id", and the keys of `columns`, which list the usual headings.

    The first of `columns` is required. A table without a header has two columns, the ID and that one, in either order.
    """
    needed = next(iter(columns))
    readings = _readings(path)
    for rows in readings:
        if found := _find_header(rows, columns, needed):
            return _records(path, rows[found[0] :], found[1])
    for rows in readings:
        start = next((at for at, row in enumerate(rows[:_HEADER_WITHIN]) if _is_pair(row.cells)), None)
        if start is not None and all(len(row.cells) <= 2 for row in rows[:start]):
            pairs = [row.cells for row in rows[start:] if len(row.cells) == 2]
            shaped = [sum(bool(_ID_SHAPE.fullmatch(cells[side])) for cells in pairs) for side in (0, 1)]
            place = int(shaped[1] > shaped[0])
            return _records(path, [Row(0, ["", ""]), *rows[start:]], {"id": place, needed: 1 - place})
    raise OntologyError(f'{path} needs a header with the columns "id" and "{needed}", or just those two columns.')


def read_ids(path: Path) -> list[tuple[int, str]]:
    """The IDs in a table's ID column or, without a header, those that start a line or a cell, with their lines."""
    readings = _readings(path)
    for rows in sorted(readings, key=lambda rows: -max((len(row.cells) for row in rows), default=0)):
        if found := _find_header(rows, {}, "id"):
            return [(line, record["id"]) for line, record in _records(path, rows[found[0] :], found[1], ragged=True)]
    ids: list[tuple[int, str]] = []
    for line, cells in readings[0] if readings else ():
        words = [word for word in re.split(r'[\s,;|"]+', re.split(r"\s[#!]", " ".join(cells))[0]) if word]
        shaped = [word for word in words if len(word) > 2 and _ID_SHAPE.fullmatch(word)]
        if any(":" in word for word in shaped):  # Then B12 is part of a label.
            ids += [(line, word) for word in shaped if ":" in word or (word.isdigit() and len(word) >= 6)]
        elif shaped == words:
            ids += [(line, word) for word in words]
        elif words[0] in shaped or ids:  # Before the first ID, a line of words is a title.
            ids.append((line, words[0]))
    return ids


def _readings(path: Path) -> list[list[Row]]:
    """The rows that are not empty or comments, for each sheet or each separator that the file can be read with."""
    data = content(path)
    if inner_suffix(path) == ".xlsx":
        tables = _sheets(data, path)
    else:
        text = text_of(data, path)
        tables, errors = [], []
        for separator in [each for each in _SEPARATORS if each in text] or ",":
            try:
                tables.append(_split(text, separator))
            except ValueError as error:
                errors.append(error)
        if not tables:
            raise OntologyError(f"{path}, {errors[0]}")
    return [[row for row in map(_tidy, table) if row.cells and not _is_comment(row)] for table in tables]


def _split(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        rows = []
        for cells in reader:
            rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if separator != "\t":
            raise ValueError(f"line {line}: a quotation mark is not closed or not doubled ({error}).") from error
        # Many TSV files quote nothing, so a quotation mark in them is text.
        rows = [Row(line, cells.split("\t")) for line, cells in enumerate(io.StringIO(text, newline=None), 1)]
    return rows


def _sheets(data: bytes, path: Path) -> list[list[Row]]:
    from openpyxl import load_workbook

    try:
        book = load_workbook(io.BytesIO(data), data_only=True)
    except (zipfile.BadZipFile, KeyError, ValueError) as error:
        raise OntologyError(f"{path} cannot be read as an Excel workbook: {error}") from error
    return [
        [Row(line, [_cell_text(value) for value in values]) for line, values in enumerate(sheet.values, 1)]
        for sheet in book.worksheets
    ]


def _cell_text(value: object) -> str:
    if isinstance(value, int | float) and value >= 1e15:  # Excel keeps 15 digits.
        return f"{value:E}"
    return "" if value is None else str(value)


def _tidy(row: Row) -> Row:
    cells = [" ".join(cell.split()) for cell in row.cells]
    while cells and not cells[-1]:
        cells.pop()
    return Row(row.line, cells)


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#") and not (len(row.cells) > 1 and _id_place(_headings(row)) is not None)


def _is_pair(cells: Sequence[str]) -> bool:
    return len(cells) == 2 and all(cells) and any(map(_ID_SHAPE.fullmatch, cells))


def _headings(row: Row) -> list[str]:
    return [re.sub(r"[\W_]", "", cell.lower()) for cell in row.cells]


def _id_place(headings: list[str]) -> int | None:
    specific = [heading for heading in headings if _ID_COLUMN.fullmatch(heading)]
    return next((headings.index(name) for name in (*specific, *_ID_COLUMNS) if name in headings), None)


def _find_header(
    rows: Sequence[Row], columns: Mapping[str, Sequence[str]], needed: str
) -> tuple[int, dict[str, int]] | None:
    for at, row in enumerate(rows[:_HEADER_WITHIN]):
        headings = _headings(row)
        if (place := _id_place(headings)) is None:
            continue
        places = {"id": place}
        for field, names in columns.items():
            found = (n for name in names for n, heading in enumerate(headings) if heading == name)
            if (place := next((n for n in found if n not in places.values()), None)) is not None:
                places[field] = place
        if needed in places:
            return at, places
    return None


def _records(
    path: Path, rows: Sequence[Row], places: Mapping[str, int], ragged: bool = False
) -> list[tuple[int, dict[str, str]]]:
    header, *body = rows
    records = []
    for line, cells in body:
        if cells == header.cells:
            continue
        if len(cells) > len(header.cells) and not ragged:
            raise OntologyError(
                f"{path}, line {line}: {len(cells)} cells where {len(header.cells)} are expected. "
                "Put a text that holds the separator in quotation marks."
            )
        record = {field: cells[place] if place < len(cells) else "" for field, place in places.items()}
        if not record["id"]:
            raise OntologyError(f"{path}, line {line}: the ID is missing.")
        if _ROUNDED.fullmatch(record["id"]):
            raise OntologyError(f"{path}, line {line}: a spreadsheet rounded the ID {record['id']}. Store IDs as text.")
        records.append((line, record))
    return records


def split_list(cell: str, separators: str = "|") -> list[str]:
    return [item.strip() for item in re.split(f"[{separators}]", cell) if item.strip()]
