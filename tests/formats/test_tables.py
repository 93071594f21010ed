import gzip

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from ontolink.errors import InputError
from ontolink.formats import read_gold, read_notes
from ontolink.records import Mention, Note

CSV = 'id,text,status\n007,"Café spots, ataxia",signed\nn2,NA,draft\n'
EXPECTED = [("007", "Café spots, ataxia"), ("n2", "NA")]
TABS = "id\ttext\n007\tCafé spots, ataxia\nn2\tNA\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", CSV),
        ("a.csv.gz", gzip.compress(CSV.encode())),
        ("a.CSV", CSV.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.csv", CSV.replace("\n", "\r")),
        ("a.csv", CSV.replace("id,text", "Note ID ,NOTE_TEXT")),
        ("a.csv", "Clinical notes,,\nReport,Ward 4,\n,,\n" + CSV + ",,\nTotal,,2\n"),
        ("a.csv", CSV.replace("n2", "\n  \nid,text,status\nn2")),
        ("a.csv", 'id, text\n007, "Café spots, ataxia"\nn2, NA'),
        ("a.csv", "sep=;\n" + TABS.replace("\t", ";")),
        ("a.csv", TABS.replace("\t", "|")),
        ("a.csv", TABS),
        ("a.tsv", TABS),
        ("a.txt", TABS.replace("\n", "\r\n").encode("utf-16")),
        ("a.csv", 'subject_id,text,note_id,start,end\n1,"Café spots, ataxia",007,20240101,20240102\n1,NA,n2,,\n'),
    ],
)
def test_tables_as_saved(read, name, content):
    assert read(name, content) == EXPECTED


def test_a_windows_export_names_its_fix(read):
    (line, reason), second = read("a.csv", CSV.encode("cp1252"))
    assert (line, second) == (2, EXPECTED[1])
    assert "cp1252" in reason
    assert read("a.csv", CSV.encode("cp1252"), encoding="cp1252") == EXPECTED


def test_a_cell_keeps_its_line_ends_and_spaces(read):
    assert read("a.csv", 'id,text\r\n1," a\r\nb\n""c"" "\r\n') == [("1", ' a\r\nb\n"c" ')]


def test_a_broken_row_costs_only_itself(read):
    found = read("a.csv", 'id,text\n1,"a\nb"\n2,c, d\n3,"open\n4,e\n,f\n1.23457E+17,g\n7,#NAME?\n8,"h"\n')
    assert [first for first, _ in found] == ["1", 4, 5, "4", 7, 8, 9, "8"]


def test_quotation_marks_in_unquoted_tsv_are_text(read):
    rows = [("1", '"Floppy" baby'), ("2", '"open'), ("3", "Well")]
    assert read("a.tsv", "id\ttext\n" + "".join(f"{id}\t{text}\n" for id, text in rows)) == rows


def test_one_column_has_no_separator_and_numbers_its_notes(read):
    assert read("a.csv", 'Notes\n\nText\nShort, wide nose\n"a\nb"\n') == [("a-1", "Short, wide nose"), ("a-2", "a\nb")]


def test_columns_can_be_named(read):
    content = "Nr,id,Befund,text\n1,x,Ataxie,y\n"
    assert read("a.csv", content, id_column="nr", text_column="BEFUND") == [("1", "Ataxie")]
    for options in ({"id_column": "Key"}, {"text_column": "Key"}):
        with pytest.raises(InputError, match="'Key'"):
            read("a.csv", content, **options)
    with pytest.raises(InputError, match="two columns"):
        read("a.csv", "id,text,text\n1,a,b\n")


