"""`ontolink mcp`: the linker as tools for an assistant."""

import argparse

from ontolink.cli import serving
from ontolink.cli.options import add_linker_options, settings_from


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "mcp",
        help="offer link, search and look_up as MCP tools",
        description="Run a Model Context Protocol server on standard input and output. An MCP client starts it.",
    )
    add_linker_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    serving.require_extra("mcp", "mcp")
    from ontolink.indexer.default import open_index
    from ontolink.servers.tools import tool_server

    if index := settings_from(args).index:  # Wrong options fail now, and not in the first call of a tool.
        open_index(index)
    tool_server(lambda: serving.open_linker(args)).run("stdio")
    return 0
