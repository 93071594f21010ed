"""`ontolink experiment`: constrained linking against unconstrained prompting, on the same notes and model."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ontolink.cli import gold as gold_options
from ontolink.cli import options
from ontolink.cli.output import say
from ontolink.errors import InputError
from ontolink.eval.experiments.catalogue import SETTINGS, TASKS, Task
from ontolink.eval.phenoid.options import PhenoIdOptions

if TYPE_CHECKING:
    from ontolink.eval.experiments.bench import Bench
    from ontolink.store import Run


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "experiment",
        help="compare constrained linking with unconstrained prompting",
        description="Run the same labelled notes and model under each setting, and store each as a run.",
    )
    gold_options.add_experiment_options(parser)
    parser.add_argument(
        "--setting", choices=SETTINGS, action="append", help="run only this setting; may be repeated (default: all)"
    )
    parser.add_argument("--task", choices=TASKS, help="only whole notes, or only the gold's spans (default: both)")
    group = parser.add_argument_group("the PhenoID baseline")
    group.add_argument("--train", metavar="GOLD", nargs="+", type=Path, help="labelled notes to train it on")
    group.add_argument(
        "--schema", choices=("noisy", "recast"), action="append", help="Noisy-BIO (default) or Recast-BIO, or each"
    )
    group.add_argument(
        "--phenoid-encoder", metavar="NAME", default=PhenoIdOptions.encoder, help="what it starts from (%(default)s)"
    )
    for name, meaning in (("epochs", "passes over the notes"), ("names", "ontology names in each pass")):
        default = getattr(PhenoIdOptions, name)
        group.add_argument(
            f"--phenoid-{name}", metavar="N", type=options.positive_int, default=default, help=f"{meaning} ({default})"
        )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    no_model = args.fast or (args.model or "").lower() == "none"
    possible = [
        name
        for name, setting in SETTINGS.items()
        if (args.train if name == "phenoid" else not (no_model and setting.needs_model))
    ]
    for name in args.setting or ():
        if name not in possible:
            raise InputError(f"The setting {name} needs {'--train' if name == 'phenoid' else 'a model'}.")
    chosen = [name for name in possible if name in (args.setting or possible)]
    bench = gold_options.bench_from(args)
    has_spans = any(note.mentions for note in bench.wanted("spans"))
    tasks = [task for task in TASKS if args.task in (None, task) and (has_spans or task == "notes")]
    if not any(task in SETTINGS[name].tasks for name in chosen for task in tasks):
        raise InputError("No chosen setting applies to this task. Given spans also need gold mentions that have spans.")
    return gold_options.finish(args, bench, _runs(args, bench, chosen, tasks))


def _runs(args: argparse.Namespace, bench: "Bench", chosen: list[str], tasks: list[Task]) -> Iterator["Run"]:
    from ontolink.eval.experiments.comparison import run_phenoid, run_settings
    from ontolink.eval.experiments.methods import Methods
    from ontolink.eval.experiments.models import model_under_test
    from ontolink.formats import read_gold

    training = read_gold(args.train, **options.input_options_from(args)) if "phenoid" in chosen else []
    tested = {note.text for note in bench.gold}
    if shared := sum(note.text in tested for note in training):
        say(f"warning: {shared:,} training notes are also in the gold, which flatters PhenoID")
    settings = options.settings_from(args)
    asked = settings if any(SETTINGS[name].needs_model for name in chosen) else replace(settings, model="none")
    with model_under_test(asked, bench.index, bench.store, say) as model:
        methods = Methods(settings, model, args.count)
        yield from run_settings(bench, methods, [name for name in chosen if name != "phenoid"], tasks)
    if "phenoid" in chosen:
        for schema in dict.fromkeys(args.schema or ["noisy"]):
            say(f"training PhenoID on {len(training):,} notes")
            phenoid = PhenoIdOptions(args.phenoid_encoder, schema, args.phenoid_epochs, args.phenoid_names)
            yield from run_phenoid(bench, training, phenoid, tasks)
