import os
import socket
from functools import partialmethod
from itertools import islice
from pathlib import Path

import pytest

from ontolink import Linker
from ontolink.cli import main
from ontolink.indexer.build import build_index
from ontolink.indexer.default import open_index
from ontolink.indexer.sources import read_ontology
from ontolink.language.english import english_counts
from tests.systems import WINDOWS

TOY = Path(__file__).parent / "toy.obo"


def pytest_collection_modifyitems(items):
    for item in items:
        if "hpo_index" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's own cache. ONTOLINK_TEST_CACHE keeps the HPO index between runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONTOLINK_CACHE", os.environ.get("ONTOLINK_TEST_CACHE") or str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session", autouse=True)
def line_ends_as_written():
    """Tests count offsets in the files that they write, so Windows must add no carriage returns."""
    with pytest.MonkeyPatch.context() as patch:
        if WINDOWS:
            patch.setattr(Path, "write_text", partialmethod(Path.write_text, newline=""))
        yield


@pytest.fixture(scope="session")
def toy_ontology():
    return read_ontology(TOY)


@pytest.fixture(scope="session")
def toy_index(toy_ontology, tmp_path_factory):
    """The folder of an index of the whole toy ontology."""
    return build_index(toy_ontology, tmp_path_factory.mktemp("toy") / "index").folder


@pytest.fixture(scope="session")
def toy_linker(toy_index):
    return Linker(toy_index, model="none")


@pytest.fixture(scope="session")
def hpo_index(private_cache):
    """The default index, built as on first use."""
    return open_index()


@pytest.fixture(scope="session")
def common_words():
    return dict(islice(english_counts().items(), 3000))


@pytest.fixture
def quick_builds(common_words, monkeypatch):
    """Smaller spelling tables, which are most of the time that a tiny index takes."""
    monkeypatch.setattr("ontolink.language.english.english_counts", lambda: common_words)
    monkeypatch.setattr("ontolink.indexer.spelling.tables._GENERATED_PAIRS", 2000)


@pytest.fixture
def run(capsys):
    """Runs a command, and gives its status, output and messages."""
    return lambda *args: (main([str(arg) for arg in args]), *capsys.readouterr())


@pytest.fixture
def no_network(monkeypatch):
    """Fails the test if it looks up a host or connects to one. The attempt itself is stopped."""
    attempts = []

    def refuse(*args, **_):
        attempts.append(args)
        raise OSError("there is no network")

    for owner, name in ((socket.socket, "connect"), (socket.socket, "connect_ex"), (socket, "getaddrinfo")):
        monkeypatch.setattr(owner, name, refuse)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    yield
    assert not attempts
