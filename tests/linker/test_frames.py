from datetime import date

import pandas as pd
import polars as pl
import pytest

from ontolink.errors import InputError

NOTES = {
    "note_id": [2**60 + 1, 7, 8, 9],
    "person_id": ["007", "008", None, None],
    "note_date": [date(2024, 3, day) for day in (1, 2, 3, 4)],
    "text": ["Ptosis, no seizures.", None, "Well.", "Has ataxia."],
    "status": [1.5, 2.5, 3.5, 4.5],
}


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_a_frame_gives_one_of_its_kind_with_its_own_types(toy_linker, kind):
    notes = kind(NOTES)
    found = toy_linker.link_frame(notes, keep_columns=["status"])
    assert type(found) is kind
    assert list(found.columns)[:5] == ["note_id", "person_id", "note_date", "note_status", "concept_id"]
    assert [found[name].dtype == notes[name].dtype for name in ("note_id", "person_id", "note_date")] == [True] * 3
    assert list(zip(*(found[name] for name in ("note_id", "note_status", "label", "status", "end")), strict=True)) == [
        (2**60 + 1, 1.5, "Ptosis", "present", 6),
        (2**60 + 1, 1.5, "Seizure", "absent", 19),
        (9, 4.5, "Ataxia", "present", 10),
    ]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize("rows", [0, 2])
def test_a_frame_without_findings_has_the_same_columns(toy_linker, kind, rows):
    full, empty = toy_linker.link_frame(kind(NOTES)), toy_linker.link_frame(kind(NOTES)[1 : 1 + rows])
    assert (len(empty), list(empty.columns)) == (0, list(full.columns))
    assert [empty[name].dtype for name in ("note_id", "start")] == [full[name].dtype for name in ("note_id", "start")]


def test_without_an_id_column_rows_are_named_by_the_index_or_their_number(toy_linker):
    texts = {"letter body": [float("nan"), pd.NA, "Ptosis.", "Ataxia."]}
    found = toy_linker.link_frame(pd.DataFrame(texts, index=list("abcc")), text_column="letter body")
    assert (list(found["note_id"]), list(found.index)) == (["c", "c"], [0, 1])
    assert toy_linker.link_frame(pl.LazyFrame({"text": [None, "Ptosis."]}))["note_id"].to_list() == [1]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (pd.DataFrame({"a": ["x"]}), {}, "Name one with text_column"),
        (pd.DataFrame(NOTES), {"id_column": "key"}, "no column named 'key'"),
        (pl.DataFrame(NOTES), {"text_column": "status"}, "holds a float"),
        (["Ptosis."], {}, "pandas or Polars"),
    ],
)
def test_refusals(toy_linker, frame, options, message):
    with pytest.raises(InputError, match=message):
        toy_linker.link_frame(frame, **options)
