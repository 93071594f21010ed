"""The searcher's GPU path, on any machine: a CPU index that settles ties the other way stands in for the device."""

import faiss
import numpy as np
import pytest
from faiss.contrib.inspect_tools import get_invlist

from ontolink.indexer.build import build_index
from ontolink.indexer.index import SPACES
from ontolink.indexer.vector_index import VECTORS_FILE
from ontolink.retriever.searcher import Searcher


def reversed_copy(_resources, _device, flat):
    centres = faiss.IndexFlatIP(flat.d)
    centres.add(flat.quantizer.reconstruct_n()[::-1].copy())
    copy = faiss.IndexIVFFlat(centres, flat.d, flat.nlist, faiss.METRIC_INNER_PRODUCT)
    for number in range(flat.nlist):
        rows, codes = (part[::-1].copy() for part in get_invlist(flat.invlists, number))
        copy.invlists.add_entries(flat.nlist - 1 - number, len(rows), faiss.swig_ptr(rows), faiss.swig_ptr(codes))
    return copy


@pytest.mark.parametrize("count", [1, 5])
def test_ties_do_not_depend_on_the_device(toy_ontology, tmp_path, monkeypatch, count):
    monkeypatch.setattr("ontolink.indexer.vector_index._EXHAUSTIVE_BELOW", 0)
    index = build_index(toy_ontology, tmp_path / "index")
    monkeypatch.setattr(faiss, "StandardGpuResources", lambda: None, raising=False)
    monkeypatch.setattr(faiss, "index_cpu_to_gpu", reversed_copy, raising=False)
    searcher = Searcher(index, 0)
    size = np.load(index.folder / SPACES / "0" / VECTORS_FILE).shape[1]
    queries = np.vstack([np.eye(size), -np.eye(size)]).astype(np.float32)  # small products, so many ties
    found = []
    for searcher.device in ("cpu", "gpu"):
        found.append(np.sort(searcher.nearest(queries, count, "quick")))
    assert (found[0] != found[1]).any(axis=1).sum() == 0
