"""The `ontolink` command.

Each command is a module with `add_parser(subparsers)`, which sets `run` to a function from the parsed arguments to the
exit status. Heavy imports belong inside that function, so that `--help` stays quick.
"""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence

from ontolink import __version__
from ontolink.cli import (
    ablate,
    eval,
    experiment,
    export,
    index,
    knowledge,
    link,
    mcp,
    report,
    review,
    runs,
    search,
    serve,
    train,
)
from ontolink.cli.output import say
from ontolink.cli.parser import Parser
from ontolink.errors import OntolinkError, withholding_text
from ontolink.linker.corpus.collector import collect_seldom

FAILED = 1
INTERRUPTED = 130
BROKEN_PIPE = 141

_COMMANDS = (index, link, review, export, search, serve, mcp, train, eval, experiment, ablate, knowledge, runs, report)


def build_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="ontolink", description="Find clinical findings in notes and link them to ontology concepts.")
    parser.add_argument("--version", action="version", version=f"ontolink {__version__}")
    subparsers = parser.add_subparsers(title="commands", dest="command", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        command.add_parser(subparsers)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Without `argv`, the process is taken to be the command's own."""
    args = build_parser().parse_args(argv)
    if argv is None:
        collect_seldom()
        if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, a pipe's encoding lacks most characters.
            sys.stdout.reconfigure(errors="backslashreplace")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: say(f"warning: {message}")
        try:
            with withholding_text(f"in `ontolink {args.command}`"):
                status: int = args.run(args)
            sys.stdout.flush()
            return status
        except KeyboardInterrupt:
            say("interrupted")
            return INTERRUPTED
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes it once more at exit.
            return BROKEN_PIPE
        except (OntolinkError, OSError) as error:
            say(" ".join([f"error: {error}", *getattr(error, "__notes__", ())]))
            return FAILED
