"""The usual names of columns and JSON fields, and finding them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ontolink.errors import InputError
from ontolink.formats.source import ReadOptions

# In order of preference, without case, spaces or punctuation.
USUAL = {
    "id": "noteid id docid documentid observationid stringid reportid textid recordid rowid pmid uid identifier "
    "noteno notenumber caseid encounterid visitid patientid subjectid mrn filename",
    "text": "text notetext note notes clinicalnote clinicalnotes clinicaltext reporttext documenttext fulltext "
    "freetext body content contents narrative report document observation abstract summary sentence description",
    "phrase": "phrase phrases text term terms label name finding findings phenotype diagnosis description",
    "concept": "conceptid hpoterm hpoid hpo termid sctid",
    "label": "label",
    "spans": "spans",
    "start": "start",
    "end": "end",
    "mention": "mention span",
    "status": "status",
    "subject": "subject",
    "polarity": "polarity negated",
    "score": "score",
}


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=64)
def find_columns(names: tuple[str, ...], options: ReadOptions, text: str = "text") -> dict[str, int]:
    """The position of each role that has a column. `text` is the entry of `USUAL` that names the text's column."""
    keys = [plain(name) for name in names]
    found: dict[str, int] = {}
    for role, wanted in (("id", options.id_column), ("text", options.text_column)):
        if wanted in names:
            found[role] = names.index(wanted)
        elif wanted is not None and plain(wanted) in keys:
            found[role] = keys.index(plain(wanted))
    named = {"id": options.id_column, "text": options.text_column}
    for role, usual in USUAL.items():
        if role == "phrase" or named.get(role) is not None:
            continue
        choices = (USUAL[text] if role == "text" else usual).split()
        if role == "concept" and "spans" in keys:
            choices.append("term")
        place = next((keys.index(key) for key in choices if key in keys), None)
        if place is not None and place not in found.values():
            found[role] = place
    return found


def check_columns(names: Sequence[str], found: dict[str, int], options: ReadOptions) -> None:
    """Refuse a header that lacks a column that was asked for, or has the ID's or the text's twice."""
    for role, wanted in (("id", options.id_column), ("text", options.text_column)):
        if wanted is not None and role not in found:
            raise InputError(f"nothing is named {wanted!r}; check --{role}-column")
        if role in found:
            name = names[found[role]]
            if sum(other == name or (wanted != name and plain(other) == plain(name)) for other in names) > 1:
                raise InputError(f"two columns are named {name!r}; rename one")
