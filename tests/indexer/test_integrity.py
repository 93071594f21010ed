import os
import random
import shutil

import pytest

from ontolink.errors import OntologyError
from ontolink.indexer import integrity
from ontolink.indexer.index import MANIFEST, Index


@pytest.fixture
def folder(toy_index, tmp_path, monkeypatch):
    """An index that counts as large, and has been found whole."""
    monkeypatch.setenv("ONTOLINK_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(integrity, "ALWAYS_HASHED_BYTES", 0)
    return Index(shutil.copytree(toy_index, tmp_path / "index")).folder


def flip(path, at):
    with path.open("r+b") as file:
        file.seek(at)
        byte = file.read(1)[0]
        file.seek(at)
        file.write(bytes([byte ^ 1]))


def test_one_changed_bit_in_any_file_is_noticed(folder):
    draw = random.Random(0)
    for name, size in Index(folder).manifest["files"].items():
        if size:
            flip(folder / name, at := draw.randrange(size))
            with pytest.raises(OntologyError, match="is damaged"):
                Index(folder)
            flip(folder / name, at)
    assert Index(folder).ids


def test_a_changed_number_in_the_manifest_is_noticed(folder):
    manifest = (folder / MANIFEST).read_bytes()
    flip(folder / MANIFEST, manifest.index(b'"threshold": 0.') + len(b'"threshold": 0.'))
    with pytest.raises(OntologyError, match="is damaged"):
        Index(folder)


def test_it_is_hashed_again_only_after_a_day(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(integrity, "fingerprint", lambda *_: "what a failing disk would give")
    Index(folder)
    [record] = (tmp_path / "cache" / "verified").iterdir()
    os.utime(record, (0, record.stat().st_mtime - integrity.TRUSTED_SECONDS))
    with pytest.raises(OntologyError, match="is damaged"):
        Index(folder)


def test_it_opens_without_a_cache(folder, monkeypatch):
    monkeypatch.setenv("ONTOLINK_CACHE", str(folder / MANIFEST / "cache"))
    assert Index(folder).ids
