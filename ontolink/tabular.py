"""The rows of a table as people save it: text with any usual separator, or an Excel workbook."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from ontolink.decoding import MAX_LINE_CHARS, TextFile
from ontolink.errors import InputError

SEPARATORS = ",\t;|"
SEARCHED_ROWS = 50
ROUNDED = re.compile(r"\d(?:[.,]\d+)[eE]\+\d+|\d[eE]\+\d\d")
"""What a spreadsheet makes of a long ID."""

CUT_TEXT = "the text may go on in the next cell; a text that holds the separator needs quotation marks around it"
_ONE_COLUMN = "\x1f"
_SHEET_ROWS = 1 << 20


class Row(NamedTuple):
    """The cells that start on a line. A row with a `fault` cannot be used, and one with a `doubt` may be misread."""

    line: int
    cells: list[str]
    fault: str = ""
    doubt: str = ""

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))


class Header(NamedTuple):
    """`columns` has the place of each role that a column plays. Two roles matter here: "id" and "text"."""

    line: int
    names: tuple[str, ...]
    columns: dict[str, int]

    @property
    def merit(self) -> tuple[bool, int]:
        """A title can read like a column's name, so a row that names an ID wins, and then the widest."""
        return "id" in self.columns, sum(map(bool, self.names))


HeaderFinder = Callable[[Sequence[Row]], Header | None]


class Table(NamedTuple):
    """`rows` are all of them, from the first line. `sheet` is None unless the table is in a workbook."""

    header: Header | None
    rows: Iterator[Row]
    sheet: str | None = None
    hidden: bool = False


