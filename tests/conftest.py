from pathlib import Path

import pytest

from ontolink.indexer.build import build_index
from ontolink.indexer.sources import read_ontology

TOY = Path(__file__).parent / "toy.obo"


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """No test reads or fills the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONTOLINK_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def toy_ontology():
    return read_ontology(TOY)


@pytest.fixture(scope="session")
def toy_index(toy_ontology, tmp_path_factory):
    """The folder of an index of the whole toy ontology."""
    return build_index(toy_ontology, tmp_path_factory.mktemp("toy") / "index").folder
