"""The targets for HPO on a CPU."""

import json
import os
from pathlib import Path

from timing.bench import SENTENCE, Bench, Failed, ontolink, texts_of

PEERS = ("fenominal", "fasthpocr", "fasthpocr-nested")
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
    full = ontolink("link", "--model", "none", "--text", "A misspelt wrod.")
    bench.row("with all that --model none needs besides", cost.wall + full.wall, "s wall", most=180)


def rate(bench: Bench) -> None:
    """Characters for each CPU second, without start-up. The contestants take turns, so that load falls on all alike."""
    for corpus, judged in ((bench.args.articles, True), (bench.args.gold[0], False)):
        rates: dict[str, float] = {}
        peers, megabytes = list(PEERS if bench.args.peer else ()), 0.0
        for _ in range(bench.args.rounds):
            for name, fast in (("--fast", True), ("--model none", False)):
                result = bench.python("link", corpus, fast=fast)
                rates[name] = max(rates.get(name, 0), result["chars"] / result["cpu"])
                megabytes = max(megabytes, result["megabytes"] * fast)
            for name in list(peers):
                try:
                    rates[name] = max(
                        rates.get(name, 0), json.loads(bench.peer(name, corpus).output)["chars_per_cpu_second"]
                    )
                except Failed as error:
                    print(f"  {name} fails on {corpus.name}: {error}")
                    peers.remove(name)
        for name, value in rates.items():
            bench.row(f"{corpus.name}, {name}", value, "chars/CPU s")
        for ours, peer, least in (
            ("--fast", "fenominal", 1),
            ("--fast", "fasthpocr" if "fasthpocr" in peers else "fasthpocr-nested", 2),
            ("--model none", "fenominal", 1 / 8),
        ):
            if peer in peers:
                bench.row(f"  {ours} over {peer}", rates[ours] / rates[peer], "times", least=least if judged else None)
        bench.row("  peak memory, --fast in Python", megabytes, "MB", most=500)


def accuracy(bench: Bench) -> None:
    for gold in bench.args.gold:
        scores = {}
        for name, options in (("--fast", ["--fast"]), ("--model none", ["--model", "none"])):
            out = bench.scratch / "predictions.jsonl"
            ontolink("link", gold, *options, *bench.index_option, "--no-db", "--out", out)
            scores[name] = _f1(bench, gold, out)
        for name in PEERS[:2] if bench.args.peer else ():
            bench.peer(name, gold)
            scores[name] = _f1(bench, gold, bench.scratch / f"{name}.jsonl")
        for name, score in scores.items():
            bench.row(f"{gold.name}, {name}", score, "note-level F1")
        if bench.args.peer:
            lead = scores["--fast"] - max(scores[name] for name in PEERS[:2])
            bench.row("  --fast above the better peer", 100 * lead, "points", least=10)


def _f1(bench: Bench, gold: Path, predictions: Path) -> float:
    cost = ontolink("eval", gold, "--predictions", predictions, *bench.index_option, "--json")
    return json.loads(cost.output)["note"]["f1"]


def start(bench: Bench) -> None:
    rounds = range(bench.args.rounds)
    ours = min(ontolink("link", "--fast", "--text", SENTENCE, *bench.index_option) for _ in rounds)
    bench.row("first result for one sentence, --fast", ours.wall, "s wall", most=1.5)
    bench.row("  the same", ours.cpu, "s CPU")
    stored = min(bench.link("--fast", "--text", SENTENCE) for _ in rounds)
    bench.row("  into a file and a new store", stored.wall, "s wall", most=1.5)
    bench.row("  the same", stored.cpu, "s CPU")
    if bench.args.peer:
        theirs = min(bench.peer("fasthpocr", bench.corpus("sentence", [SENTENCE])) for _ in rounds)
        bench.row("the same for fasthpocr", theirs.wall, "s wall")
        bench.row("  --fast over fasthpocr", ours.wall / theirs.wall, "times, wall", most=0.5)
        bench.row("  the same", ours.cpu / theirs.cpu, "times, CPU")
    warm = bench.python("sentences", bench.args.gold[0], fast=True)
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
