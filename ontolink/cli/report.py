"""`ontolink report`: a store's experiments as one HTML file."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ontolink.cli import options
from ontolink.cli.output import say
from ontolink.errors import InputError

if TYPE_CHECKING:
    from ontolink.records import Note
    from ontolink.store import Store

SHOWN_NOTES = 20


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "report",
        help="write the stored experiments as one HTML file",
        description="Write the tables, plots and example notes of a store's experiments as one HTML file.",
    )
    options.add_db_option(parser)
    parser.add_argument("--out", metavar="FILE.html", type=Path, required=True, help="the file to write")
    parser.add_argument("--name", help="only the experiment of this name")
    parser.add_argument("--gold", metavar="GOLD", nargs="+", type=Path, help="the gold notes, if they have moved")
    shown = parser.add_mutually_exclusive_group()
    shown.add_argument(
        "--notes", metavar="N", type=options.positive_int, default=SHOWN_NOTES, help="notes to show (%(default)s)"
    )
    shown.add_argument("--no-text", action="store_true", help="show no note, phrase or answer")
    options.add_input_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from ontolink.formats import read_gold
    from ontolink.store import Store

    check_report_path(args.out, [args.db, *(args.gold or ())])
    gold = read_gold(args.gold, **options.input_options_from(args)) if args.gold else None
    write_report(Store(args.db, create=False), args.out, args.name, gold, 0 if args.no_text else args.notes)
    return 0


def check_report_path(out: Path | None, inputs: Sequence[Path]) -> None:
    """Refuse, before any work is done, a report that could not be written or would replace an input."""
    from ontolink.formats.target import check_target

    if out is None:
        return
    if out.suffix.lower() not in (".html", ".htm") or out.resolve() in [path.resolve() for path in inputs]:
        raise InputError(f"The report needs a file of its own whose name ends in .html, not {out}.")
    check_target(out, folder=False)


def write_report(
    store: "Store", out: Path, name: str | None = None, gold: "Sequence[Note] | None" = None, notes: int = SHOWN_NOTES
) -> None:
    from ontolink.eval.report.page import render
    from ontolink.formats.target import text_file

    page = render(store, name, gold, notes)
    with text_file(out) as file:
        file.write(page.html)
    for notice in page.notices:
        say(notice)
    say(
        f"wrote {out}" + ("; it holds note text, which `ontolink report --no-text` leaves out" if page.has_text else "")
    )
