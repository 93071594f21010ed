"""What the commands show: messages on standard error, and tables on standard output."""

import re
import sys
from collections.abc import Iterable, Sequence

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text without the characters that a terminal would obey."""
    return _CONTROLS.sub("\ufffd", text)


def say(message: str) -> None:
    """Tell the user something, on standard error."""
    print(f"ontolink: {printable(message)}", file=sys.stderr)


def counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Each cell stays on its line, and None is shown as a dash."""
    lines = [[printable(" ".join(str("-" if c is None else c).split())) for c in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())
