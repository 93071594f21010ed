import io
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from ontolink.cli import main
from ontolink.store import Store
from tests.fake_server import FakeServer
from tests.systems import posix_only


@pytest.fixture
def concept(toy_ontology):
    """A live leaf."""
    return next(c for c in toy_ontology.concepts.values() if c.parents and c.id not in toy_ontology.children)


@pytest.fixture
def link(toy_index, concept, tmp_path, monkeypatch, capsys):
    """Runs the command in a folder that holds notes.jsonl, and gives its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    Path("notes.jsonl").write_text(json.dumps({"id": "a", "text": f"Quentin has {concept.label}."}) + "\n")

    def run(*args):
        status = main(["link", "--index", str(toy_index), *([] if "--model" in args else ["--fast"]), *args])
        return status, *capsys.readouterr()

    return run


def found(output):
    return [(note["id"], [m["concept_id"] for m in note["mentions"]]) for note in map(json.loads, output.splitlines())]


def test_text_and_standard_input_leave_no_file(link, concept, monkeypatch):
    assert found(link("--text", concept.label)[1]) == [("text", [concept.id])]
    assert found(link("--text", "", "--text", concept.label)[1]) == [("text-1", []), ("text-2", [concept.id])]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(concept.label.encode())))
    assert found(link()[1]) == [("stdin", [concept.id])]
    assert found(link("notes.jsonl", "--no-db")[1]) == [("a", [concept.id])]
    assert os.listdir() == ["notes.jsonl"]


@pytest.mark.parametrize(
    ("args", "db"),
    [
        ((), "ontolink.duckdb"),
        (("--out", "results/out.jsonl"), "results/ontolink.duckdb"),
        (("--out", "out.csv", "--db", "kept/runs.db"), "kept/runs.db"),
    ],
)
def test_the_store_lies_beside_the_output_and_is_named(link, args, db):
    status, _, messages = link("notes.jsonl", *args)
    assert status == 0
    assert f"run 1 is stored in {Path(db).resolve()}" in messages
    assert "1 mention in 1 note" in messages and "searched on" in messages
    assert [(run.status, run.settings["fast"]) for run in Store(db, create=False).runs()] == [("complete", True)]


@pytest.mark.parametrize("keep", [False, True])
def test_note_text_is_kept_only_on_request(link, keep):
    _, _, messages = link("notes.jsonl", "--out", "out.jsonl", *["--keep-text"] * keep)
    [note] = Store("ontolink.duckdb").notes(1)
    assert ("Quentin" in Path("out.jsonl").read_text(), "Quentin" in note.text, bool(note.mentions[0].text)) == (
        keep,
    ) * 3
    assert "Quentin" not in messages


def test_bad_empty_and_repeated_notes(link, concept):
    with open("notes.jsonl", "a") as file:
        print('{"id": "b", "text": "Quentin', '{"id": "c", "text": " "}', sep="\n", file=file)
        print(json.dumps({"id": "a", "text": f"No {concept.label}."}), file=file)
    status, output, messages = link("notes.jsonl")
    assert status == 3
    assert found(output) == [("a", [concept.id]), ("c", []), ("a", [concept.id])]
    for part in ("notes.jsonl, line 2", "1 bad note", "1 note had no text", "1 note had the ID of an earlier one"):
        assert part in messages
    assert "Quentin" not in messages


def test_input_options_reach_the_reader(link, concept):
    Path("export.dat").write_bytes(f"nr;wat\nZoë;{concept.label}\n".encode("cp1252"))
    options = "--input-format csv --id-column nr --text-column wat --encoding cp1252"
    assert found(link("export.dat", *options.split())[1]) == [("Zoë", [concept.id])]


def test_on_windows_the_command_expands_patterns(link, concept, monkeypatch):
    monkeypatch.setattr("ontolink.cli.link.sys", SimpleNamespace(**vars(sys) | {"platform": "win32"}))
    assert found(link("*.jsonl", "--no-db")[1]) == [("a", [concept.id])]


def test_the_summary_reports_the_model(link):
    with FakeServer(lambda mention, sentence, options: 1) as server:
        _, _, messages = link("notes.jsonl", "--model", server.url, "--ask", "all")
    assert "fake-model" in messages and "was asked 1 time and changed 1 answer" in messages


@pytest.mark.parametrize(
    "args",
    [
        "notes.jsonl --out notes.jsonl",
        "notes.jsonl --out soft.jsonl",
        "notes.jsonl --out hard.jsonl",
        "notes.jsonl --db notes.jsonl",
        "notes.jsonl --out same --db same",
        "folder/empty.txt --db folder/empty.txt",
        "folder --db folder/empty.txt",
        "folder --out folder/note.txt",
        "folder --out notes.jsonl",
        "folder --out folder --format phenopackets",
        "folder/note.ann --out folder/note.txt",
        "missing.jsonl --out out.jsonl",
        "notes.jsonl --text fits",
        "--text \udcff",
    ],
)
def test_refusals_change_no_file(link, args):
    os.symlink("notes.jsonl", "soft.jsonl")
    os.link("notes.jsonl", "hard.jsonl")
    os.mkdir("folder")
    os.symlink("../notes.jsonl", "folder/linked.jsonl")
    for name, text in [("note.txt", "fits"), ("note.ann", ""), ("empty.txt", "")]:
        Path("folder", name).write_text(text)

    def files():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = files()
    status, _, messages = link(*args.split())
    assert (status, messages.count("\n")) == (1, 1)
    assert files() == before


def test_redirected_input_is_protected_too(link, monkeypatch):
    with open("notes.jsonl") as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "would overwrite the input" in link("--out", "notes.jsonl")[2]


def test_output_inside_the_input_folder_can_be_made_again_and_is_not_read(link, concept):
    for _ in range(2):
        assert link(".", "--out", "out.jsonl", "--db", "runs.db")[0] == 0
        assert found(Path("out.jsonl").read_text()) == [("a", [concept.id])]


def test_two_commands_at_once_both_succeed_with_light_imports(link, toy_index):
    code = """if True:
        import sys
        from ontolink.cli import main
        sys.exit(main() or " ".join({"torch", "pandas", "pyarrow"} & set(sys.modules)) or 0)"""
    command = [sys.executable, "-c", code, "link", "notes.jsonl", "--fast", "--index", toy_index, "--out", "out.jsonl"]
    assert [run.wait() for run in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    assert [(run.status, run.notes) for run in Store("ontolink.duckdb").runs()] == [("complete", 1)] * 2


def test_a_single_note_loads_neither_the_store_nor_the_workers(toy_index):
    code = """if True:
        import sys
        from ontolink.cli import main
        sys.exit(main() or " ".join({"duckdb", "tqdm", "concurrent.futures.process"} & set(sys.modules)) or 0)"""
    subprocess.run([sys.executable, "-c", code, "link", "--text", "fits", "--fast", "--index", toy_index], check=True)


@posix_only
def test_a_closed_pipe_ends_the_command_quietly(link, toy_index):
    command = [sys.executable, "-m", "ontolink", "link", "notes.jsonl", "--fast", "--index", toy_index]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 141)
