"""Measures what a language model's vote adds on whole notes, with and without the reader.

    python -m benchmarks.model_gain GOLD... --model URL [--limit N] [--db FILE]

Errors are the false and the missed findings on each note's list. The change has a 95% interval from a paired bootstrap
over notes. Answers are kept in the store, so a second run asks nothing.
"""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from ontolink import Linker
from ontolink.eval.experiments.models import cached
from ontolink.eval.metrics import Rules
from ontolink.eval.metrics.patient_list import Audit, audit_counts
from ontolink.eval.metrics.resampling import interval
from ontolink.formats import read_gold
from ontolink.llm import open_model
from ontolink.store import Store

ERRORS = [Audit._fields.index(kind) for kind in ("false", "missed")]


def errors(linker, notes):
    """Each note's false and missed findings."""
    linker.usage.clear()
    found = [replace(note, mentions=tuple(own)) for note, own in zip(notes, linker.link_batch(notes), strict=True)]
    return audit_counts(notes, found, Rules(linker.index.ontology))[:, ERRORS]


def compared(alone, helped, notes):
    before, after = errors(alone, notes), errors(helped, notes)
    change = (after - before).sum(axis=1)
    low, high = interval(lambda draws: np.asarray(draws @ change), len(notes))
    totals = (" + ".join(map(str, counts.sum(axis=0))) for counts in (before, after))
    return f"{' | '.join(totals)} | {change.sum():+} ({low:+.0f} to {high:+.0f}) | {helped.usage['asked']}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gold", nargs="+", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--limit", type=int, help="the first so many notes of each file")
    parser.add_argument("--db", default="benchmark.duckdb")
    args = parser.parse_args()
    with closing(cached(open_model(args.model), Store(args.db), lambda message: None)) as model:
        with_reader, without_reader = Linker(model=model), Linker(model=model)
        without_reader.reader = None
        pairs = {
            "--model none": (Linker(model="none"), without_reader),
            "reader": (Linker(model="reader"), with_reader),
        }
        print(with_reader.reliability)
        print("| Notes | Added to | False + missed | With the vote | Change | Asked |\n|---|---|--:|--:|--:|--:|")
        for path in args.gold:
            notes = read_gold([path])[: args.limit]
            for title, (alone, helped) in pairs.items():
                print(f"| {path.stem}, {len(notes)} | {title} | {compared(alone, helped, notes)} |", flush=True)


if __name__ == "__main__":
    main()
