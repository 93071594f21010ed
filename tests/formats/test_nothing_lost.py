"""A file is read whole and under the right IDs, or a message says what was not."""

import csv
import gzip
import io
import json
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.errors import InputError
from ontolink.formats import OUTPUT_FORMATS, read_gold, read_notes, write_results
from ontolink.formats.json_stream import JsonStream
from ontolink.records import Mention, Note

pytestmark = pytest.mark.usefixtures("warned")


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_a_text_file_is_a_table_only_from_its_first_line(read, warned):
    letter = "She is unsteady.\nMRN | Report\n123 | normal\n"
    assert read("a.txt", letter) == [("a", letter)]
    assert read("a.txt", "\nMRN | Report\n123 | normal\n") == [("123", "normal")]
    assert not warned()
    assert len(read("a.txt", letter + "124 | fits\n")) == 1
    assert "line 2" in warned() and "--input-format csv" in warned()


def test_a_table_inside_a_quoted_note_is_not_the_header(read):
    note = "Results:\nMRN | Date | Report\n123 | May | normal"
    assert read("a.csv", f'id,text\n1,"{note}"\n') == [("1", note)]


def test_every_sheet_with_a_text_column_is_read_and_the_others_are_named(read, warned):
    content = workbook(
        Feb=[("Note ID", "Text"), ("a", "Ptosis")],
        March=[("Case", "Report"), ("b", "Hypotonia")],
        April=[("Note ID", "Observed"), ("c", "Hypertonia")],
        May=[("Text",), ("Ataxia",)],
    )
    assert [text for _, text in read("a.xlsx", content)] == ["Ptosis", "Hypotonia", "Ataxia"]
    assert warned().count("was not read") == 1 and "'April'" in warned()


def test_a_sheet_is_read_past_the_size_that_it_declares(read):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook(A=[("id", "text"), (1, "a"), (2, "b")]))) as old,
        zipfile.ZipFile(file, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'ref="A1:B3"', b'ref="A1:B2"'))
    assert read("a.xlsx", file.getvalue()) == [("1", "a"), ("2", "b")]


@pytest.mark.parametrize("ids", [("1", "2", "30"), ("n-9", "n-10", "n-11")])
def test_two_stray_quotation_marks_join_no_rows(read, warned, ids):
    rows = list(zip(ids, ['"Floppy baby', "Ataxia", 'Height 50"'], strict=True))
    assert read("a.tsv", "id\ttext\n" + "".join(f"{id}\t{text}\n" for id, text in rows)) == rows
    assert "line 2" in warned()
    ((line, reason),) = read("a.csv", "id,text\n" + "".join(f"{id},{text}\n" for id, text in rows))
    assert line == 2 and "quotation mark" in reason


def test_rows_that_may_be_joined_are_named_where_their_ids_do_not_settle_it(read, warned):
    assert len(read("a.tsv", 'id\ttext\nann\t"Floppy\nbob\tHeight 50"\n')) == 1
    assert "line 2" in warned()


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.sampled_from(["Fits", "no fever", ", ", "; ", "\n", '"', ". "]), min_size=1).map("".join)),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_library_wrote_is_read_back(tmp_path_factory, texts, separator):
    notes = [Note(f"n{number}", text) for number, text in enumerate(texts)]
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("id", "text"), *((n.id, n.text) for n in notes)])
    assert list(read_notes(path)) == notes


@pytest.mark.parametrize(
    "content", ["id,text,ward\n1,Fever, fits\n", "id,text,,\n1,Fever,fits,\n", "id;text;ward\n1;Fever; fits;\n"]
)
def test_a_text_that_a_separator_may_have_cut_is_named_by_its_line(read, warned, content):
    read("a.csv", content)
    assert "line 2" in warned() and "quotation marks" in warned()


@pytest.mark.parametrize("content", ['id,text,ward\n1,"Fever", East\n', "id,text,ward\n1, Fever, East\n"])
def test_a_space_after_a_whole_text_is_no_cause_for_doubt(read, warned, content):
    assert [text.strip() for _, text in read("a.csv", content)] == ["Fever"]
    assert not warned()


