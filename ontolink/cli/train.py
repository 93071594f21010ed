"""ontolink train: adapt an index to labelled notes."""

import argparse
from pathlib import Path

from ontolink.cli.options import add_index_option, add_input_options, input_options_from
from ontolink.cli.output import counted, print_table, say


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("train", help="adapt an index to labelled notes")
    parser.add_argument("gold", nargs="+", metavar="GOLD", help="labelled notes")
    add_index_option(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder for the trained index")
    parser.add_argument(
        "--count",
        choices=("present", "all"),
        default="present",
        help="whether the labels cover only findings that are not absent (default), or every mention of a term",
    )
    parser.add_argument("--tune-model", metavar="NAME", help="also tune an adapter for this model, by name or folder")
    parser.add_argument("--keep-reader", action="store_true", help="do not tune the reader, which saves a few minutes")
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from ontolink.formats import read_gold
    from ontolink.indexer.default import open_index
    from ontolink.indexer.publish import check_destination
    from ontolink.training.train import train

    check_destination(args.out)
    notes = read_gold(args.gold, **input_options_from(args))
    report = train(notes, open_index(args.index), args.out, args.count == "all", args.tune_model, not args.keep_reader)
    rows = [("note-level F1", *report.note_f1), ("accuracy on given spans", *report.given_accuracy)]
    print_table(
        ("held out", "before", "after"),
        [(name, *(None if v is None else f"{v:.3f}" for v in values)) for name, *values in rows],
    )
    if report.labels_outside:
        say(f"left out {counted(report.labels_outside, 'label')} for concepts that the index does not have")
    say(f"learned from {report.labels:,} labels in {report.notes:,} notes. Use it with --index {args.out}")
    say("the trained index holds phrases from the notes, so only you can read it")
    return 0
