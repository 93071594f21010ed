"""The figures of docs/accuracy.md.

    python -m benchmarks.accuracy CORPORA [--medic INDEX] [--peers] [--only SET]...

CORPORA are folders that hold the .check.jsonl files. A set that is in none of them is left out. `--medic` names an
index of MEDIC, for NCBI Disease. `--peers` adds the matchers of benchmarks/peers.py.
"""

import argparse
import random
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from benchmarks import peers
from ontolink import Linker, Mention, Note
from ontolink.eval.metrics import Rules, evaluate
from ontolink.formats import read_gold

# How each set's mentions count. Whole notes are scored as the patient's list.
SETS = {
    "visits": "list",
    "letters": "list",
    "exams": "present",
    "cases": "present",
    "genereviews": "all",
    "abstracts": "all",
    "abstracts-typo": "all",
    "ncbi": "all",
    "names-typo": None,
}
GIVEN = ("exams", "ncbi", "names-typo")
MODELS = ("none", "reader")
linker_for = cache(Linker)


def scores(gold: Sequence[Note], found: Iterable[list[Mention]], rules: Rules, given: bool = False) -> dict[str, Any]:
    predicted = [replace(note, mentions=tuple(own)) for note, own in zip(gold, found, strict=True)]
    return evaluate(gold, predicted, rules, given_spans=given)


def summary(result: dict[str, Any], count: str) -> str:
    if count == "list":
        own = result["patient_list"]
        rates = ("{:.1%} ({:.1%} to {:.1%})".format(own[key], *own["ci"][key]) for key in ("false_rate", "missed_rate"))
        return "false {}, missed {}, {} errors".format(*rates, own["false"] + own["missed"])
    note = result["note"]
    return "P {p:.3f}, R {r:.3f}, F1 {f1:.3f} ({:.2f} to {:.2f})".format(*note["ci"]["f1"], **note)


def measure(name: str, gold: list[Note], index: str | None, with_peers: bool) -> None:
    count = SETS[name]
    for model in MODELS:
        linker = linker_for(index, model, nested=name.startswith("abstracts"))
        rules = Rules(
            linker.index.ontology, tuple(linker.index.manifest["roots"]), "all" if count == "all" else "present"
        )
        if count:
            print(f"{name:15}{model:17}{summary(scores(gold, linker.link_many(gold), rules), count)}", flush=True)
        if name in GIVEN:
            accuracy = scores(gold, linker.link_many(gold, True), rules, True)["given_spans"]["accuracy"]
            print(f"{name:15}{model:17}accuracy on given spans {accuracy:.3f}", flush=True)
    for peer in peers.PEERS if with_peers and count and not index else ():
        result = scores(gold, (peers.mentions(peer, note.text) for note in gold), rules)
        print(f"{name:15}{peer:17}{summary(result, count)}", flush=True)


def plain_names(model: str, count: int = 3000) -> float:
    """The share of a sample of HPO's labels and exact synonyms that give their concept, present, and nothing else."""
    linker = linker_for(None, model, nested=False)
    owners: dict[str, set[str]] = {}
    for concept in map(linker.index.ontology.concepts.get, linker.index.ids):
        exact = (own.text for own in concept.synonyms if own.scope == "EXACT" and own.type != "obsolete_synonym")
        for name in (concept.label, *exact):
            owners.setdefault(name[0].lower() + name[1:] if name[1:2].islower() else name, set()).add(concept.id)
    names = random.Random(7).sample(sorted(owners), count)
    results = linker.link_many(f"Thank you for seeing her. She has {name}. We will write again." for name in names)
    pairs = zip(names, results, strict=True)
    return (
        sum([(m.concept_id in owners[name], m.status) for m in own] == [(True, "present")] for name, own in pairs)
        / count
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--medic")
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--only", action="append", choices=[*SETS, "names"])
    args = parser.parse_args()
    for name in args.only or [*SETS, "names"]:
        paths = [path for folder in args.corpora for path in folder.glob(f"{name}.check.jsonl")]
        if name == "names":
            print(*(f"{name:15}{model:17}{plain_names(model):.1%} right" for model in MODELS), sep="\n")
        elif paths and (args.medic or name != "ncbi"):
            measure(name, read_gold(paths[0]), args.medic if name == "ncbi" else None, args.peers)


if __name__ == "__main__":
    main()
