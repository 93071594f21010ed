"""The figures of docs/accuracy.md: note-level F1 on each test set, and what each stage adds to it.

    python -m benchmarks.accuracy DATA [--index NAME=DIR]... [--without KIND=SCORER]...

DATA holds corpora/ and typos/. `--index` adds a row for another index of HPO. `--without` names a scorer from
`scripts.fit_scorer --leave-out`, which is tried on the test set KIND.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ontolink import Linker, Mention, Note
from ontolink.eval.metrics import Rules, evaluate
from ontolink.formats import read_gold
from ontolink.scoring.features import COLUMN
from ontolink.scoring.scorer import Calibration, Scorer

# Each set's folder, how its mentions count, and whether it labels nested terms.
SETS = {
    "exams": ("corpora", "present", False),
    "cases": ("corpora", "present", False),
    "genereviews": ("corpora", "all", False),
    "abstracts": ("corpora", "all", True),
    "abstracts-typo": ("typos", "all", True),
}
Edit = Callable[[list[Mention]], list[Mention]]


def scores(data: Path, name: str, edit: Edit = list, scorer: Any = None, **settings: Any) -> dict[str, Any]:
    folder, count, nested = SETS.get(name, ("typos", "all", False))
    given = settings.pop("given_spans", False)
    gold = read_gold(data / folder / f"{name}.check.jsonl")
    linker = Linker(model="none", nested=nested, **settings)
    if scorer:
        linker._cascade._scorer = scorer(linker._cascade.scorer)
    found = [Note(n.id, n.text, tuple(edit(m))) for n, m in zip(gold, linker.link_many(gold, given), strict=True)]
    rules = Rules(linker.index.ontology, tuple(linker.index.manifest["roots"]), count)
    return evaluate(gold, found, rules, given_spans=given)


def without_rivals(scorer: Scorer) -> Scorer:
    return scorer._replace(
        final=lambda features: features[:, COLUMN["own_logit"]],
        calibration=Calibration(np.array([1.0, 0.0, 0.0])),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--index", action="append", default=[], type=lambda text: text.split("=", 1))
    parser.add_argument("--without", action="append", default=[], type=lambda text: text.split("=", 1))
    args = parser.parse_args()
    print("| Set | Precision | Recall | F1 | 95% interval | Calibration error |")
    for name in SETS:
        result = scores(args.data, name)
        note, (low, high) = result["note"], result["note"]["ci"]["f1"]
        figures = " | ".join(f"{note[key]:.3f}" for key in ("p", "r", "f1"))
        print(f"| {name} | {figures} | {low:.2f} to {high:.2f} | {result['calibration']['ece']:.3f} |", flush=True)
    for name in "exams", "names-typo":
        print(f"| {name}, given spans | {scores(args.data, name, given_spans=True)['given_spans']['accuracy']:.3f} |")

    variants: dict[str, dict[str, Any]] = {
        "fast": {"fast": True},
        "no spelling repair": {"spelling": "none"},
        "TBLAT repair": {"spelling": "tblat"},
        "no second stage": {"scorer": without_rivals},
        "no split mentions": {"edit": lambda mentions: [m for m in mentions if len(m.spans) == 1]},
        "no context": {"edit": lambda mentions: [replace(m, status="present") for m in mentions]},
        "no measurements": {"edit": lambda mentions: [m for m in mentions if m.decided_by != "measurement"]},
        **{name: {"index": folder} for name, folder in args.index},
    }
    print("\n| |", " | ".join(SETS), "|")
    for title, variant in variants.items():
        row = (scores(args.data, name, **variant)["note"]["f1"] for name in SETS)
        print(f"| {title} |", " | ".join(f"{f1:.3f}" for f1 in row), "|", flush=True)
    for name, path in args.without:
        result = scores(args.data, name, scorer=lambda _, path=path: Scorer.load(Path(path)))
        print(f"| {name}, its kind left out | {result['note']['f1']:.3f} |")


if __name__ == "__main__":
    main()
