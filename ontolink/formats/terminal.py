"""The table that a terminal gets."""

import re
from collections.abc import Iterable
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ontolink.formats.target import WriteOptions
from ontolink.records import Mention, Note

_STYLES = {"present": "green", "absent": "red", "uncertain": "yellow", "hypothetical": "yellow"}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _text(value: str, style: str = "") -> Text:
    """Text that is neither markup to rich nor a command to the terminal."""
    return Text(_CONTROLS.sub("\ufffd", " ".join(value.split())), style)


def _row(mention: Mention) -> list[Text]:
    whose = "" if mention.subject == "patient" else f" ({mention.subject})"
    return [
        _text(mention.text),
        _text(" ".join(f"{start}-{end}" for start, end in mention.spans), "dim"),
        _text(mention.concept_id or "-", "cyan"),
        _text(mention.label or ("" if mention.concept_id else "no match")),
        _text(mention.status + whose, "magenta" if whose else _STYLES[mention.status]),
        _text(f"{mention.score:.2f}"),
    ]


def write(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    console = Console(file=out, highlight=False, width=None if out.isatty() else 120)
    for note in notes:
        console.print(_text(note.id, "bold") + ("" if note.mentions else ": no findings"))
        if options.keep_text:
            console.print(_text(note.text, "dim"))
        if not note.mentions:
            continue
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
        for name in ("Text", "Spans", "Concept", "Label", "Status", "Score"):
            table.add_column(name, overflow="fold", no_wrap=name in ("Concept", "Score"))
        for mention in note.mentions:
            table.add_row(*_row(mention))
        console.print(table)
        console.print()
