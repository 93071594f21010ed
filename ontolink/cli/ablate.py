"""`ontolink ablate`: one run for each cell of a grid of options."""

import argparse
from pathlib import Path

from ontolink.cli import gold as gold_options
from ontolink.cli import options


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "ablate",
        help="score each combination in a grid of options",
        description="Run labelled notes under each combination in a TOML grid, and store each as a run.",
    )
    gold_options.add_experiment_options(parser)
    parser.add_argument(
        "--grid",
        metavar="FILE.toml",
        type=Path,
        required=True,
        help="lists of values for k, encoder, spelling, model, constraint and typos",
    )
    parser.add_argument("--given-spans", action="store_true", help="link the gold's own spans")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from ontolink.eval.experiments.ablation import run_grid
    from ontolink.eval.experiments.grid import read_grid

    cells, bench = read_grid(args.grid), gold_options.bench_from(args)
    runs = run_grid(bench, options.settings_from(args), cells, "spans" if args.given_spans else "notes")
    return gold_options.finish(args, bench, runs)
