"""Compares a language model with and without the grammar on given spans: how often it is right, and how often it
invents an ID.

    python -m benchmarks.invented_ids GOLD --model URL [--spans 50] [--db FILE]

Answers are kept in the store, so a second run asks nothing.
"""

import argparse
import random
from contextlib import closing
from dataclasses import replace

from scipy.stats import binomtest

from ontolink import Linker
from ontolink.eval.baselines import Baselines
from ontolink.eval.experiments.models import cached
from ontolink.eval.ids import INVENTED
from ontolink.formats import read_gold
from ontolink.llm import open_model
from ontolink.store import Store


def sampled(notes, index, count):
    """One present finding from each of some notes, with today's ID."""
    draw, chosen = random.Random(0), []
    for note in draw.sample(notes, len(notes)):
        labels = [replace(m, concept_id=index.ontology.resolve(m.concept_id)) for m in note.mentions if m.concept_id]
        if usable := [m for m in labels if m.spans and m.status == "present" and m.concept_id in index.numbers]:
            chosen.append(replace(note, mentions=(draw.choice(usable),)))
    return chosen[:count]


def share(count, total):
    """With Wilson's 95% interval."""
    if not total:
        return "0 of 0"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} of {total}, {count / total:.0%} ({low:.0%} to {high:.0%})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gold")
    parser.add_argument("--model", required=True)
    parser.add_argument("--spans", type=int, default=50)
    parser.add_argument("--db", default="benchmark.duckdb")
    args = parser.parse_args()
    scorer = Linker(model="none")
    notes = sampled(read_gold([args.gold]), scorer.index, args.spans)
    with closing(cached(open_model(args.model), Store(args.db), lambda message: None)) as model:
        baselines = Baselines(model, scorer.index, scorer.search_many)
        methods = {
            "The ID from memory, unconstrained": lambda: [n.mentions for n in baselines.oracle(notes).notes],
            "The ID of one of five candidates, unconstrained": lambda: [
                n.mentions for n in baselines.rag(notes, given_spans=True).notes
            ],
            "The letter of one of five candidates, under the grammar": lambda: Linker(
                model=model, ask="all"
            ).link_batch(notes, given_spans=True),
            "No model": lambda: scorer.link_batch(notes, given_spans=True),
        }
        print("| The model writes | Right | Invented, of the IDs written | Retired |\n|---|--:|--:|--:|")
        for title, method in methods.items():
            ids = [mention.concept_id for (mention,) in method()]
            right = sum(found == note.mentions[0].concept_id for found, note in zip(ids, notes, strict=True))
            kinds = [baselines.reader.kind(found) for found in ids if found]
            invented = sum(kind in INVENTED for kind in kinds)
            cells = (title, share(right, len(notes)), share(invented, len(kinds)), kinds.count("deprecated"))
            print("| " + " | ".join(map(str, cells)) + " |", flush=True)


if __name__ == "__main__":
    main()
