"""Measures index building, search on a million names, and linking from end to end, on a GPU and beside the CPU.

    python -m benchmarks.gpu WORK NOTES [--names 1000000] [--only build|search|link]

WORK is a folder for the indexes, which `search` and `link` reuse. NOTES is any input of `ontolink link`.
Without a GPU, only the CPU's rows appear.
"""

import argparse
import os
import random
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np
import torch

from benchmarks.rf2_release import write_release
from ontolink import Linker, Note
from ontolink.formats import read_notes
from ontolink.indexer.build import build_index
from ontolink.indexer.encoders import FITTED
from ontolink.indexer.index import SPACES, Index, mapped
from ontolink.indexer.ngrams import directions, numbered, sum_rows, word_vectors
from ontolink.indexer.sources import read_ontology
from ontolink.indexer.sources.hpo import bundled_hpo
from ontolink.indexer.vector_index import RECALLS, VECTORS_FILE, gpu_count, rounded
from ontolink.language import ENGLISH
from ontolink.llm import default_model
from ontolink.retriever.searcher import Searcher

TOP = 10
DEVICES = ("gpu", "cpu") if gpu_count() else ("cpu",)


def timed(job: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return job(), time.perf_counter() - start


def searching_on(device: str) -> Any:
    """Searchers that are made within this context use the device."""
    return patch("ontolink.retriever.searcher.gpu_count", lambda: int(device == "gpu"))


def build(args: argparse.Namespace) -> None:
    hpo = read_ontology(bundled_hpo())
    write_release(args.work / "release", args.names * 37 // 100, args.names, 0)
    for name, ontology, encoders in (
        ("hpo", hpo, [FITTED]),
        ("hpo-transformer", hpo, [FITTED, args.encoder]),
        ("large", read_ontology(args.work / "release"), [FITTED]),
    ):
        index, seconds = timed(partial(build_index, ontology, args.work / name, encoders=encoders))
        print(f"build  {name:16} {len(index.names):>9,} names {seconds:7.1f} s")


def search(args: argparse.Namespace) -> None:
    index = Index(args.work / "large")
    searchers = {}
    for device in DEVICES:
        with searching_on(device):
            searchers[device] = Searcher(index, 0)
    queries = altered_names(index, searchers["cpu"].space.scale, args.queries)
    vectors = mapped(index.folder / SPACES / "0" / VECTORS_FILE)
    names = torch.tensor(vectors, device="cuda" if torch.cuda.is_available() else "cpu").float()
    least, rate = steady_rate(partial(tenth_best, names), queries)
    print(f"search PyTorch on {names.device.type}, exact {rate:>12,.0f} queries/s")
    for effort in RECALLS:
        found = {}
        for device, searcher in searchers.items():
            found[device], rate = steady_rate(partial(searcher.nearest, count=TOP, effort=effort), queries)
            products = np.einsum("qd,qkd->qk", queries, vectors[found[device]].astype(np.float32))
            share = np.mean((products >= least[:, None]) & (found[device] >= 0))
            print(
                f"search FAISS on {device}, {effort:8} {rate:>11,.0f} queries/s, "
                f"{searcher.space.probes[effort]} lists, {share:.2%} of the exact top ten"
            )
        if "gpu" in found:
            same = (np.sort(found["gpu"]) == np.sort(found["cpu"])).all(axis=1)
            print(f"       the same names on both for {same.sum():,} of {len(same):,} queries")


def altered_names(index: Index, scale: float, count: int) -> np.ndarray:
    """Query vectors of names in which one word is replaced by a word of another name."""
    draw, phrases = random.Random(1), []
    for name, other in zip(draw.choices(index.names, k=count), draw.choices(index.names, k=count), strict=True):
        words = ENGLISH.content_words(name)
        words[draw.randrange(len(words))] = draw.choice(ENGLISH.content_words(other))
        phrases.append(tuple(words))
    vocabulary, lists = numbered(phrases)
    return rounded(
        directions(
            sum_rows(word_vectors(index.ngram_table, vocabulary, list(map(ENGLISH.stem, vocabulary))), *lists, False)
        )[0],
        scale,
    )


def tenth_best(names: Any, queries: np.ndarray) -> np.ndarray:
    """Exact search as a matrix product. The vectors are small integers, so TF32 loses nothing."""
    torch.set_float32_matmul_precision("high")
    blocks = torch.tensor(queries, device=names.device).split(1024)
    return torch.cat([(block @ names.T).topk(TOP).values[:, -1] for block in blocks]).cpu().numpy()


def steady_rate(job: Callable[[np.ndarray], np.ndarray], queries: np.ndarray) -> tuple[np.ndarray, float]:
    """The result, and the median rate of three runs after a warm-up. Transfers to and from the GPU count."""
    job(queries[:1024])
    results, seconds = zip(*(timed(partial(job, queries)) for _ in range(3)), strict=True)
    return results[0], len(queries) / median(seconds)


def link(args: argparse.Namespace) -> None:
    notes = [note for note in read_notes([args.notes]) if isinstance(note, Note)]
    for title, folder, settings, devices in (
        ("--fast", "hpo", {"fast": True}, DEVICES),
        ("--model none", "hpo", {"model": "none"}, DEVICES),
        ("--model none, large index", "large", {"model": "none"}, DEVICES),
        ("--model none, two encoders", "hpo-transformer", {"model": "none"}, DEVICES[:1]),
        (f"--model {args.model}", "hpo", {"model": args.model}, DEVICES[:1]),
    ):
        results = []
        for device in devices:
            with searching_on(device), Linker(args.work / folder, **settings) as linker:
                mentions, rate = characters_a_second(linker, notes)
            results.append(mentions)
            print(f"link   {title}, search on {device}: {rate:,.0f} characters/s, {linker.usage['asked']:,} questions")
        if len(results) == 2:
            same = sum(first == second for first, second in zip(*results, strict=True))
            print(f"       the same mentions on both for {same:,} of {len(results[0]):,} notes")


def characters_a_second(linker: Linker, notes: Sequence[Note]) -> tuple[list[Any], float]:
    """The first twentieth of the notes warms the linker up, and is not counted."""
    cut = len(notes) // 20 + 1
    linker.link_batch(notes[:cut])
    linker.usage.clear()
    mentions, seconds = timed(partial(linker.link_batch, notes[cut:]))
    return mentions, sum(len(note.text) for note in notes[cut:]) / seconds


def main() -> None:
    stages = {"build": build, "search": search, "link": link}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("notes", type=Path)
    parser.add_argument("--only", choices=stages, action="append")
    parser.add_argument("--names", type=int, default=1_000_000, help="of the large index")
    parser.add_argument("--queries", type=int, default=20_000)
    parser.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="the second encoder")
    parser.add_argument("--model", default=default_model())
    args = parser.parse_args()
    print(f"{torch.cuda.get_device_name() if torch.cuda.is_available() else 'No GPU'}, {os.cpu_count()} CPU cores")
    for name in args.only or stages:
        stages[name](args)


if __name__ == "__main__":
    main()
