"""An index of a million names: building it, opening it, searching it and linking with it."""

import random
import time
from pathlib import Path

from timing.bench import Bench, ontolink, texts_of

_TOP, _QUERIES = 10, 500


def large(bench: Bench) -> None:
    folder = bench.args.large
    if not (folder / "manifest.json").exists():
        folder = bench.scratch / "large"
        cost = ontolink("index", bench.args.large, "--out", folder)
        bench.row("ontolink index", cost.wall / 60, "minutes wall", most=30)
        bench.row("  the same", cost.cpu / 60, "minutes CPU")
        bench.row("  peak memory", cost.megabytes, "MB", most=8000)
    first = min(ontolink("search", "pain of knee", "--index", folder) for _ in range(bench.args.rounds))
    bench.row("open it and search for one phrase", first.wall, "s wall", most=5)
    bench.row("  the same", first.cpu, "s CPU")
    some = bench.corpus("some", texts_of(bench.args.articles)[::4])
    for name, fast in (("--fast", True), ("--model none", False)):
        result = bench.python("link", some, index=str(folder), fast=fast)
        bench.row(f"a quarter of the articles, {name}", result["chars"] / result["cpu"], "chars/CPU s")
        bench.row("  peak memory, with the mapped files", result["megabytes"], "MB")
    _recall(bench, folder)


def _recall(bench: Bench, folder: Path) -> None:
    """The index sets its probes on names with a word dropped or changed. These queries are made in other ways."""
    import numpy as np

    from ontolink.arrays import ragged
    from ontolink.formats import read_gold
    from ontolink.indexer.index import SPACES, Index, mapped
    from ontolink.indexer.typos import misspell
    from ontolink.indexer.vector_index import VECTORS_FILE
    from ontolink.language import ENGLISH
    from ontolink.retriever.lexicon import Lexicon
    from ontolink.retriever.searcher import Searcher

    index, draw = Index(folder), random.Random(1)
    searcher, lexicon, vectors = Searcher(index, 0), Lexicon(index), mapped(folder / SPACES / "0" / VECTORS_FILE)
    names = [ENGLISH.content_words(name) for name in draw.sample(index.names, 2 * _QUERIES)]
    marked = sorted({mention.text for note in read_gold([bench.args.gold]) for mention in note.mentions})
    kinds = {
        "names with every long word misspelt": [
            [misspell(word, draw) if len(word) > 5 else word for word in name] for name in names[:_QUERIES]
        ],
        "halves of two names": [a[:2] + b[-2:] for a, b in zip(names[:_QUERIES], names[_QUERIES:], strict=True)],
        "mentions in the gold notes": list(map(ENGLISH.content_words, draw.sample(marked, min(_QUERIES, len(marked))))),
    }
    print(f"  {len(vectors):,} names; a search reads {searcher.space.probes['thorough']:,} lists")
    for kind, phrases in kinds.items():
        queries = searcher.encode(lexicon, ragged([list(map(lexicon.row, words)) for words in phrases if words]))
        started = time.process_time()
        rows = searcher.nearest(queries, _TOP, "thorough")
        seconds = time.process_time() - started
        best = np.empty((len(queries), 0), np.float32)
        for at in range(0, len(vectors), 50_000):
            products = np.hstack([best, queries @ vectors[at : at + 50_000].T.astype(np.float32)])
            best = np.partition(products, -_TOP, axis=1)[:, -_TOP:]
        found = np.einsum("qd,qkd->qk", queries, vectors[rows].astype(np.float32))
        share = ((found >= best.min(axis=1, keepdims=True)) & (rows >= 0)).mean()
        bench.row(f"exact top ten found: {kind}", 100 * share, "%", least=99)
        bench.row("  a query takes", 1000 * seconds / len(queries), "ms CPU")
