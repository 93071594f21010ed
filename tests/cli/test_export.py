import csv
import json
import os
from pathlib import Path

import pytest

from ontolink.formats import OUTPUT_FORMATS

NOTES = """note_id,patient_id,date,ward,text
1,P1,2020-01-05,A,"No seizures. Ptosis, and a tremor."
2,P2,2020-02-01,B,Has ataxia.
3,P1,2021-06-01,A,Febrile seizures.
"""


@pytest.fixture
def export(run, toy_index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("notes.csv").write_text(NOTES)
    return lambda *args: run("export", "--index", toy_index, *args)


@pytest.fixture
def link(run, toy_index, export):
    def link(*args):
        assert run("link", "notes.csv", "--index", toy_index, "--model", "none", "--no-db", *args)[0] == 0

    return link


def edit(path, change):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    with open(path, "w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(change(rows))


def features(lines):
    return {
        packet["subject"]["id"]: {"-" * ("excluded" in f) + f["type"]["label"] for f in packet["phenotypicFeatures"]}
        for packet in map(json.loads, lines.splitlines())
    }


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.tsv.gz", "a.parquet", "a.xml", "a.bioc.json"])
def test_results_export_as_they_would_have_been_written(link, export, name):
    link("--out", name, "--keep-text", "--keep-column", "ward")
    link("--out", "linked.terms.csv", "--keep-column", "ward")
    assert export(name, "--out", "exported.terms.csv", "--keep-column", "ward")[0] == 0
    assert Path("exported.terms.csv").read_text() == Path("linked.terms.csv").read_text()
    assert "P1,TOY:0000005,Febrile seizure,present" in Path("linked.terms.csv").read_text()


@pytest.mark.parametrize("format", OUTPUT_FORMATS)
def test_labels_and_their_notes_go_into_every_format(link, export, format):
    link("--out", "a.csv")
    status, _, messages = export("a.csv", "notes.csv", "--keep-text", "--format", format, "--out", "out")
    assert (status, messages) == (0, "ontolink: 5 mentions in 3 notes; toy 2026-01-01\n")


def test_a_spreadsheets_corrections_reach_the_packets(link, export):
    def corrected(rows):
        by_label = {row["label"]: row for row in rows}
        del by_label["Tremor"]
        by_label["Ptosis"] |= {"concept_id": "toy:0000024", "side": "Left ", "past": "TRUE"}
        by_label["Ataxia"]["status"] = "Absent"
        by_label["Added"] = {"note_id": "3", "concept_id": "TOY:0000027"}
        return [row for _, row in sorted(by_label.items())]

    link("--out", "a.csv")
    edit("a.csv", corrected)
    status, packets, messages = export("a.csv", "--format", "phenopackets-jsonl")
    assert (status, features(packets)) == (0, {"P1": {"Cataract", "Febrile seizure", "Scoliosis"}, "P2": {"-Ataxia"}})
    assert '"description": "Past finding", "modifiers": [{"id": "HP:0012835"' in packets
    assert "TOY:0000024 is Cataract" in messages


def test_an_edited_list_of_terms_becomes_packets(link, export):
    link("--out", "a.terms.csv")
    edit("a.terms.csv", lambda rows: [row for row in rows if row["label"] != "Tremor"][::-1])
    packets = export("a.terms.csv", "--format", "phenopackets-jsonl")[1]
    assert features(packets) == {"P1": {"Ptosis", "Febrile seizure"}, "P2": {"Ataxia"}}


def test_two_patients_notes_may_have_one_id(export):
    Path("a.csv").write_text("note_id,patient_id,concept_id\n1,P1,TOY:0000006\n1,P2,TOY:0000007\n1,P1,TOY:0000023\n")
    packets = export("a.csv", "--format", "phenopackets-jsonl")[1]
    assert features(packets) == {"P1": {"Ataxia", "Ptosis"}, "P2": {"Tremor"}}


def test_a_retired_id_becomes_its_successor(export):
    Path("a.csv").write_text("note_id,concept_id\n1,TOY:0000901\n")
    _, packets, messages = export("a.csv", "--format", "phenopackets-jsonl")
    assert (features(packets), "TOY:0000901 is TOY:0000006" in messages) == ({"1": {"Ataxia"}}, True)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("1,,TOY:0004242,,", (), "note '1' has TOY:0004242, which is no live concept"),
        ("1,,Zebedee limps,,", (), "note '1' has an ID, which"),
        ("1,,,Ataxia,", (), "line 2: the row has a label and no concept"),
        ("1,,TOY:0000006,,two years", (), "onset is not one of antenatal"),
        ("1,P1,TOY:0000006,,\n1,P2,TOY:0000006,,\n2,,,,\n1,,TOY:0000007,,", (), "several patients have a note '1'"),
        ("1,,TOY:0000006,,", ("--keep-text",), "no text to keep"),
        ("1,,TOY:0000006,,", ("--out", "a.csv"), "overwrite the input"),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(export, rows, options, message):
    Path("a.csv").write_text(f"note_id,patient_id,concept_id,label,onset,status\n{rows}\n")
    status, _, messages = export("a.csv", "--out", "out.jsonl", *options)
    assert (status, message in messages, "Zebedee" in messages) == (1, True, False), messages
    assert sorted(os.listdir()) == ["a.csv", "notes.csv"]


def test_plain_notes_are_not_linked(export):
    status, lines, messages = export("notes.csv")
    assert (status, [json.loads(line)["mentions"] for line in lines.splitlines()]) == (0, [[], [], []])
    assert "holds no findings" in messages
