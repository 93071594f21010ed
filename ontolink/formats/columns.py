"""The usual names of columns and JSON fields, and finding them."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from ontolink.errors import InputError
from ontolink.formats.source import ReadOptions, Source
from ontolink.records import DETAILS
from ontolink.tabular import Header, Row, find_header, plain

# In order of preference, without case, spaces or punctuation.
USUAL = {
    "id": "noteid id docid documentid observationid stringid reportid textid recordid rowid pmid uid identifier "
    "noteno notenumber letterid caseid encounterid visitid patientid subjectid mrn filename",
    "text": "text notetext note notes clinicalnote clinicalnotes clinicaltext reporttext documenttext lettertext "
    "fulltext freetext body content contents narrative report document observation abstract summary sentence "
    "description letter",
    "patient": "patientid personid subjectid mrn participantid probandid patid patientmrn patientnumber patientno "
    "medicalrecordnumber hospitalnumber nhsnumber",
    "date": "notedate date notedatetime documentdate reportdate letterdate chartdate charttime encounterdate visitdate "
    "clinicdate servicedate dateofservice dateofvisit datetime timestamp",
    "concept": "conceptid hpoterm hpoid hpo termid sctid",
    "mention": "mention span",
    "decided_by": "decidedby",
    "polarity": "polarity negated",
    **{role: role for role in ("label", "spans", "start", "end", "status", "subject", "score", "mentions", "past")},
    **{role: role for role in DETAILS},
}
PHRASE = "phrase phrases text term terms label name finding findings phenotype diagnosis description"
OTHER_TEXT = frozenset(
    f"{USUAL['text']} findings impression conclusion history hpi examination assessment plan addendum comments".split()
)
"""Names of columns that hold clinical text, so that a user should hear if one is not read."""

_PROSE_WORDS = 8


def named_columns(options: ReadOptions) -> dict[str, str]:
    """The columns that options name, by role. The role of a kept column is its name after a plus."""
    roles = {
        "id": options.id_column,
        "text": options.text_column,
        "patient": options.patient_column,
        "date": options.date_column,
        **{f"+{name}": name for name in options.keep_columns},
    }
    return {role: name for role, name in roles.items() if name is not None}


@lru_cache(maxsize=64)
def find_columns(names: tuple[str, ...], options: ReadOptions) -> dict[str, int]:
    """The position of each role that has a column. The patient's and the kept ones may play another role too."""
    keys, named = [plain(name) for name in names], named_columns(options)
    found: dict[str, int] = {}
    for role, wanted in named.items():
        if wanted in names:
            found[role] = names.index(wanted)
        elif plain(wanted) and plain(wanted) in keys:
            found[role] = keys.index(plain(wanted))
    for role, usual in USUAL.items():
        choices = (PHRASE if role == "text" and options.phrases else usual).split()
        if role == "concept" and "spans" in keys:
            choices.append("term")
        place = next((keys.index(key) for key in choices if key in keys), None)
        taken = {at for other, at in found.items() if other in USUAL and {role, other} != {"id", "patient"}}
        if role not in named and place is not None and place not in taken:
            found[role] = place
    return found


def header_of(rows: Sequence[Row], options: ReadOptions) -> Header | None:
    """The row that names the text's column, or in a table of gold labels, the ID's and the concept's."""

    def columns_of(names: tuple[str, ...]) -> dict[str, int] | None:
        found = find_columns(names, options)
        if "id" not in found and not options.text_column and any(len(name) > 100 for name in names):
            return None  # A note whose type is "Report".
        return found if "text" in found or (options.labels == "gold" and {"id", "concept"} <= found.keys()) else None

    header = find_header(rows, columns_of)
    if header is None or "id" in header.columns:
        return header
    # Without an ID, a title ("Report") looks like a header, and so does a phrase such as "diagnosis".
    filled = [row for row in rows if not row.is_empty]
    lines = {row.line for row in filled}
    below_title = [
        row
        for row in filled[1:10]
        if row.line - 1 not in lines
        or (not options.phrases and any(cell.strip().lower() == "text" for cell in row.cells))
    ]
    if (titled := find_header(below_title, columns_of)) and titled.merit == header.merit:
        return titled
    return None if options.phrases and header.merit == (False, 1) and header.line != filled[0].line else header


def check_columns(names: Sequence[str], found: dict[str, int], options: ReadOptions, all_named: bool = True) -> None:
    """Refuse a header that lacks a column that was asked for, or has the ID's or the text's twice.

    Without `all_named`, only the ID's and the text's must be there.
    """
    for role, wanted in named_columns(options).items():
        if role not in found and (all_named or role in ("id", "text")):
            raise InputError(f"nothing is named {wanted!r}; check --{role if role in USUAL else 'keep'}-column")
    for role, asked in (("id", options.id_column), ("text", options.text_column)):
        if role in found:
            name = names[found[role]]
            if sum(other == name or (asked != name and plain(other) == plain(name)) for other in names) > 1:
                raise InputError(f"two columns are named {name!r}; rename one")


def as_cell(value: Any) -> str:
    """A value of JSON or Parquet, as a table would have it."""
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, float) and value.is_integer():  # pandas turns whole numbers into these, beside a null.
        return str(int(value)) if abs(value) < 2**53 else f"{value:E}"
    return "" if value is None or value != value else str(value)


def cells_about(record: dict[str, Any], options: ReadOptions) -> dict[str, str]:
    """The patient, the date and the kept fields of a JSON object, by their role."""
    names = tuple(record)
    found = find_columns(names, options).items()
    return {role: as_cell(record[names[at]]) for role, at in found if role in ("patient", "date") or role[0] == "+"}


def kept(cells: dict[str, str]) -> dict[str, str]:
    """Of a row's cells by their role, those that are carried along, by their column's name."""
    return {role[1:]: cell for role, cell in cells.items() if role.startswith("+")}


def is_patients_id(found: dict[str, int], options: ReadOptions) -> bool:
    """Whether the notes have no ID but their patient's."""
    return options.id_column is None and "id" in found and found["id"] == found.get("patient")


class UnreadText:
    """Watches the columns that play no role, and warns once of each that holds text."""

    def __init__(self, source: Source, names: Sequence[str], found: dict[str, int]) -> None:
        self._source, self._names, self._found = source, names, found
        chosen = source.options.text_column or source.options.phrases or "text" not in found
        self._places = [] if chosen else [place for place in range(len(names)) if place not in found.values()]
        self._usual = {place for place in self._places if plain(names[place]) in OTHER_TEXT}

    def check(self, cells: Sequence[object]) -> None:
        for place in self._places:
            cell = cells[place] if place < len(cells) else None
            least = 1 if place in self._usual else _PROSE_WORDS
            words = cell.split(maxsplit=least) if isinstance(cell, str) else cell if least == 1 else None
            if isinstance(words, list | dict) and len(words) >= least:
                self._places = [other for other in self._places if other != place]
                read, name = self._names[self._found["text"]], self._names[place]
                other = repr(name) if name else f"column {place + 1}"
                self._source.warn(None, f"the text was read from {read!r}, and not from {other}; --text-column chooses")
