import json
import shutil
import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("ca782d1.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def expected(unpacked):
    """What the release itself read from the files."""
    return json.loads((unpacked / "expected.json").read_text())


@pytest.fixture
def released(unpacked, tmp_path, monkeypatch):
    """Works in a fresh copy of the release's files, since opening one may migrate it."""
    folder = shutil.copytree(unpacked, tmp_path / "released")
    monkeypatch.chdir(folder)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(folder / "hub"))
    monkeypatch.setenv("ONTOLINK_BACKEND", "transformers")
