"""Nearest names in one encoder's space, from FAISS: on a GPU where there is one."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numba import njit

from ontolink.arrays import Ragged
from ontolink.errors import DeviceWarning
from ontolink.indexer.encoders import FITTED, TransformerEncoder
from ontolink.indexer.index import ENCODER, SPACES, Index, mapped
from ontolink.indexer.ngrams import directions, sum_rows
from ontolink.indexer.vector_index import (
    FAISS_FILE,
    REFERENCE,
    VECTORS_FILE,
    Space,
    gpu_count,
    has_gpu_support,
    read_lists,
    rounded,
)
from ontolink.retriever.lexicon import Lexicon

_GPU_LIMIT = 2048
"""The most lists that FAISS reads, and the most rows that it returns, on a GPU."""

_GPU_LEAST_BATCH = 256
"""Fewer queries than this are answered sooner by the CPU, with the same result."""


class Searcher:
    def __init__(self, index: Index, number: int) -> None:
        self.space = Space(**index.manifest["spaces"][number])
        self._folder = index.folder / SPACES / str(number)
        self._vectors = mapped(self._folder / VECTORS_FILE)
        self._cpu = read_lists(self._folder / FAISS_FILE)
        self._transformer = None if self.space.encoder == FITTED else TransformerEncoder(self._folder / ENCODER)
        self.device = "gpu" if gpu_count() else "cpu"

    def encode(self, lexicon: Lexicon, phrases: Ragged) -> np.ndarray:
        """Query vectors for lists of lexicon rows."""
        if self._transformer is None:
            units = directions(sum_rows(lexicon.table.vector, *phrases, False))[0]
        else:
            rows: Sequence[np.ndarray] = np.split(phrases.items, phrases.offsets[1:-1])
            units = self._transformer.encode([" ".join(lexicon.words[row] for row in phrase) for phrase in rows])
        return rounded(units, self.space.scale)

    def nearest(self, queries: np.ndarray, count: int, effort: str) -> np.ndarray:
        """Rows of names for each query, with -1 where there are too few. `effort` is one of `RECALLS`."""
        self._cpu.nprobe = self.space.probes[effort]
        if self.device == "cpu" or len(queries) < _GPU_LEAST_BATCH or max(count, self._cpu.nprobe) >= _GPU_LIMIT:
            return self._cpu.search(queries, count)[1]
        self._gpu.nprobe = self._cpu.nprobe
        lists = self._gpu.quantizer.search(queries, self._gpu.nprobe + 1)[0]
        products, rows = self._gpu.search(queries, count + 1)
        # The devices settle a tie for the last list or the last row differently, so those queries go to the CPU.
        tied = (lists[:, -2] == lists[:, -1]) | ((products[:, -2] == products[:, -1]) & (rows[:, -1] >= 0))
        rows = rows[:, :count].copy()
        rows[tied] = self._cpu.search(queries[tied], count)[1]
        return rows

    def similarity(self, queries: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Each query's similarity to its rows, on the scale that the scorer expects."""
        return np.interp(_cosines(queries, rows, self._vectors), self.space.anchors, REFERENCE).astype(np.float32)

    @cached_property
    def _gpu(self) -> Any:
        """The same lists on the GPU. They are copied, since adding the names again could put one in another list."""
        from faiss.contrib.inspect_tools import get_invlist

        flat: Any = faiss.IndexIVFFlat(self._cpu.quantizer, self._cpu.d, self._cpu.nlist, faiss.METRIC_INNER_PRODUCT)
        for number in range(flat.nlist):
            rows = get_invlist(self._cpu.invlists, number)[0]
            codes = self._vectors[rows].astype(np.float32).view(np.uint8)
            flat.invlists.add_entries(number, len(rows), faiss.swig_ptr(rows), faiss.swig_ptr(codes))
        flat.ntotal = self._cpu.ntotal
        return faiss.index_cpu_to_gpu(faiss.StandardGpuResources(), 0, flat)


def warn_of_idle_gpu() -> None:
    """Say so where the machine has an NVIDIA GPU and this FAISS was built without support for one."""
    if not has_gpu_support() and Path("/dev/nvidiactl").exists():
        warnings.warn(
            "a GPU is present, but faiss-cpu is installed, so search runs on the CPU. "
            "To use the GPU, install ontolink[gpu] in an environment without faiss-cpu.",
            DeviceWarning,
            stacklevel=2,
        )


@njit(cache=True, fastmath=True)
def _cosines(queries: np.ndarray, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    cosines = np.full(rows.shape, -1, np.float32)
    for i in range(len(rows)):
        own = np.float32(0)
        for d in range(queries.shape[1]):
            own += queries[i, d] * queries[i, d]
        for j in range(rows.shape[1]):
            row = rows[i, j]
            if row >= 0:
                dot = other = np.float32(0)
                for d in range(queries.shape[1]):
                    value = np.float32(vectors[row, d])
                    dot += queries[i, d] * value
                    other += value * value
                cosines[i, j] = dot / np.sqrt(max(np.float64(own) * other, 1.0))
    return cosines
