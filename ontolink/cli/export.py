"""`ontolink export`: results or reviewed labels in another format, without linking again."""

import argparse
from typing import TYPE_CHECKING

from ontolink.cli.options import (
    add_index_option,
)

if TYPE_CHECKING:
    from ontolink.indexer.ontology import Ontology


def add_ontology_options(parser: argparse.ArgumentParser, title: str) -> None:
    group = parser.add_argument_group(title).add_mutually_exclusive_group()
    group.add_argument("--ontology", metavar="FILE", help="an ontology file")
    add_index_option(group)


def named_ontology(args: argparse.Namespace) -> "Ontology":
    if args.ontology:
        from ontolink.indexer.sources import read_ontology

        return read_ontology(args.ontology)
    from ontolink.indexer.default import open_index

    return open_index(args.index).ontology