def test_excel_with_a_cover_a_title_and_numbers_for_ids(tmp_path, warned):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("About").write_column(0, 0, ["Notes", "Exported on Monday"])
        sheet = book.add_worksheet("January")
        sheet.write("B1", "Clinical notes")
        sheet.write_row("B3", ["ID", "Text"])
        sheet.write("B4", 7, book.add_format({"num_format": "00000"}))
        sheet.write("C4", "a\r\nb")
        sheet.write("B6", 12.0)
        sheet.write_rich_string("C6", "No ", book.add_format({"bold": True}), "fits")
        sheet.write_row("B7", [900000000000013009, "Well"])
        sheet.write_row("B8", [13, None, "A remark beside the table"])
        for name in ("February", "Hidden"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["id", "text"])
            sheet.write_row(1, 0, [name, "Well"])
        sheet.hide()
    *good, rounded, empty, last = read_notes(tmp_path / "a.xlsx")
    assert good == [Note("00007", "a\r\nb"), Note("12", "No fits")]
    assert (rounded.line, "rounded" in rounded.reason) == (7, True)
    assert (empty, last) == (Note("13", ""), Note("February", "Well"))
    assert "'About' was not read" in warned() and "'Hidden' was not read" in warned()
    assert [note.id for note in read_notes(tmp_path / "a.xlsx", sheet="hidden")] == ["Hidden"]


def test_gzipped_excel_with_inline_strings(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [("id", "text"), *EXPECTED]:
        book.active.append(row)
    book.save(tmp_path / "b.xlsx")
    assert read("a.xlsx.gz", gzip.compress((tmp_path / "b.xlsx").read_bytes())) == EXPECTED


@pytest.mark.parametrize(("value", "id"), [("007", "007"), (900000000000013009, "900000000000013009"), (12.0, "12")])
def test_parquet_ids(tmp_path, value, id):
    pq.write_table(pa.table({"Age": [3], "ID": [value], "Text": ["Well"]}), tmp_path / "a.parquet")
    assert list(read_notes(tmp_path / "a.parquet")) == [Note(id, "Well")]


def test_parquet_with_nested_mentions(tmp_path):
    record = {"id": "1", "text": "Fits", "mentions": [{"concept_id": "HP:1", "spans": [[0, 4]]}]}
    pq.write_table(pa.Table.from_pylist([record]), tmp_path / "a.parquet")
    assert read_gold(tmp_path / "a.parquet") == [Note("1", "Fits", (Mention("HP:1", None, ((0, 4),), "Fits"),))]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "big head\r\n\r\n fits, febrile \r\ndiagnosis"),
        ("a.csv", "big head\nfits, febrile\ndiagnosis\n"),
        ("a.csv", 'Phrase,count\nbig head,1\n"fits, febrile",2\ndiagnosis,3\n'),
    ],
)
def test_a_phrase_is_a_note_with_one_span(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert list(read_notes(tmp_path / name, format="phrases")) == [
        Note(f"a-{number}", phrase, (Mention(None, None, ((0, len(phrase)),), phrase),))
        for number, phrase in enumerate(["big head", "fits, febrile", "diagnosis"], 1)
    ]


@pytest.mark.parametrize("header", ["ObservationID Text HPO_Term Polarity Spans", "StringID Text Term Negated Spans"])
def test_biocreative(tmp_path, header):
    rows = ["a\tNo wide gap, fits\tHP:1\tX\t3-7,8-11", "a\tNo wide gap, fits\tHP:2\tNA\t13-17", "b\tWell\tNA\tNA\tNA"]
    (tmp_path / "a.tsv").write_text("\n".join([header.replace(" ", "\t"), *rows]))
    mentions = (
        Mention("HP:1", None, ((3, 7), (8, 11)), "wide gap", "absent"),
        Mention("HP:2", None, ((13, 17),), "fits"),
    )
    expected = [Note("a", "No wide gap, fits", mentions), Note("b", "Well")]
    assert read_gold(tmp_path / "a.tsv") == list(read_notes(tmp_path / "a.tsv")) == expected


def test_the_snomed_challenges_two_files_are_joined(tmp_path):
    (tmp_path / "notes.csv").write_text("note_id,text\n1-DS,Fits and ataxia\n2-DS,Fever\n")
    labels = "note_id,start,end,concept_id\n1-DS,0,4,900000000000013009\n2-DS,0,5,386661006\n1-DS,9,15,20262006\n"
    (tmp_path / "annotations.csv").write_text(labels)
    found = [[(m.concept_id, m.text) for m in note.mentions] for note in read_gold(tmp_path)]
    assert found == [[("900000000000013009", "Fits"), ("20262006", "ataxia")], [("386661006", "Fever")]]
    (tmp_path / "annotations.csv").write_text(labels + "2-DS,0,50,386661006\n")
    with pytest.raises(InputError, match="outside the note"):
        read_gold(tmp_path)
