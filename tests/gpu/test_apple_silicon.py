"""faiss-cpu on Apple silicon counts a Metal GPU and has resources for it, but not CUDA's kinds of index."""

import faiss
import numpy as np

from ontolink.indexer.build import build_index
from ontolink.retriever.searcher import Searcher


def refuse(*_):
    raise RuntimeError("this kind of index cannot be cloned to Metal")


def test_building_and_a_large_search_stay_on_the_cpu(toy_ontology, tmp_path, monkeypatch, quick_builds):
    for module in (faiss, faiss.extra_wrappers):
        monkeypatch.setattr(module, "get_num_gpus", lambda: 1)
    monkeypatch.setattr(faiss, "StandardGpuResources", object, raising=False)
    monkeypatch.setattr(faiss, "index_cpu_to_gpu", refuse, raising=False)
    monkeypatch.delattr(faiss, "GpuIndexIVFFlat", raising=False)
    index = build_index(toy_ontology, tmp_path / "index")
    searcher = Searcher(index, 0)
    queries = np.ones((300, np.load(index.path("spaces", "0", "vectors.npy")).shape[1]), np.float32)
    assert searcher.device == "cpu"
    assert searcher.nearest(queries, 3, "quick").min() >= 0
