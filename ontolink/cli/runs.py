"""`ontolink runs`: list the stored runs, write one out again, or map one to a new ontology release."""

import argparse
import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ontolink.cli.export import add_ontology_options, named_ontology
from ontolink.cli.options import add_db_option, add_output_options, positive_int
from ontolink.cli.output import counted, print_table, say
from ontolink.errors import InputError

if TYPE_CHECKING:
    from ontolink.store import Store


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "runs",
        help="list stored runs, export one, or map one to a new release",
        description="List the runs in a store, write one out again, or map one to a new release of its ontology.",
    )
    add_db_option(parser)
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--json", action="store_true", help="list the runs as JSON, with all their settings")
    action.add_argument("--export", metavar="RUN", type=positive_int, help="write a run's results")
    action.add_argument(
        "--map", metavar="RUN", type=positive_int, help="copy a run, with the concepts of a new release"
    )
    add_ontology_options(parser, "the new release, for --map; for --export, the ontology if the store lacks it")
    results = add_output_options(parser)
    results.add_argument("--keep-text", action="store_true", help="write the notes' text too, if the run kept it")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from ontolink.store import Store

    if (args.ontology or args.index) and not (args.map or args.export):
        raise InputError("--ontology and --index go with --map RUN or --export RUN.")
    if (args.out or args.format or args.keep_text) and not args.export:
        raise InputError("--out, --format and --keep-text go with --export RUN.")
    store = Store(args.db, create=False)
    if args.export:
        _export(store, args)
    elif args.map:
        _map(store, args)
    elif args.json:
        print(json.dumps([asdict(run) for run in store.runs()], indent=2, default=str))
    else:
        _list(store)
    return 0


def _list(store: "Store") -> None:
    header = ("run", "started (UTC)", "kind", "status", "notes", "mentions", "seconds", "ontology", "model", "of")
    rows = [
        (
            run.run_id,
            f"{run.started_at:%Y-%m-%d %H:%M}",
            run.kind,
            run.status,
            run.notes,
            run.mentions,
            f"{run.seconds:.1f}",
            " ".join(filter(None, (run.ontology, run.release))) or None,
            run.model,
            (run.source_run and f"run {run.source_run}")
            or "/".join(filter(None, (run.experiment, run.setting)))
            or ", ".join(Path(source).name for source in run.description.get("sources", ()))[:60]
            or None,
        )
        for run in store.runs()
    ]
    print_table(header, rows)


def _export(store: "Store", args: argparse.Namespace) -> None:
    from ontolink.formats.writing import write_run
    from ontolink.linker.corpus.output import protect_inputs

    run_id, out, keep_text = args.export, args.out, args.keep_text
    run = store.run(run_id)
    if run.kind not in ("link", "mapped"):
        raise InputError(f"Run {run_id} is part of an experiment, and may hold invented IDs. Use `ontolink report`.")
    if run.status != "complete":
        raise InputError(f"Run {run_id} is {run.status}. The command that started it resumes it.")
    if keep_text and not run.keep_text:
        raise InputError(f"Run {run_id} did not keep its notes' text.")
    protect_inputs([Path(source) for source in run.description.get("sources", ())], out, store.path)
    hierarchy = partial(named_ontology, args) if args.ontology or args.index else partial(store.hierarchy, run_id)
    write_run(store.notes(run_id), out, run.description, format=args.format, keep_text=keep_text, hierarchy=hierarchy)


def _map(store: "Store", args: argparse.Namespace) -> None:
    from ontolink.store.mapping import map_run

    run_id = store.run(args.map).run_id
    ontology = named_ontology(args)
    new_id, changes = map_run(store, run_id, ontology)
    if changes:
        rows = [
            (change.old_id, change.new_id, " ".join(change.consider) or None, change.mentions) for change in changes
        ]
        print_table(("old", "new", "consider", "mentions"), rows)
    moved = sum(change.mentions for change in changes if change.new_id)
    orphaned = sum(change.mentions for change in changes if not change.new_id)
    say(f"run {new_id} is run {run_id} in {ontology.name} {ontology.release}")
    say(f"{counted(moved, 'mention')} moved to a successor, and {orphaned:,} had none and now have no concept")
