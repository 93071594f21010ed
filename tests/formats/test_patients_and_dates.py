import datetime
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ontolink.errors import InputError
from ontolink.formats import read_gold, read_notes, write_results
from ontolink.records import Mention, Note

pytestmark = pytest.mark.usefixtures("warned")

RECORD = {"Note ID": "01", "MRN": "007", "Date": datetime.datetime(2024, 3, 1), "Ward": "04", "Text": "Fits"}


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".json", ".xlsx", ".parquet"])
def test_the_usual_columns_need_no_option(save, warned, suffix):
    file = io.BytesIO()
    if suffix == ".xlsx":
        book = openpyxl.Workbook()
        book.active.append(list(RECORD))
        book.active.append(list(RECORD.values()))
        book.save(file)
    elif suffix == ".parquet":
        pq.write_table(pa.Table.from_pylist([RECORD]), file)
    elif suffix == ".csv":
        file.write(f"{','.join(RECORD)}\n{','.join(map(str, RECORD.values()))}\n".encode())
    else:
        file.write(json.dumps(RECORD, default=str).encode())
    path = save(f"a{suffix}", file.getvalue())
    assert list(read_notes(path, keep_columns=["ward"])) == [
        Note("01", "Fits", (), "007", "2024-03-01", {"ward": "04"})
    ]
    assert not warned()


def test_other_columns_can_be_named(save):
    path = save("a.csv", "id,mrn,Child,Seen,text\n1,9,007,2024-03-01,Fits\n")
    (note,) = read_notes(path, patient_column="child", date_column="seen", keep_columns=["mrn", "id"])
    assert note == Note("1", "Fits", (), "007", "2024-03-01", {"mrn": "9", "id": "1"})
    for option, value in (("patient_column", "Kid"), ("date_column", "Kid"), ("keep_columns", ["Kid"])):
        with pytest.raises(InputError, match=f"'Kid'; check --{option.split('_')[0]}-column"):
            list(read_notes(path, **{option: value}))


def test_a_field_that_a_json_record_lacks_is_named_and_costs_no_note(save, warned):
    path = save("a.jsonl", '{"id": 1, "text": "a", "kid": 7}\n{"id": 2, "text": "b"}')
    assert [note.patient_id for note in read_notes(path, patient_column="kid")] == ["7", None]
    assert "line 2: the note has no field named 'kid'" in warned()


def test_notes_with_only_a_patients_id_get_their_own(save):
    path = save("a.csv", "patient_id,text\nP1,a\nP2,b\nP1,c\n")
    assert [(n.id, n.patient_id) for n in read_gold(path)] == [("P1", "P1"), ("P2", "P2"), ("P1#2", "P1")]
    assert [note.id for note in read_notes(path, id_column="patient_id")] == ["P1", "P2", "P1"]


@pytest.mark.parametrize("cell", ["", "NA", "unknown", "#N/A", "1.23457E+17"])
def test_a_placeholder_or_a_rounded_number_joins_no_patients(save, warned, cell):
    notes = read_notes(save("a.csv", f"id,mrn,text\n1,{cell},a\n2,{cell},b\n"))
    assert [note.patient_id for note in notes] == [None, None]
    assert "line 2, line 3" in warned()


def test_the_notes_inside_a_patients_object_are_that_patients(save):
    patients = [{"patient_id": id, "notes": [{"text": "a"}, {"text": "b"}]} for id in ("007", "008")]
    found = [(note.id, note.patient_id) for note in read_notes(save("a.json", json.dumps(patients)))]
    assert found == [("a-1", "007"), ("a-2", "007"), ("a-3", "008"), ("a-4", "008")]


@pytest.mark.parametrize(
    ("written", "order", "date"),
    [
        ("2024-03-01 09:30", None, "2024-03-01T09:30:00"),
        ("2024-03-01T09:30:00Z", None, "2024-03-01T09:30:00+00:00"),
        ("20240301", None, "2024-03-01"),
        ("2024/03/01", "dmy", "2024-03-01"),
        ("1 March 2024", None, "2024-03-01"),
        ("Mar 1 2024", None, "2024-03-01"),
        ("01-Mar-24", None, "2024-03-01"),
        ("13/03/2024", None, "2024-03-13"),
        ("3/13/2024 2:05 PM", None, "2024-03-13T14:05:00"),
        ("01/03/2024", "dmy", "2024-03-01"),
        ("01/03/24", "mdy", "2024-01-03"),
        ("1709251200000", None, "2024-03-01"),
        ("", None, None),
    ],
)
def test_dates_become_iso(save, warned, written, order, date):
    (note,) = read_notes(save("a.csv", f"id,date,text\n1,{written},a\n"), date_order=order)
    assert (note.date, warned()) == (date, "")


@pytest.mark.parametrize("written", ["01/03/2024", "01.03.2024", "March 2024", "45352", "soon", "31/02/2024", "09:30"])
def test_a_date_is_never_guessed(save, warned, written):
    assert list(read_notes(save("a.csv", f"id,date,text\n1,{written},a\n"))) == [Note("1", "a")]
    assert "line 2: the note is read without its date" in warned()
    assert ("--date-order" in warned()) == written.startswith("01")


def patients(paths, **options):
    return {note.id: note.patient_id for note in read_notes(paths, **options)}


def test_a_folder_for_each_patient(save, tmp_path, warned):
    for name in ("007/a.txt", "007/2023/b.txt", "008/a.txt", "loose.txt"):
        save(name, "Well")
    assert set(patients(tmp_path).values()) == {None}
    expected = {"007/2023/b": "007", "007/a": "007", "008/a": "008", "loose": None}
    assert patients(tmp_path, patient_folders=True) == expected
    assert "have no patient" in warned()
    for named in ([tmp_path / "008"], [tmp_path / "008" / "a.txt"]):
        assert patients(named, patient_folders=True) == {"008/a": "008"}


def test_a_folder_whose_name_says_so_is_a_patients_without_the_option(save, tmp_path):
    for folder in ("Patient_01", "MRN12345", "patient_id=007", "patients", "patient2024", "ward1", "2023"):
        save(f"{folder}/a.txt", "Well")
    assert set(patients(tmp_path).values()) == {"Patient_01", "MRN12345", "007", None}


def test_two_folders_of_one_name_are_two_patients(save, tmp_path, warned):
    for name in ("east/patient1/a.txt", "west/patient1/a.txt", "west/patient1/b.txt"):
        save(name, "Well")
    east, west, again = patients(tmp_path).values()
    assert east != west == again
    assert "another patient" in warned()


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_results_are_read_back_with_their_patient_and_details(tmp_path, name):
    mention = Mention("HP:1", "Seizure", ((0, 4),), "Fits", onset="P2Y", severity="mild", side="left", past=True)
    notes = [Note("1", "Fits", (mention,), "007", "2024-03-01", {"ward": "04"})]
    write_results(notes, tmp_path / name, keep_text=True)
    assert read_gold(tmp_path / name, keep_columns=[] if name == "a.jsonl" else ["ward"]) == notes
