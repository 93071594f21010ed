import os
import time

import pytest

from ontolink import __version__
from ontolink.indexer import default
from ontolink.indexer.eviction import mark_in_use, remove_unused
from ontolink.indexer.publish import write_manifest

DAY = 24 * 3600


def index(folder):
    folder.mkdir()
    (folder / "table").write_bytes(b"1")
    write_manifest(folder, {"built_by": f"ontolink {__version__}"})
    return folder


def age(cache, days):
    for path in cache.rglob("*"):
        os.utime(path, (time.time() - days * DAY,) * 2)


@pytest.mark.parametrize("name", ["hpo-0.1.0", "hpo-0.2.0-0123456789ab"])
def test_opening_the_default_removes_one_that_was_unused_for_a_month(tmp_path, monkeypatch, name):
    monkeypatch.setenv("ONTOLINK_CACHE", str(tmp_path))
    old, current = index(tmp_path / name), index(default.default_folder())
    (tmp_path / f"{name}.lock").touch()
    age(tmp_path, 29)
    default.open_index()
    assert old.exists()
    age(tmp_path, 31)
    assert default.open_index().folder == current.resolve()
    assert not list(tmp_path.glob(f"{name}.*")) and not old.exists()


def test_one_that_an_earlier_version_has_read_stays(tmp_path):
    manifest = index(tmp_path / "hpo-0.1.0") / "manifest.json"
    age(tmp_path, 400)
    os.utime(manifest, (time.time(), manifest.stat().st_mtime))
    remove_unused(tmp_path)
    assert manifest.exists()


def test_one_that_a_living_process_has_open_stays(tmp_path):
    folder = index(tmp_path / "hpo-0.2.0-0123456789ab")
    mark_in_use(folder)
    age(tmp_path, 400)
    remove_unused(tmp_path)
    assert (folder / "table").exists()


def test_a_users_own_files_stay(tmp_path):
    own, added_to = index(tmp_path / "hpo-ours"), index(tmp_path / "hpo-0.1.0")
    (added_to / "notes.txt").touch()
    age(tmp_path, 400)
    remove_unused(tmp_path)
    assert (own / "table").exists() and (added_to / "table").exists()
