"""Each patient's list of terms, as a table with a row for each term."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, TextIO

from ontolink.formats.cells import row_writer
from ontolink.formats.flat import carried_cells, free_names
from ontolink.formats.target import WriteOptions
from ontolink.patients import Term, merge_patients
from ontolink.records import Note

COLUMNS = [
    "patient_id",
    "concept_id",
    "label",
    "status",
    "onset",
    "severity",
    "side",
    "past",
    "score",
    "note_ids",
    "first_date",
    "last_date",
    "words",
    "disputed_in",
    "covers",
]


def _listed(items: Iterable[str]) -> str:
    return " | ".join(dict.fromkeys(filter(None, items)))


def _cells(term: Term, options: WriteOptions) -> list[Any]:
    dates = [each.date for each in term.evidence if each.date]
    return [
        term.concept_id,
        options.label(term.concept_id, term.label),
        term.status,
        term.onset,
        term.severity,
        term.side,
        term.past,
        term.score,
        _listed(each.note_id for each in term.evidence),
        min(dates, default=None),
        max(dates, default=None),
        _listed(" ".join(each.mention.text.split()) for each in term.evidence),
        _listed(each.note_id for each in term.against),
        _listed(term.covers),
    ]


def write(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    """A terminal gets a table to read, and a file named .tsv gets tabs. A patient without terms has one row too."""
    patients = merge_patients(notes, options.ancestors)
    if out.isatty():
        from ontolink.formats.terminal import write_patients

        write_patients(patients, out)
        return
    first = next(patients, None)
    carried = list(first.columns if first else ())
    write_row = row_writer(out, "\t" if options.suffix in (".tsv", ".tab") else ",")
    write_row([*COLUMNS, *free_names(carried, COLUMNS)])
    for patient in chain([first] if first else [], patients):
        about = carried_cells({name: _listed(values) for name, values in patient.columns.items()}, carried)
        for cells in [_cells(term, options) for term in patient.terms] or [[None] * (len(COLUMNS) - 1)]:
            write_row([patient.id, *cells, *about])
