"""GPU FAISS gives the CPU's results."""

import random

import numpy as np
import pytest

from ontolink import Linker, Note
from ontolink.indexer.default import open_index
from ontolink.indexer.index import SPACES, Index
from ontolink.indexer.vector_index import RECALLS, VECTORS_FILE, gpu_count
from ontolink.retriever.searcher import Searcher

pytestmark = pytest.mark.skipif(not gpu_count(), reason="needs a GPU and faiss-gpu")


@pytest.fixture(scope="module", params=["toy", "hpo"])
def index(request, toy_index):
    """The toy index has one list, and HPO's has hundreds."""
    return Index(toy_index) if request.param == "toy" else open_index(None)


def on_both(monkeypatch, make):
    first = make()
    monkeypatch.setattr("ontolink.retriever.searcher.gpu_count", lambda: 0)
    return first, make()


@pytest.mark.parametrize("effort", RECALLS)
@pytest.mark.parametrize(("count", "size"), [(1, 5000), (20, 20_000), (2047, 300), (3000, 300)])
def test_the_same_names_are_found(index, monkeypatch, effort, count, size):
    gpu, cpu = on_both(monkeypatch, lambda: Searcher(index, 0))
    vectors = np.load(index.folder / SPACES / "0" / VECTORS_FILE).astype(np.float32)
    queries = np.rint(vectors[np.random.default_rng(0).integers(len(vectors), size=(2, size))].mean(axis=0))
    queries[0] = 0  # ties with everything
    assert (gpu.device, cpu.device) == ("gpu", "cpu")
    found, expected = (np.sort(searcher.nearest(queries, count, effort)) for searcher in (gpu, cpu))
    assert (found != expected).any(axis=1).sum() == 0


@pytest.mark.parametrize("settings", [{"fast": True}, {"model": "none"}])
def test_the_same_mentions_are_linked(index, monkeypatch, settings):
    gpu, cpu = on_both(monkeypatch, lambda: Linker(index.folder, **settings))
    draw = random.Random(0)
    notes = [Note(str(at), "She has {}, {} and {}.".format(*draw.sample(index.names, 3))) for at in range(1000)]
    linked = gpu.link_batch(notes)
    assert gpu.describe()["device"] == "gpu"
    assert sum(map(len, linked)) > len(notes)
    assert linked == cpu.link_batch(notes)
    phrases = [note.text[8:40] for note in notes]
    assert gpu.search_many(phrases) == cpu.search_many(phrases)
