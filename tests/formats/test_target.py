import os
import stat
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from ontolink.errors import InputError, ModelError
from ontolink.formats import OUTPUT_FORMATS, check_output, read_notes, write_results
from ontolink.indexer.ontology import Ontology
from ontolink.records import Note
from tests.systems import is_private, posix_only

OPTIONS = {"keep_text": True, "ontology": Ontology("hp", "2025-01-16", "", {})}
pytestmark = pytest.mark.filterwarnings("ignore:OMOP")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("format", OUTPUT_FORMATS)
def test_output_is_private_and_a_failed_run_leaves_the_last_one(tmp_path, results, format):
    def failing():
        yield Note("other", "Well")
        raise ModelError("gone")

    for _ in range(2):
        write_results(results, tmp_path / "out", format=format, **OPTIONS)
    before = contents(tmp_path)
    assert {is_private(path) for path in tmp_path.rglob("*")} == {True}
    with pytest.raises(ModelError):
        write_results(failing(), tmp_path / "out", format=format, **OPTIONS)
    assert contents(tmp_path) == before


def test_a_killed_writer_leaves_no_output_and_the_next_clears_up(tmp_path, results):
    code = """if True:
        import os
        from ontolink.formats import write_results
        write_results(map(os._exit, [9]), "out.jsonl")
    """
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 9
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]
    write_results(results, tmp_path / "out.jsonl")
    assert os.listdir(tmp_path) == ["out.jsonl"]


@pytest.mark.parametrize("name", ["out.jsonl", "out.parquet", "out.csv.gz"])
@posix_only
def test_a_write_that_runs_out_of_room_is_a_clear_error(tmp_path, name):
    code = f"""if True:
        import resource
        from ontolink import Note, OntolinkError
        from ontolink.formats import write_results
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
        try:
            write_results((Note(str(n), "") for n in range(20000)), "{name}")
        except OntolinkError as error:
            print(error)
    """
    done = subprocess.run([sys.executable, "-B", "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout.startswith(f"cannot write {name}"), done.stderr) == (True, "")
    assert os.listdir(tmp_path) == []


def test_ids_stay_inside_the_folder_and_apart(tmp_path):
    ids = ["../up", "/root", "..", ".hidden", "a/b", "a_b", "a_b", "a_b", "é" * 500, "a\0"]
    write_results([Note(id, repr(id)) for id in ids], tmp_path / "out", format="brat", keep_text=True)
    assert os.listdir(tmp_path) == ["out"]
    assert sorted(note.text for note in read_notes(tmp_path / "out")) == sorted(map(repr, ids))


def test_a_folder_with_somebodys_work_is_not_replaced(tmp_path, results):
    write_results(results, tmp_path / "out", format="brat", keep_text=True)
    time.sleep(0.05)
    (tmp_path / "out" / "n2.ann").write_text("corrected")
    for folder in (tmp_path, tmp_path / "out"):
        with pytest.raises(InputError, match="did not write, or that were edited"):
            check_output(folder, "brat", True)


def test_an_edit_is_seen_where_ctime_is_the_time_of_creation(tmp_path, results, monkeypatch):
    write_results(results, tmp_path / "out", format="brat", keep_text=True)
    time.sleep(0.05)
    (tmp_path / "out" / "n2.ann").write_text("corrected")
    monkeypatch.setattr(Path, "lstat", lambda path: SimpleNamespace(st_ctime_ns=0, st_mtime_ns=path.stat().st_mtime_ns))
    with pytest.raises(InputError, match="were edited"):
        check_output(tmp_path / "out", "brat", True)


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with open(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        write_results([Note("1", "")], tmp_path / "pipe")
        assert pipe.read() == b'{"id": "1", "mentions": []}\n'
    assert stat.S_ISFIFO((tmp_path / "pipe").stat().st_mode)


@pytest.mark.parametrize(
    ("name", "format"), [("a.CSV", "csv"), ("a.tsv.gz", "tsv"), ("a.sssom.tsv", "sssom"), ("new/a", "jsonl")]
)
def test_the_suffix_names_the_format(tmp_path, name, format):
    assert check_output(tmp_path / name, None, False) == format
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize(
    ("name", "format", "message"),
    [
        ("a.xml", None, "--keep-text"),
        ("a", "word", "not an output format"),
        ("a.xlsx", None, "does not write"),
        (".", "csv", "is a folder"),
        (None, "parquet", "--out"),
    ],
)
def test_check_output_refuses(tmp_path, name, format, message):
    with pytest.raises(InputError, match=message):
        check_output(name and tmp_path / name, format, False)
