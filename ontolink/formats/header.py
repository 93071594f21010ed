"""Finding the header among a table's first rows, below any title."""

from collections.abc import Sequence
from typing import NamedTuple

from ontolink.formats.columns import USUAL, find_columns, plain
from ontolink.formats.source import ReadOptions

Row = tuple[int, list[str]]
"""A line number and the cells that start there."""

SEARCHED_ROWS = 50


class Header(NamedTuple):
    """`place` counts the rows above it. Of two headers, the one with the greater `merit` is the likelier."""

    merit: tuple[bool, int, bool, int]
    place: int
    names: tuple[str, ...]
    columns: dict[str, int]


def find_header(rows: Sequence[Sequence[str]], options: ReadOptions, text: str = "text") -> Header | None:
    """A title can read like a column's name, so the row that names an ID too wins, and then the widest."""
    headers = []
    for place, cells in enumerate(rows):
        names = tuple(cell.strip()[:200] for cell in cells)
        columns = find_columns(names, options, text)
        if "text" not in columns and not (options.labels_only and {"id", "concept"} <= columns.keys()):
            continue
        width = sum(map(bool, names))
        below_gap = place > 0 and not "".join(rows[place - 1]).strip()
        if text == "phrase" and width == 1 and place and not (below_gap and place < 5):
            continue  # A phrase that happens to be "diagnosis".
        usual, name = USUAL[text].split(), plain(names[columns.get("text", 0)])
        rank = usual.index(name) if name in usual else 0
        headers.append(Header(("id" in columns, width, below_gap, -rank), place, names, columns))
    full = [header for header in headers if header.merit[0]]
    return max(full or headers, key=lambda header: header.merit[: 2 if full else 4], default=None)
