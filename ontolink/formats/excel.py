"""The rows of an Excel workbook.

openpyxl reads the workbook, its styles and its cells. Its own row iterator holds every distinct string and every
row's height until the end, so the strings wait in a temporary database and the rows are fed to it one by one.
"""

import datetime
import re
import sqlite3
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._reader import WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS

from ontolink.errors import InputError
from ontolink.formats import tables
from ontolink.formats.header import SEARCHED_ROWS, Row, find_header
from ontolink.formats.source import CHUNK, BadNote, Source
from ontolink.formats.xml_stream import elements
from ontolink.records import Note

_FIRST_CUSTOM_FORMAT = 164


def read(source: Source) -> Iterator[Note | BadNote]:
    for rows in sheets(source, "text"):
        yield from tables.notes(source, rows, ragged=True)


def sheets(source: Source, kind: str) -> Iterator[Iterator[Row]]:
    """The sheet that was named, or else the visible ones with a header. A cover sheet's is no match for an ID's."""
    try:
        with source.seekable() as stream, closing(sqlite3.connect("", check_same_thread=False)) as strings:
            book = _Workbook(stream, strings)
            parts = book.parts(source.options.sheet)
            tops = {part: [cells for _, cells in islice(book.rows(part), SEARCHED_ROWS)] for part in parts}
            headers = {part: find_header(top, source.options, kind) for part, top in tops.items()}
            found = {part: header for part, header in headers.items() if header}
            filled = [part for part in parts if any(chain(*tops[part]))]
            for part in [part for part in found if "id" in found[part].columns] or found or filled[:1]:
                yield book.rows(part)
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, ParseError):
        raise InputError("not an .xlsx workbook, or one that is damaged or has a password") from None


class _Workbook:
    def __init__(self, stream: Any, strings: sqlite3.Connection) -> None:
        self.reader, self.strings = ExcelReader(stream, read_only=True, data_only=True, keep_links=False), strings
        with warnings.catch_warnings(action="ignore"):
            self.reader.read_manifest()
            self.reader.read_workbook()
            apply_stylesheet(self.reader.archive, self.reader.wb)
        strings.execute("create table strings (place integer primary key, text)")
        if part := self.reader.package.find(SHARED_STRINGS):
            texts = ("".join(t.text or "" for t in _runs(item)) for item in self._elements(part.PartName[1:], "si"))
            strings.executemany("insert into strings values (?, ?)", enumerate(texts))

    def __getitem__(self, place: int) -> str:
        found = self.strings.execute("select text from strings where place = ?", (place,)).fetchone()
        if found is None:
            raise InputError("the workbook is damaged")
        return str(found[0])

    def parts(self, wanted: str | None) -> list[str]:
        found = [(sheet, link.target) for sheet, link in self.reader.parser.find_sheets() if "chart" not in link.Type]
        if wanted is None:
            return [part for sheet, part in found if sheet.state in (None, "visible")]
        parts = [part for sheet, part in found if sheet.name.casefold() == wanted.casefold()]
        if not parts:
            raise InputError(f"no sheet is named {wanted!r}; it has {', '.join(repr(s.name) for s, _ in found)}")
        return parts

    def rows(self, part: str) -> Iterator[Row]:
        """A stretch of rows that the file leaves out comes as one empty row."""
        book = self.reader.wb
        parser = WorkSheetParser(None, self, True, book.epoch, book._date_formats, book._timedelta_formats)
        last = 0
        for element in self._elements(part, "row"):
            number, cells = parser.parse_row(element)
            parser.row_dimensions.clear()
            values = {cell["column"]: self._text(cell) for cell in cells if cell["value"] is not None}
            if number > last + 1:
                yield last + 1, []
            last = number
            yield number, [values.get(column, "") for column in range(1, max(values, default=0) + 1)]

    def _elements(self, part: str, name: str) -> Iterator[Element]:
        with self.reader.archive.open(part) as stream:
            yield from (element for _, element in elements(iter(partial(stream.read, CHUNK), b""), name))

    def _text(self, cell: dict[str, Any]) -> str:
        """The cell as the sheet shows an ID: 7 formatted as 00000 is "00007"."""
        value = cell["value"]
        if isinstance(value, str):
            return str(unescape(value))
        if isinstance(value, datetime.datetime):
            return value.isoformat(" ").removesuffix(" 00:00:00")
        if type(value) not in (int, float) or value % 1:
            return str(value)
        digits = str(int(value))
        if len(digits) > 15 and (isinstance(value, float) or not digits[15:].strip("0")):
            return f"{value:E}"  # Excel keeps 15 digits, so the rest are lost.
        book = self.reader.wb
        custom = book._cell_styles[cell["style_id"]].numFmtId - _FIRST_CUSTOM_FORMAT
        shown = book._number_formats[custom] if custom >= 0 else ""
        return digits.zfill(len(shown)) if re.fullmatch("0+", shown) else digits


def _runs(item: Element) -> list[Element]:
    """A string's pieces, without its phonetic guides."""
    return item.findall("{*}t") + item.findall("{*}r/{*}t")
