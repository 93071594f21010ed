"""The NOTE_NLP table of the OMOP Common Data Model 5.4, as CSV with a row for each mention."""

import datetime
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import count
from typing import TextIO

from ontolink import __version__
from ontolink.formats.cells import as_text, row_writer
from ontolink.formats.labels import is_patients
from ontolink.formats.target import WriteOptions
from ontolink.records import Mention, Note, enclosing

COLUMNS = [
    "note_nlp_id",
    "note_id",
    "section_concept_id",
    "snippet",
    "offset",
    "lexical_variant",
    "note_nlp_concept_id",
    "note_nlp_source_concept_id",
    "nlp_system",
    "nlp_date",
    "nlp_datetime",
    "term_exists",
    "term_temporal",
    "term_modifiers",
]
_MODIFIERS = ("concept_id", "label", "status", "subject", "score", "section", "onset", "severity", "side")
_NO_MATCH = 0
_SNIPPET_MARGIN = 60
_WHOLE_NUMBER = re.compile(r"[0-9]{1,18}")
_ESCAPES = str.maketrans({"%": "%25", ";": "%3B", "=": "%3D"})


def _cut(text: str, limit: int) -> str:
    """Text on one line that fits its column, even with the apostrophes that keep it from being a formula."""
    text = " ".join(text[: 2 * limit].split())[:limit]
    return text[: limit - (len(as_text(text)) - len(text))]


def _modifiers(mention: Mention, note_id: str | None) -> str:
    values = {name: getattr(mention, name) for name in _MODIFIERS} | {"note_id": note_id}
    return ";".join(f"{name}={str(value).translate(_ESCAPES)}" for name, value in values.items() if value is not None)


def _numbered(notes: Iterable[Note]) -> Iterator[tuple[int, Note]]:
    """Negative numbers stand in for other IDs, because they cannot be those of somebody else's notes."""
    stand_ins = count(-1, -1)
    for note in notes:
        number = int(note.id) if _WHOLE_NUMBER.fullmatch(note.id) else next(stand_ins)
        if number == -1:
            warnings.warn(
                "OMOP's note_id is a whole number, so notes with other IDs are numbered -1, -2 and so on, with their "
                "own ID in term_modifiers; name the NOTE table's key with --id-column",
                stacklevel=1,
            )
        yield number, note


def write(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    write_row, row_ids, now = row_writer(out, ","), count(1), datetime.datetime.now(datetime.UTC)
    system = _cut(f"ontolink {__version__} {options.ontology} {options.release}", 250)
    made_by = [system, f"{now:%Y-%m-%d}", f"{now:%Y-%m-%d %H:%M:%S}"]
    write_row(COLUMNS)
    for number, note in _numbered(notes):
        for mention in note.mentions:
            offset = snippet = None
            if mention.spans:
                offset, end = enclosing(mention.spans)
                if options.keep_text:
                    snippet = _cut(note.text[max(0, offset - _SNIPPET_MARGIN) : end + _SNIPPET_MARGIN], 250)
            words = _cut(mention.text, 250) or _cut(mention.label or mention.concept_id or "unknown", 250)
            exists, temporal = "Y" if is_patients(mention) else "N", "past" if mention.past else "current"
            modifiers = _modifiers(mention, note.id if number < 0 else None)[:2000]
            place = [next(row_ids), number, _NO_MATCH, snippet, offset, words]
            write_row([*place, _NO_MATCH, _NO_MATCH, *made_by, exists, temporal, modifiers])
