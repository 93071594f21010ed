"""Writing CSV and TSV cells that a spreadsheet shows as text, and reading them back."""

import re
from collections.abc import Callable, Iterable
from typing import Any, TextIO

# Where a semicolon is the separator, Excel starts a new cell after each one, even between another cell's quotes.
_FORMULA = r"""(?:^(?='*(?:[\t\r]|\s*[=+\-@＝＋－＠]))|(?<=;)(?='*"*[=+\-@＝＋－＠]))"""
_UNGUARDED, _GUARDED = re.compile(_FORMULA), re.compile(f"{_FORMULA}'")
_NEEDS_CARE = re.compile(r"""^[\s'=+\-@＝＋－＠]|[",;\t\r\n]""")
# The csv module cannot be told to quote a cell for another separator than its own.
_NEEDS_QUOTES = {",": re.compile(r'[",;\t\r\n]'), "\t": re.compile(r'["\t\r\n]')}


def as_text(cell: str) -> str:
    """The cell with an apostrophe wherever a spreadsheet would start a formula."""
    return _UNGUARDED.sub("'", cell)


def as_written(cell: str) -> str:
    """The inverse of `as_text`."""
    return _GUARDED.sub("", cell) if "'" in cell else cell


def row_writer(out: TextIO, separator: str) -> Callable[[Iterable[Any]], None]:
    """Writes rows in which no cell can run as a formula. None is an empty cell."""
    needs_care, needs_quotes = _NEEDS_CARE.search, _NEEDS_QUOTES[separator].search

    def written(value: Any) -> str:
        if isinstance(value, str):
            if not needs_care(value):
                return value
            text = as_text(value)
            return '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text
        return "true" if value is True else "false" if value is False else str(value)

    def write(cells: Iterable[Any]) -> None:
        out.write(separator.join(["" if cell is None else written(cell) for cell in cells]) + "\n")

    return write
