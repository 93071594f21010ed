"""ontolink search: the concepts nearest to a phrase."""

import argparse

from ontolink.cli.options import add_index_option, positive_int
from ontolink.cli.output import print_table, say


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("search", help="show the concepts nearest to a phrase")
    parser.add_argument("phrase", nargs="+", metavar="PHRASE")
    add_index_option(parser)
    parser.add_argument("-k", type=positive_int, default=5, metavar="N", help="how many (default: %(default)s)")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from ontolink import Linker

    linker = Linker(args.index, model="none")
    found = linker.search(" ".join(args.phrase), args.k)
    rows = [(c.concept_id, c.label, f"{c.score:.3f}", c.name) for c in found]
    print_table(("concept", "label", "similarity", "nearest name"), rows)
    say(f"searched on the {linker.describe()['device'].upper()}")
    return 0
