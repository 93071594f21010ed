"""The tables that a terminal gets."""

import re
from collections.abc import Iterable, Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ontolink.formats.highlight import details, heading
from ontolink.formats.target import WriteOptions
from ontolink.patients import Patient, Term
from ontolink.records import Mention, Note

_STYLES = {"present": "green", "absent": "red", "uncertain": "yellow", "hypothetical": "yellow"}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _text(value: str, style: str = "") -> Text:
    """Text that is neither markup to rich nor a command to the terminal."""
    return Text(_CONTROLS.sub("\ufffd", " ".join(value.split())), style)


def _label(label: str, finding: Mention | Term) -> Text:
    return _text(label) + (Text(" ") + _text(f"({told})", "dim") if (told := details(finding)) else "")


def _mention_row(mention: Mention) -> list[Text]:
    whose = "" if mention.subject == "patient" else f" ({mention.subject})"
    return [
        _text(mention.text),
        _text(" ".join(f"{start}-{end}" for start, end in mention.spans), "dim"),
        _text(mention.concept_id or "-", "cyan"),
        _label(mention.label or ("" if mention.concept_id else "no match"), mention),
        _text(mention.status + whose, "magenta" if whose else _STYLES[mention.status]),
        _text(f"{mention.score:.2f}"),
    ]


def _term_row(term: Term) -> list[Text]:
    notes, against = (", ".join(dict.fromkeys(e.note_id for e in side)) for side in (term.evidence, term.against))
    return [
        _text(term.concept_id, "cyan"),
        _label(term.label, term),
        _text(term.status, _STYLES[term.status]),
        _text(f"{term.score:.2f}"),
        _text(notes + (f"; disputed in {against}" if against else "")),
    ]


def _console(out: TextIO) -> Console:
    return Console(file=out, highlight=False, width=None if out.isatty() else 120)


def _print(console: Console, title: str, text: str | None, names: Sequence[str], rows: list[list[Text]]) -> None:
    console.print(_text(title, "bold") + ("" if rows else ": no findings"))
    if text is not None:
        console.print(_text(text, "dim"))
    if rows:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
        for name in names:
            table.add_column(name, overflow="fold", no_wrap=name in ("Concept", "Score"))
        for row in rows:
            table.add_row(*row)
        console.print(table)
        console.print()


def write(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    console, names = _console(out), ("Text", "Spans", "Concept", "Label", "Status", "Score")
    for note in notes:
        rows = list(map(_mention_row, note.mentions))
        _print(console, heading(note), note.text if options.keep_text else None, names, rows)


def write_patients(patients: Iterable[Patient], out: TextIO) -> None:
    console, names = _console(out), ("Concept", "Label", "Status", "Score", "Notes")
    for patient in patients:
        _print(console, patient.id, None, names, list(map(_term_row, patient.terms)))
