"""What the commands that score against gold notes share."""

import argparse
import json
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ontolink.cli import options
from ontolink.cli.output import print_table, printable, say
from ontolink.errors import InputError
from ontolink.records import Note

if TYPE_CHECKING:
    from ontolink.eval.experiments.bench import Bench
    from ontolink.eval.tables import Table
    from ontolink.store import Run


def add_gold_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", nargs="+", type=Path, help="labelled notes: files or folders")
    parser.add_argument(
        "--count",
        choices=("present", "all"),
        default="present",
        help="present (default) leaves absent mentions out on both sides; all keeps them",
    )
    parser.add_argument("--limit", type=options.positive_int, metavar="N", help="use only the first N notes")
    parser.add_argument("--json", action="store_true", help="print every figure, as JSON")
    options.add_input_options(parser)
    options.add_linker_options(parser)


def add_experiment_options(parser: argparse.ArgumentParser) -> None:
    add_gold_options(parser)
    options.add_db_option(parser)
    parser.add_argument("--name", help="the experiment's name in the store (default: that of the gold file)")
    parser.add_argument(
        "--keep-text", action="store_true", help="store the notes, and the model's answers unsealed: patient data"
    )
    add_report_option(parser)


def add_report_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", metavar="FILE.html", type=Path, help="then write the report of the store")


def gold_from(args: argparse.Namespace) -> list[Note]:
    from ontolink.formats import read_gold

    gold = read_gold(args.gold, **options.input_options_from(args))[: args.limit]
    if not any(mention.concept_id for note in gold for mention in note.mentions):
        raise InputError("The gold has no labelled mention. GOLD is the labelled notes, not the notes alone.")
    return gold


def bench_from(args: argparse.Namespace) -> "Bench":
    from ontolink.cli.report import check_report_path
    from ontolink.eval.experiments.bench import Bench
    from ontolink.eval.metrics import Rules
    from ontolink.eval.metrics.pairs import check_gold
    from ontolink.indexer.default import open_index
    from ontolink.store import Store

    check_report_path(args.report, [args.db, *args.gold])
    gold, index = gold_from(args), open_index(args.index)
    # The baselines are not asked whose a finding is.
    rules = Rules(index.ontology, tuple(index.manifest["roots"]), args.count, strict=True, subjects=False)
    check_gold(gold, rules)
    source = {"paths": [str(path.resolve()) for path in args.gold], "options": options.input_options_from(args)}
    return Bench(args.name or args.gold[0].stem, gold, index, rules, Store(args.db), args.keep_text, source, say)


def finish(args: argparse.Namespace, bench: "Bench", pending: Iterable["Run"]) -> int:
    """Wait for each run of an experiment, then show them all."""
    from ontolink.cli.report import write_report
    from ontolink.eval.experiments import summary
    from ontolink.eval.experiments.findings import findings

    runs = []
    for run in pending:
        runs.append(run)
        say(f"  took {run.seconds:.1f} s, and is stored as run {run.run_id}")
    if args.json:
        keys = ("run_id", "setting", "model", "seconds", "metrics")
        print(json.dumps([{"task": r.description["task"]} | {key: getattr(r, key) for key in keys} for r in runs]))
    else:
        tasks = summary.by_task(runs).items()
        kinds = [summary.id_kinds(*task) for task in tasks if runs[0].kind == "experiment"]
        print_tables([*(summary.comparison(*task) for task in tasks), *kinds])
        print_paragraphs(findings(runs))
    if args.report:
        write_report(bench.store, args.report)
    return 0


def print_tables(tables: Iterable["Table"]) -> None:
    for number, table in enumerate(tables):
        print("\n" * bool(number) + printable(table.title))
        print_table(table.header, table.rows)


def print_paragraphs(paragraphs: Iterable[str]) -> None:
    for paragraph in paragraphs:
        print("\n" + textwrap.fill(printable(paragraph), 100))