@pytest.mark.parametrize("suffix", [".csv", ".jsonl", ".xlsx", ".parquet"])
def test_a_second_text_column_is_named_unless_one_was_chosen(read, warned, suffix):
    record, parquet = {"id": "1", "note": "see report", "report": "Ataxia"}, io.BytesIO()
    pq.write_table(pa.Table.from_pylist([record]), parquet)
    content = {
        ".csv": "id,note,report\n1,see report,Ataxia\n",
        ".jsonl": json.dumps(record),
        ".xlsx": workbook(A=[list(record), list(record.values())]),
        ".parquet": parquet.getvalue(),
    }[suffix]
    assert read(f"a{suffix}", content, text_column="report") == [("1", "Ataxia")]
    assert not warned()
    assert read(f"a{suffix}", content) == [("1", "see report")]
    assert "from 'note', and not from 'report'; --text-column" in warned()


def test_prose_under_any_name_is_a_second_text_column(read, warned):
    read("a.csv", "id,text,ward,extra\n1,Well,East wing,She has had SECRET fits since she was two\n")
    assert "'extra'" in warned() and "ward" not in warned() and "SECRET" not in warned()


def test_notes_inside_a_json_note_are_named(read, warned):
    assert read("a.jsonl", '{"id": 1, "text": "Well", "addendum": [{"text": "Fits"}]}') == [("1", "Well")]
    assert "not from 'addendum'" in warned()


def test_rows_above_the_header_are_named(read, warned):
    assert read("a.csv", "0,Fits\nid,text\n1,Well\n") == [("1", "Well")]
    assert "line 1: passed over" in warned()


def test_joined_tables_may_order_their_columns_differently(read):
    assert read("a.csv", "id,text\n1,Fits\n\ufefftext,id\nWell,2\n") == [("1", "Fits"), ("2", "Well")]


TOLD = [(format, keep) for format in OUTPUT_FORMATS if format not in ("pubtator", "table") for keep in (False, True)]


@pytest.mark.parametrize(("format", "keep_text"), [each for each in TOLD if each != ("biocreative", True)])
def test_earlier_results_in_a_folder_are_passed_over(save, warned, toy_ontology, format, keep_text):
    folder = save("notes/a.txt", "Has ptosis.").parent
    mention = Mention("TOY:0000023", "Ptosis", ((4, 10),), "ptosis", decided_by="scorer")
    notes = [Note("well", "Well."), Note("a", "Has ptosis.", (mention,), "P1", "2024-03-01")]
    out = folder / ("out.parquet" if format == "parquet" else "out")
    keep_text |= format in ("bioc", "bioc-json", "brat")
    write_results(notes, out, format=format, keep_text=keep_text, ontology=toy_ontology)
    assert list(read_notes(folder)) == [Note("a", "Has ptosis.")]
    assert "results of a run" in warned()


def test_results_that_are_named_are_read_and_said_to_be_linked_afresh(tmp_path, warned):
    write_results([Note("a", "Fits", (Mention("HP:1", spans=((0, 4),)),))], tmp_path / "a.csv", keep_text=True)
    assert list(read_notes(tmp_path / "a.csv", labels=False)) == [Note("a", "Fits")]
    assert "ontolink export" in warned()


def test_the_marks_that_other_programs_leave_are_passed_over(save, warned):
    for name in ("_SUCCESS", "_committed_1", "_temporary/0/part", ".part-0.crc", "~$a.docx", "a.txt~", "_b.txt"):
        folder = save(name, "Well").parent
    assert [note.id for note in read_notes(folder)] == ["_b"]
    assert not warned()


