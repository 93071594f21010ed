"""Which model an index that was tuned with an adapter asks."""

import shutil
from pathlib import Path

import pytest

from ontolink import Linker
from ontolink.indexer.index import ADAPTER, Index
from ontolink.indexer.publish import write_manifest
from ontolink.llm.tuning import tune_choices
from tests.fake_server import FakeServer

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("embedded")]


@pytest.fixture(scope="module")
def tuned(toy_index, tiny_model, lessons, tmp_path_factory):
    folder = shutil.copytree(toy_index, tmp_path_factory.mktemp("tuned") / "index")
    tune_choices(tiny_model, lessons, folder / ADAPTER, epochs=1)
    write_manifest(folder, Index(toy_index).manifest | {"tuned_model": tiny_model})
    return folder


@pytest.mark.parametrize("spec", [None, "tiny", "./tiny/", "tiny/../tiny", "~/tiny"])
def test_the_adapter_is_used_however_its_models_folder_is_written(tuned, tiny_model, monkeypatch, spec):
    monkeypatch.chdir(Path(tiny_model).parent)
    monkeypatch.setenv("HOME", str(Path(tiny_model).parent))
    with Linker(tuned, spec) as linker:
        assert ("adapter" in linker.model.name, linker.notices) == (True, [])


def test_a_user_is_told_when_another_model_leaves_the_adapter_out(tuned):
    with FakeServer() as server, Linker(tuned, server.url) as linker:
        assert "adapter is not used" in linker.notices[0]
