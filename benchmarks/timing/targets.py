"""The targets for HPO on a CPU."""

import os

from timing.bench import SENTENCE, Bench, ontolink, texts_of

PEERS = ("fenominal", "FastHPOCR-nested")
"""FastHPOCR's longest-match mode is no quicker, and stops with an error on some articles."""

_COPIES = 12


def build(bench: Bench) -> None:
    """The first use after installing: nothing is indexed, and nothing compiled. Later parts use this index."""
    if bench.args.index:
        print("  left out, since --index was given")
        return
    os.environ.update(ONTOLINK_CACHE=str(bench.scratch / "cache"), NUMBA_CACHE_DIR=str(bench.scratch / "numba"))
    cost = ontolink("link", "--fast", "--text", SENTENCE)
    bench.row("build the index, compile, and link one sentence", cost.wall, "s wall", most=60)
    bench.row("  the same", cost.cpu, "s CPU")
    bench.row("  peak memory", cost.megabytes, "MB")


def rate(bench: Bench) -> None:
    """Characters for each CPU second, without start-up. The contestants take turns, so that load falls on all alike."""
    args = bench.args
    for corpus, model, least in ((args.articles, "none", 2), (args.notes, "none", 1), (args.gold, "reader", 0.01)):
        rates: dict[str, float] = {}
        for _ in range(args.rounds):
            result = bench.python("link", corpus, model=model)
            now = {peer: float(bench.peer(peer, corpus).output) for peer in (PEERS if args.peers else ())}
            for name, value in (now | {model: result["chars"] / result["cpu"]}).items():
                rates[name] = max(rates.get(name, 0), value)
        for name, value in rates.items():
            bench.row(f"{corpus.name}, {name}", value, "chars/CPU s")
        if args.peers:
            bench.row(f"  --model {model} over {PEERS[-1]}", rates[model] / rates[PEERS[-1]], "times", least=least)
        bench.row("  peak memory in Python", result["megabytes"], "MB", most=500 if model == "none" else 1000)


def start(bench: Bench) -> None:
    rounds = range(bench.args.rounds)
    ours = min(ontolink("link", "--fast", "--text", SENTENCE, *bench.index_option) for _ in rounds)
    bench.row("first result for one sentence, --fast", ours.wall, "s wall", most=1.5)
    bench.row("  the same", ours.cpu, "s CPU")
    default = min(ontolink("link", "--text", "Some swelling is a risk.", *bench.index_option) for _ in rounds)
    bench.row("first result by default, with the reader asked", default.wall, "s wall", most=3)
    stored = min(bench.link("--fast", "--text", SENTENCE) for _ in rounds)
    bench.row("  into a file and a new store", stored.wall, "s wall", most=1.5)
    bench.row("  the same", stored.cpu, "s CPU")
    if bench.args.peers:
        theirs = min(bench.peer(PEERS[-1], bench.corpus("sentence", [SENTENCE])) for _ in rounds)
        bench.row("the same for FastHPOCR", theirs.wall, "s wall")
        bench.row("  --fast over FastHPOCR", ours.wall / theirs.wall, "times, wall", most=0.5)
        bench.row("  the same", ours.cpu / theirs.cpu, "times, CPU")
    warm = bench.python("sentences", bench.args.gold, fast=True)
    bench.row("warm Linker.link on a new sentence, --fast: median", warm["wall_ms"], "ms wall", most=3)
    bench.row("  the same", warm["cpu_ms"], "ms CPU")
    bench.row("  95th percentile", warm["slow_cpu_ms"], "ms CPU")


def workers(bench: Bench) -> None:
    """The whole command, with its start-up, its output and its store."""
    texts = texts_of(bench.args.articles) * _COPIES
    corpus, chars = bench.corpus("copies", texts), sum(map(len, texts))
    one, two = (bench.link(corpus, "--fast", "--workers", count) for count in (1, 2))
    bench.row(f"{chars / 1e6:.0f} million characters, --fast, one worker", chars / one.wall, "chars/s wall")
    bench.row("  the same", chars / one.cpu, "chars/CPU s")
    bench.row("  peak memory", one.megabytes, "MB", most=500)
    bench.row("--workers 2 over one worker", one.wall / two.wall, "times, wall", least=1.7)
    bench.row("  CPU time of --workers 2 over that of one", two.cpu / one.cpu, "times, CPU")
