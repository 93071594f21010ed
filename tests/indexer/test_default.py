import subprocess
import sys

import pytest

from ontolink.indexer.default import open_index
from tests.conftest import TOY

FIRST_RUN = """
import pathlib, sys
from ontolink.indexer import default, sources
sources.bundled_hpo = lambda: pathlib.Path(sys.argv[1])
print(default.open_index().manifest["fingerprint"])
"""


@pytest.fixture
def cache(tmp_path, monkeypatch, quick_builds):
    """An empty cache, with the toy ontology in the place of HPO."""
    monkeypatch.setenv("ONTOLINK_CACHE", str(tmp_path))
    monkeypatch.setattr("ontolink.indexer.sources.bundled_hpo", lambda: TOY)
    return tmp_path


def test_first_runs_at_once_build_it_once(cache):
    command = [sys.executable, "-c", FIRST_RUN, str(TOY)]
    runs = [subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(3)]
    outputs, messages = zip(*(run.communicate() for run in runs), strict=True)
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert set(outputs) == {open_index().manifest["fingerprint"] + "\n"}
    assert sum("building" in message for message in messages) == 1
    assert [path for path in cache.iterdir() if path.is_dir() and path.name != "verified"] == [open_index().folder]


def test_it_is_built_without_a_network_and_then_read_from_the_cache(cache, no_network, capsys):
    open_index()
    assert "building" in capsys.readouterr().err
    open_index()
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("lost", ["manifest.json", "tables/ids.txt"])
def test_a_damaged_one_is_built_again(cache, lost):
    first = open_index()
    ids = first.ids
    (first.folder / lost).unlink()
    assert open_index().ids == ids


def test_one_that_is_damaged_without_a_change_of_size_is_built_again(cache, capsys):
    first = open_index()
    ids, path = first.ids, first.folder / "tables/ids.txt"
    path.write_bytes(path.read_bytes()[::-1])
    assert open_index().ids == ids
    assert "damaged" in capsys.readouterr().err


def test_the_real_one_is_the_phenotypes_of_hpo(hpo_index):
    assert hpo_index.manifest["roots"] == ["HP:0000118"]
    assert set(hpo_index.ids) == hpo_index.ontology.descendants("HP:0000118")