BIOC = {"id": "1", "passages": [{"offset": 0, "text": "Ptosis", "annotations": [{"text": "Ptosis"}]}]}
BIOC["passages"][0]["annotations"][0]["locations"] = [{"offset": 1, "length": 6}]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "note_id,start,end,text\n1,1100,1130,Ptosis\n"),
        ("a.json", json.dumps({"documents": [BIOC]})),
        ("a.jsonl", '{"id": "1", "text": "Ptosis", "mentions": ["@nurse"]}'),
        ("a.pubtator", "1|t|Ptosis\n1\t1\t7\tPtosis\tSign\tHP:1\n"),
        ("1.txt", "Ptosis"),
    ],
)
def test_labels_are_read_only_where_they_are_used(read, save, warned, name, content):
    save("1.ann", "T1\tSign 1 7\tPtosis\n")
    assert read(name, content, labels=False) == [("1", "Ptosis")]
    assert not warned()
    assert read(name, content) == [("1", "Ptosis")]
    assert "labels cannot be read" in warned()
    assert read(name, content, labels=True) != [("1", "Ptosis")]
    with pytest.raises(InputError):
        read_gold(save(name, content))


@pytest.mark.parametrize("start", ["[", '{"a":', '[{"documents":['])
def test_deep_json_is_refused_at_a_stated_depth(read, start):
    with pytest.raises(InputError, match="100 levels"):
        read("a.json", start * 100_000)


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.json.gz", '[{"id": "a", "text": "@"}, {"id": "b", "text": "Well"}]'),
        ("a.json.gz", '{"notes": [{"id": "a", "text": "@"}, {"id": "b", "text": "Well"}]}'),
        ("a.jsonl.gz", '{"id": "a", "text": "@"}\n{"id": "b", "text": "Well"}'),
        ("a.xml.gz", "<collection><document><id>a</id><passage><text>@</text></passage></document>"
         "<document><id>b</id><passage><text>Well</text></passage></document></collection>"),
    ],
)  # fmt: skip
def test_a_record_past_the_limit_costs_only_itself(read, monkeypatch, name, template):
    for module in ("decoding", "formats.json_stream", "formats.bioc_xml"):
        monkeypatch.setattr(f"ontolink.{module}.MAX_LINE_CHARS", 100_000)
    (_, reason), last = read(name, gzip.compress(template.replace("@", "x" * 400_000).encode()))
    assert "limit" in reason
    assert last == ("b", "Well")


@pytest.mark.parametrize("padding", [0, 100_000], ids=["small", "large"])
def test_every_list_of_notes_in_a_json_object_is_read(read, padding):
    wards = {
        "fields": [{"name": "x" * padding}],
        "east": [{"id": "1", "text": "a"}],
        "west": [{"id": "2", "text": "b"}],
    }
    assert read("a.json", json.dumps(wards)) == [("1", "a"), ("2", "b")]


def test_an_invalid_record_in_a_json_list_costs_only_itself(read):
    (_, reason), last = read("a.json", '[{"id": 1, "text": "SECRET",}, {"id": 2, "text": "b", "age": NaN}]')
    assert reason.startswith("record 1: not valid JSON") and "SECRET" not in reason
    assert last == ("2", "b")


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"\\[]{},: é'),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text('a"\\]'), inner, max_size=3),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(VALUES, max_size=4), st.integers(1, 9))
def test_json_values_do_not_depend_on_where_blocks_end(values, size):
    text = json.dumps(values, indent=size % 2 or None)
    stream = JsonStream(text[start : start + size] for start in range(0, len(text), size))
    assert [stream.value() for _ in stream.members("]")] == values
    assert not stream.peek()


def test_a_row_of_units_and_a_file_without_notes_are_named(read, warned):
    assert read("a.csv", "id,age,text\n,years,\n") == []
    assert "line 2: passed over" in warned() and "holds no notes" in warned()


@pytest.mark.parametrize("top", ["Report,Ward 4\n\nCase,Note", "Report,Ward 4\nCase,Text"])
def test_a_title_is_not_taken_for_a_header_without_ids(read, top):
    assert read("a.csv", f"{top}\nx,Fits\n") == [("a-1", "Fits")]
