"""The rows of a CSV or TSV file, whatever separates its cells."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from ontolink.errors import InputError
from ontolink.formats.header import SEARCHED_ROWS, Row, find_header
from ontolink.formats.source import MAX_LINE_CHARS, NAME_THE_ENCODING, TOO_LONG, BadNote, Source, suffix_of

_ONE_COLUMN = "\x1f"


def _dialect(source: Source, text: str) -> tuple[str, bool]:
    """The separator under which the best header appears, and whether a space follows it."""
    usual = "\t" if suffix_of(source.path) in (".tsv", ".tab") else ","
    samples, headers = {}, {}
    for separator in (usual, *",\t;|".replace(usual, "")):
        rows = csv.reader(io.StringIO(source.head, newline=""), delimiter=separator, skipinitialspace=True)
        samples[separator] = list(islice(rows, SEARCHED_ROWS))
        if header := find_header(samples[separator], source.options, text):
            headers[separator] = header
    if not headers:
        widths = {separator: {len(row) for row in rows if row} for separator, rows in samples.items()}
        return next((separator for separator, found in widths.items() if found and min(found) > 1), _ONE_COLUMN), False
    separator = max(headers, key=lambda separator: (headers[separator].merit, len(headers[separator].names)))
    header = headers[separator]
    if len(header.names) == 1:
        return _ONE_COLUMN, False
    exact = csv.reader(io.StringIO(source.head, newline=""), delimiter=separator)
    return separator, any(cell.startswith(" ") for cell in next(islice(exact, header.place, None), [])[1:])


def rows(source: Source, text: str = "text") -> Iterator[Row | BadNote]:
    """A row with broken quotes costs only its first line: reading resumes on the next."""
    if "\0" in source.head[:8]:
        raise InputError(f"this is not plain text; {NAME_THE_ENCODING}")
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARS))
    separator, spaced = _dialect(source, text)
    unread = enumerate(source.lines(), 1)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(unread, None):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=spaced, strict=True):
                yield taken[0][0], cells
                taken.clear()
            return
        except csv.Error as error:
            (number, line), *rest = taken
            if len(line) > MAX_LINE_CHARS:
                yield source.bad(number, TOO_LONG)
            elif "field limit" in str(error):
                raise InputError(f"on line {number}, a quotation mark is never closed, or {TOO_LONG}") from None
            elif separator in ("\t", _ONE_COLUMN):  # Such files often quote nothing, so the mark is text.
                yield number, line.rstrip("\r\n").split(separator)
            else:
                yield source.bad(number, 'a quoted cell is not closed properly; inside one, write " as ""')
            again = deque(chain(rest, again))
            taken.clear()
