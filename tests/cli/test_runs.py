import json
import shutil

import pytest

from ontolink import Mention, Note
from ontolink.cli import main
from ontolink.store import Store

NEW_RELEASE = """format-version: 1.2
data-version: 2025-01-01
ontology: toy

[Term]
id: T:2
name: Seizure
alt_id: T:1
"""


@pytest.fixture
def runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    store, notes = Store("ontolink.duckdb"), [Note("a", "fits", (Mention("T:1", "Fits", ((0, 4),), "fits"),))]
    store.save_run("link", {"ontology": "toy", "release": "2024", "sources": [str(tmp_path / "in.jsonl")]}, notes)
    store.save_run("experiment", {"model": "small"}, notes, experiment="exams", setting="free")
    store.stop_run(store.start_run("link", {}))
    (tmp_path / "in.jsonl").write_text("{}")
    return lambda *args: (main(["runs", *args]), *capsys.readouterr())


def test_runs_are_listed(runs):
    _, *rows = [line.split() for line in runs()[1].splitlines()]
    assert [[row[0], *row[3:]] for row in rows] == [
        ["1", "link", "complete", "1", "1", "0.0", "toy", "2024", "-", "in.jsonl"],
        ["2", "experiment", "complete", "1", "1", "0.0", "-", "small", "exams/free"],
        ["3", "link", "interrupted", "0", "0", "0.0", "-", "-", "-"],
    ]
    assert [run["setting"] for run in json.loads(runs("--json")[1])] == [None, "free", None]


def test_a_run_is_mapped_and_exported(runs, tmp_path):
    (tmp_path / "toy.obo").write_text(NEW_RELEASE)
    status, changes, messages = runs("--map", "1", "--ontology", "toy.obo")
    assert (status, changes.splitlines()[1].split()) == (0, ["T:1", "T:2", "-", "1"])
    assert "run 4 is run 1 in toy 2025-01-01" in messages
    exported = [json.loads(runs("--export", run)[1])["mentions"][0] for run in "14"]
    assert [(m["concept_id"], m["label"], m["spans"]) for m in exported] == [
        ("T:1", "Fits", [[0, 4]]),
        ("T:2", "Seizure", [[0, 4]]),
    ]


def test_an_exported_packet_meets_the_ancestry_rules_without_the_index(run, toy_index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(toy_index, "index")
    link = ("link", "--text", "No seizures. Febrile seizures at age 2.", "--index", "index", "--model", "none")
    linked = run(*link, "--db", "ontolink.duckdb", "--format", "phenopackets-jsonl")[1]
    shutil.rmtree("index")
    for packet in (linked, run("runs", "--export", 1, "--format", "phenopackets-jsonl")[1]):
        assert [feature["type"]["label"] for feature in json.loads(packet)["phenotypicFeatures"]] == ["Febrile seizure"]


def test_sssom_says_that_a_run_without_text_has_no_phrases(runs):
    assert "none were left out: 1" in runs("--export", "1", "--format", "sssom")[2]


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--db other.duckdb", "no store"),
        ("--export 9", "no run 9"),
        ("--export 1 --format terms", "needs the run's ontology"),
        ("--export 2", "part of an experiment"),
        ("--export 3", "interrupted"),
        ("--export 1 --keep-text", "did not keep"),
        ("--export 1 --out ontolink.duckdb --format jsonl", "replace the store"),
        ("--export 1 --out in.jsonl", "overwrite the input"),
        ("--out out.jsonl", "go with --export"),
    ],
)
def test_refusals(runs, args, message):
    status, _, messages = runs(*args.split())
    assert status == 1 and message in messages
