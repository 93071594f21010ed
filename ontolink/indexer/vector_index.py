"""One encoder's vectors of the names, in a FAISS index.

Vectors are rounded to small integers. Their dot products are then exact in float32, so a search gives the same
result on any device and in any batch.
"""

import random
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import faiss
import numpy as np

from ontolink import files
from ontolink.indexer.names import Kind, Name, Words

VECTORS_FILE, FAISS_FILE = "vectors.npy", "names.faiss"

REFERENCE = (0.0, 0.66, 0.83, 1.0)
"""The similarities that the scorer expects between names that are unrelated, differ in a word, lack a word, or are
the same. Each encoder's own are mapped onto these."""

RECALLS = {"thorough": 0.995, "usual": 0.93, "quick": 0.82}
"""The share of the true top ten that each kind of search finds. What a search misses is mostly far from the query."""

_EXHAUSTIVE_BELOW = 4000
_SAMPLE = 1000

Encode = Callable[[Sequence[Words]], np.ndarray]


class Space(NamedTuple):
    """What the manifest says about one encoder.

    Attributes:
        encoder: Its name, or "fitted".
        scale: A unit vector times this is what gets rounded.
        anchors: Its similarities for the four cases of `REFERENCE`.
        probes: How many lists each kind of search in `RECALLS` reads.
    """

    encoder: str
    scale: float
    anchors: Sequence[float]
    probes: dict[str, int]


def rounded(units: np.ndarray, scale: float) -> np.ndarray:
    return np.clip(np.rint(units * np.float32(scale)), -127, 127)


def build_space(encoder: str, encode: Encode, names: Sequence[Name], folder: Path) -> Space:
    """Write the vectors and their FAISS index into a folder. `encode` gives unit vectors."""
    folder.mkdir(parents=True, exist_ok=True)
    draw = random.Random(0)
    proper = [name.words for name in names if name.kind != Kind.DEFINITION]
    sample = draw.choices([words for words in proper if 3 <= len(words) <= 4] or proper, k=_SAMPLE)
    others = draw.choices(proper, k=_SAMPLE)
    shorter = [_without(words, draw.randrange(len(words))) for words in sample]
    changed = [(*words, draw.choice(other)) for words, other in zip(shorter, others, strict=True)]
    base, *varied = (encode(phrases) for phrases in (sample, others, changed, shorter))
    medians = [float(np.median((base * vectors).sum(axis=1))) for vectors in varied]
    steps = np.array([0, 0.01, 0.02])
    anchors = np.maximum.accumulate(np.minimum(medians, (0.94, 0.96, 0.98)) - steps) + steps
    scale = float(127 / np.quantile(np.abs(base).max(axis=1), 0.99) / 1.1)

    blocks = (encode([name.words for name in names[at : at + 50_000]]) for at in range(0, len(names), 50_000))
    vectors = np.concatenate([rounded(block, scale).astype(np.int8) for block in blocks])
    index = _inverted_index(vectors, scale)
    probes = _probes_needed(index, rounded(np.concatenate([varied[1][::2], varied[2][::2]]), scale))
    np.save(folder / VECTORS_FILE, vectors)
    with (folder / FAISS_FILE).open("wb") as file:  # On Windows, FAISS itself cannot open a path that is not ASCII.
        faiss.write_index(index, faiss.PyCallbackIOWriter(file.write))  # type: ignore[attr-defined]
    return Space(encoder, scale, [*anchors.tolist(), 1.0], probes)


def read_lists(path: Path) -> Any:
    """The FAISS index that `build_space` wrote."""
    if files.MAPS_FILES:
        return faiss.read_index(str(path), faiss.IO_FLAG_MMAP_IFC | faiss.IO_FLAG_READ_ONLY)
    with path.open("rb") as file:
        return faiss.read_index(faiss.PyCallbackIOReader(file.read))  # type: ignore[attr-defined]


def gpu_count() -> int:
    """On Apple silicon FAISS counts a Metal GPU, for which it lacks the kinds of index that are used here."""
    return faiss.get_num_gpus() if has_gpu_support() else 0


def has_gpu_support() -> bool:
    return hasattr(faiss, "GpuIndexIVFFlat")


def _without(words: Words, at: int) -> Words:
    return words[:at] + words[at + 1 :] or words


def _inverted_index(vectors: np.ndarray, scale: float) -> Any:
    count, size = vectors.shape
    lists = 1 if count < _EXHAUSTIVE_BELOW else int(2.5 * count**0.5)
    sample = vectors[np.random.default_rng(0).permutation(count)[: 64 * lists]].astype(np.float32)
    means = faiss.Kmeans(size, lists, niter=8, spherical=True, min_points_per_centroid=1, gpu=gpu_count() > 0)
    means.train(sample)
    centres = faiss.IndexFlatIP(size)
    centroids = np.asarray(means.centroids)
    centres.add(rounded(centroids / np.linalg.norm(centroids, axis=1, keepdims=True), scale))
    codes = faiss.ScalarQuantizer.QT_8bit_direct_signed
    index = faiss.IndexIVFScalarQuantizer(centres, size, lists, codes, faiss.METRIC_INNER_PRODUCT, False)
    index.is_trained = True
    for at in range(0, count, 100_000):
        index.add(vectors[at : at + 100_000].astype(np.float32))
    return index


def _probes_needed(index: Any, queries: np.ndarray) -> dict[str, int]:
    """Rank the lists for each query, and see how far down the true top ten lie."""
    index.nprobe = index.nlist
    _, best, vectors = index.search_and_reconstruct(queries, min(10, index.ntotal))
    index.nprobe = 1
    homes = index.quantizer.assign(vectors.reshape(-1, index.d), 1).reshape(best.shape)
    ranks = np.argsort(index.quantizer.assign(queries, index.nlist), axis=1)
    needed = np.take_along_axis(ranks, homes, axis=1) + 1
    return {kind: int(np.ceil(np.quantile(needed, recall))) for kind, recall in RECALLS.items()}
