"""Times ontolink through the command and through Python, beside dictionary matchers in the same run.

    python benchmarks/speed.py ARTICLES.jsonl NOTES.jsonl GOLD.jsonl [--peers]

ARTICLES are long texts, and NOTES are clinical notes. GOLD has notes labelled with HPO, few enough for the reader.
Every measurement starts a new process, so the linker's caches are cold. Rows marked "wall" need a quiet machine.
Exits with 1 if a target is missed.
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from timing import features, large, model, sizes, targets
from timing.bench import Bench, ontolink

PARTS = {
    "build": targets.build,
    "rate": targets.rate,
    "start": targets.start,
    "workers": targets.workers,
    "features": features.features,
    "length": sizes.length,
    "limit": sizes.limit,
    "model": model.model,
    "large": large.large,
}
USUAL = ["build", "rate", "start", "workers", "features", "length"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("notes", type=Path)
    parser.add_argument("gold", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, help=f"the parts to run (default: {' '.join(USUAL)})")
    parser.add_argument("--index", type=Path, help="an HPO index to use, in place of building the default one")
    parser.add_argument("--rounds", type=int, default=3, help="a rate or a start-up is the best of this many")
    parser.add_argument("--peers", action="store_true", help="also time the matchers of benchmarks/peers.py")
    parser.add_argument("--server", help="a vLLM server's base URL: adds the part `model`")
    parser.add_argument("--model-notes", type=int, default=200, help="notes, and questions, that go to the server")
    parser.add_argument("--large", type=Path, help="a large RF2 release, or an index of one: adds the part `large`")
    args = parser.parse_args()
    needs = {"model": args.server, "large": args.large}
    parts = args.only or USUAL + [part for part, given in needs.items() if given]
    if not all(needs.get(part, True) for part in parts):
        parser.error("the part `model` needs --server, and `large` needs --large")
    print(f"{platform.platform()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(args, Path(scratch))
        if args.index or "build" not in parts:
            ontolink("link", "--fast", "--text", "Compiles, and repairs a wrod, if need be.", *bench.index_option)
        for part in sorted(parts, key=list(PARTS).index):
            print(f"\n{part}", flush=True)
            PARTS[part](bench)
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
