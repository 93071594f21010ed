"""Makes a LoRA adapter for the choice task, from notes that are composed out of HPO's own names.

    python -m scripts.fit_adapter questions questions.jsonl [--foreign ncbi-disease.jsonl]
    python -m scripts.fit_adapter tune questions.jsonl ADAPTER
    python -m scripts.fit_adapter measure ADAPTER GOLD...

The first step runs the linker over the notes and writes what it would ask, with the answers. The second wants a GPU.
The third gives the change in note-level F1 that the adapter's vote makes on each file of labelled notes.
"""

import argparse
import json
import math
import random
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ontolink import Linker, Note
from ontolink.eval.metrics.pairs import Rules
from ontolink.eval.metrics.scores import compare
from ontolink.formats import read_gold
from ontolink.indexer.default import open_index
from ontolink.linker.settings import Settings
from ontolink.llm import CPU_MODEL, open_model
from ontolink.scoring.cascade import Cascade
from scripts.fit_adapter_notes import Composer
from scripts.fit_adapter_questions import Example, copies, examples_from, framed
from scripts.scorer_data.written import written_notes

_BATCH_NOTES = 2000
_WRITTEN_COPIES = 3


def examples(args: argparse.Namespace) -> Iterator[Example]:
    index, draw = open_index(args.index), random.Random(args.seed)
    cascade, composer = Cascade(index), Composer(index, args.seed)
    for done in range(0, args.notes, _BATCH_NOTES):
        notes = list(composer.notes(min(_BATCH_NOTES, args.notes - done)))
        for example in examples_from(cascade, notes, Settings.k):
            yield from [example] * copies(example, draw)
    for example in examples_from(cascade, written_notes("clinic") + written_notes("literature"), Settings.k):
        yield from [example] * (1 if example.score > 0.9 else _WRITTEN_COPIES)
    if args.foreign:
        yield from examples_from(cascade, read_gold(args.foreign), Settings.k, foreign=True)


def write_questions(args: argparse.Namespace) -> None:
    with args.questions.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(example) + "\n" for example in examples(args))


def tune(args: argparse.Namespace) -> None:
    import torch

    from ontolink.llm.tuning import tune_choices

    torch.set_float32_matmul_precision("high")
    draw = random.Random(args.seed)
    with args.questions.open(encoding="utf-8") as lines:
        questions = [framed(Example(*json.loads(line)), args.framing, draw) for line in lines]
    schedule = {
        name: getattr(args, name) for name in ("epochs", "rank", "learning_rate", "batch_size", "max_seconds", "seed")
    }
    losses = tune_choices(args.model, questions, args.out, **schedule)
    print(f"{len(questions):,} questions; mean loss of each pass: {', '.join(f'{loss:.3f}' for loss in losses)}")


def measure(args: argparse.Namespace) -> None:
    with closing(open_model(args.model, adapter=args.adapter)) as model:
        linkers = [Linker(args.index, asked, k=args.k) for asked in (model, "none")]
        index = linkers[0].index
        rules = Rules(index.ontology, tuple(index.manifest["roots"]), args.count)
        print(linkers[0].reliability)
        for path in args.gold:
            gold = read_gold([path])
            voted, alone = [
                [
                    Note(note.id, note.text, tuple(found))
                    for note, found in zip(gold, linker.link_batch(gold), strict=True)
                ]
                for linker in linkers
            ]
            f1 = compare(gold, voted, alone, rules)["note"]
            print("{0}: {second:.4f} to {first:.4f}, change from {ci[0]:+.4f} to {ci[1]:+.4f}".format(path.name, **f1))
        print(dict(linkers[0].usage))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    steps = parser.add_subparsers(required=True)
    first, second = steps.add_parser("questions"), steps.add_parser("tune")
    for step, run in ((first, write_questions), (second, tune)):
        step.add_argument("questions", type=Path)
        step.add_argument("--seed", type=int, default=0)
        step.set_defaults(run=run)
    first.add_argument("--index", help="an index of HPO (default: the default index)")
    first.add_argument("--notes", type=int, default=200_000, help="how many to compose")
    first.add_argument(
        "--foreign", type=Path, nargs="+", help="notes labelled with diseases, whose other words are no findings"
    )
    second.add_argument("out", type=Path)
    second.add_argument("--model", default=CPU_MODEL)
    second.add_argument("--framing", choices=("pick", "confirm"), default="pick")
    second.add_argument("--epochs", type=int, default=1)
    second.add_argument("--rank", type=int, default=16)
    second.add_argument("--learning-rate", type=float, default=1e-3)
    second.add_argument("--batch-size", type=int, default=128)
    second.add_argument("--max-seconds", type=float, default=math.inf)
    third = steps.add_parser("measure")
    third.set_defaults(run=measure)
    third.add_argument("adapter", type=Path)
    third.add_argument("gold", type=Path, nargs="+")
    third.add_argument("--index")
    third.add_argument("--model", default=CPU_MODEL)
    third.add_argument("--count", choices=("present", "all"), default="present")
    third.add_argument("-k", type=int, default=Settings.k, help="options in a question; 1 confirms a candidate")
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