def plain(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_header(rows: Sequence[Row], columns_of: Callable[[tuple[str, ...]], dict[str, int] | None]) -> Header | None:
    """The first row of the greatest merit, among those in which `columns_of` finds the columns that are needed."""
    headers = []
    for row in rows:
        names = tuple(cell.strip()[:200] for cell in row.cells)
        if columns := columns_of(names):
            headers.append(Header(row.line, names, columns))
    return max(headers, key=lambda header: header.merit, default=None)


def delimited(file: TextFile, find: HeaderFinder, usual: str = ",", skip_spaces: bool = False) -> Table:
    """The table in a text file. Its separator is the one under which the header appears, and `usual` if several do.

    Spaces after a separator are dropped if the header has them too, or with `skip_spaces`.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    top = io.StringIO(file.head, newline="").readlines()
    samples = {separator: _sample(top, separator) for separator in dict.fromkeys(usual + SEPARATORS)}
    found = {separator: header for separator, rows in samples.items() if (header := find(rows))}
    # A line inside a quoted note is no header, however much it looks like one.
    starts = [(header.line, {row.line for row in samples[separator]}) for separator, header in found.items()]
    headers = {s: h for s, h in found.items() if all(h.line <= line or h.line in own for line, own in starts)}
    if not headers:
        even = (s for s, rows in samples.items() if all(len(row.cells) != 1 for row in rows))
        return Table(None, _split(file.lines(), next(even, _ONE_COLUMN), None, False, skip_spaces))
    separator = max(headers, key=lambda separator: (headers[separator].merit, len(headers[separator].names)))
    header = headers[separator]
    spaced = f"{separator} " in top[max(header.line - 1, 0)]
    separator = separator if len(header.names) > 1 else _ONE_COLUMN
    return Table(header, _split(file.lines(), separator, header, spaced, skip_spaces))


def _sample(lines: list[str], separator: str) -> list[Row]:
    reader, rows, line = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 1
    for cells in islice(reader, SEARCHED_ROWS):
        rows.append(Row(line, cells))
        line = reader.line_num + 1
    return rows


def _split(lines: Iterator[str], separator: str, header: Header | None, spaced: bool, skip: bool) -> Iterator[Row]:
    """A row with broken quotes costs only its first line: reading resumes on the next."""
    unread = enumerate(lines, 1)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(unread, None):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=spaced or skip, strict=True):
                row = Row(taken[0][0], cells)
                if header and len(header.names) > 1 and len(taken) > 1:
                    yield from _spread(row, taken, separator, header)
                elif header and not spaced and separator != "\t" and _is_cut(cells, taken[0][1], separator, header):
                    yield row._replace(doubt=CUT_TEXT)
                else:
                    yield row
                taken.clear()
            return
        except csv.Error as error:
            (number, line), *rest = taken
            if len(line) > MAX_LINE_CHARS:
                yield Row(number, ["?"], f"the row is longer than the limit of {MAX_LINE_CHARS:,} characters")
            elif "field limit" in str(error):
                raise InputError(f"on line {number}, a quotation mark is never closed") from None
            elif separator in ("\t", _ONE_COLUMN):  # Such files often quote nothing, so the mark is text.
                yield _unquoted(number, line, separator)
            else:
                fault = 'a quotation mark is not closed properly; inside a quoted cell, write " as ""'
                yield _unquoted(number, line, separator)._replace(fault=fault)
            again = deque(chain(rest, again))
            taken.clear()


def _unquoted(number: int, line: str, separator: str) -> Row:
    return Row(number, line.rstrip("\r\n").split(separator))


def _is_cut(cells: list[str], line: str, separator: str, header: Header) -> bool:
    """Whether the text has no quotes, and the next cell starts with a space and a word as no other does."""
    after = header.columns.get("text", len(cells)) + 1
    if after >= len(cells) or not (word := cells[after].lstrip(" ")[:40])[:1].isalpha():
        return False
    text = cells[after - 1].lstrip(" ")
    return f"{text}{separator} {word}" in line and f"{separator} {text}{separator}" not in line


def _spread(row: Row, lines: list[tuple[int, str]], separator: str, header: Header) -> list[Row]:
    """A row that runs over several lines may be several rows, joined by two quotation marks that are only text."""
    place, rows = header.columns.get("id", 0), []
    for number, line in lines:
        if line.strip():
            rows.append(_unquoted(number, line, separator))
            cells = rows[-1].cells
            if len(cells) != len(header.names) or (separator != "\t" and f"{separator} " in line):
                return [row]
    ids = [each.cells[place] for each in rows]
    if len(rows) < 2 or ("id" in header.columns and any(len(id.split()) != 1 for id in ids)):
        return [row]
    opens = "a quotation mark opens a cell that takes in the lines below, though they look like rows of their own"
    if len({re.sub(r"\d+", "0", id) for id in ids}) > 1:
        return [row._replace(doubt=f"{opens}; they were read as one")]
    if separator == "\t":
        return [rows[0]._replace(doubt="a quotation mark was read as text, and not as the start of a cell"), *rows[1:]]
    return [row._replace(fault=f'{opens}; put the cell in quotation marks, and write " inside it as ""')]


def sheets(stream: IO[bytes], find: HeaderFinder) -> list[Table]:
    """The sheets of a workbook that hold anything. Their rows are read from `stream` as they are asked for."""
    from openpyxl import load_workbook

    tables = []
    with _reading_workbook():
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs declare fewer rows than they write.
        rows = _sheet_rows(sheet.iter_rows())
        if top := list(islice(rows, SEARCHED_ROWS)):
            tables.append(Table(find(top), chain(top, rows), sheet.title, sheet.sheet_state != "visible"))
    return tables


@contextmanager
def _reading_workbook() -> Iterator[None]:
    """openpyxl warns of what it could not save again, and its errors may quote a cell."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (zipfile.BadZipFile, LookupError, ValueError, TypeError, AttributeError, SyntaxError, OSError):
        raise InputError("not an .xlsx workbook, or one that is damaged or has a password") from None


def _sheet_rows(rows: Iterator[Sequence[Any]]) -> Iterator[Row]:
    numbered = enumerate(rows, 1)
    while True:
        with _reading_workbook():
            batch = [Row(number, list(map(_shown, cells))) for number, cells in islice(numbered, 256)]
        if not batch:
            return
        if batch[-1].line > _SHEET_ROWS:
            raise InputError(f"a sheet has more than {_SHEET_ROWS:,} rows, which Excel does not allow")
        yield from (row for row in batch if not row.is_empty)


def _shown(cell: Any) -> str:
    """The cell as the sheet shows an ID: 7 formatted as 00000 is "00007"."""
    from openpyxl.utils.escape import unescape

    value = cell.value
    if value is None or isinstance(value, str):
        return unescape(value or "")
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if type(value) not in (int, float) or value % 1:
        return str(value)
    digits = str(int(value))
    if len(digits) > 15 and (isinstance(value, float) or not digits[15:].strip("0")):
        return f"{value:E}"  # Excel keeps 15 digits, so the rest are lost.
    return digits.zfill(len(cell.number_format)) if re.fullmatch("0+", cell.number_format) else digits
