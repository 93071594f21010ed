"""`ontolink export`: results or reviewed labels in another format, without linking again."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ontolink.cli.options import (
    add_index_option,
    add_input_options,
    add_output_options,
    input_options_from,
    probability,
)
from ontolink.cli.output import counted, say

if TYPE_CHECKING:
    from ontolink.indexer.ontology import Ontology

_SHOWN = 10


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "export",
        help="write results or reviewed labels in another format",
        description="Write results, reviewed labels or an edited table in another format. Nothing is linked again.",
    )
    parser.add_argument("labels", nargs="+", type=Path, metavar="LABELS", help="files, or - for standard input")
    add_ontology_options(parser, "the ontology that the labels are from")
    add_input_options(parser)
    results = add_output_options(parser)
    results.add_argument("--keep-text", action="store_true", help="write the notes' text too")
    results.add_argument(
        "--threshold", type=probability, metavar="P", help="the least score of a match in SSSOM (default: the index's)"
    )
    parser.set_defaults(run=run)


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


def run(args: argparse.Namespace) -> int:
    from ontolink.formats import check_output, write_results
    from ontolink.formats.edited import LabelCheck, read_edited
    from ontolink.indexer.default import open_index
    from ontolink.indexer.hierarchy import read_hierarchy
    from ontolink.linker.corpus.output import protect_inputs

    out = None if args.out == Path("-") else args.out
    check_output(out, args.format, args.keep_text)
    protect_inputs(args.labels, out, None)
    notes = read_edited(args.labels, **input_options_from(args))
    index = None if args.ontology else open_index(args.index)
    ontology = read_hierarchy(index) if index else named_ontology(args)
    threshold = index.manifest["threshold"] if index and args.threshold is None else args.threshold or 0.0
    check = LabelCheck(ontology, args.keep_text)
    write_results(
        map(check, notes), out, format=args.format, keep_text=args.keep_text, ontology=ontology, threshold=threshold
    )
    say(f"{counted(check.mentions, 'mention')} in {counted(check.notes, 'note')}; {ontology.name} {ontology.release}")
    if check.unfinished:
        say(f"warning: the review of {counted(check.unfinished, 'note')} is not finished; unchecked findings count")
    if check.replaced:
        say(f"retired IDs became their successors: {_some([f'{old} is {new}' for old, new in check.replaced.items()])}")
    if check.relabelled:
        named = [f"{id} is {ontology.concepts[id].label}" for id in check.relabelled]
        say(f"warning: where a label was not that of its ID, the ID was followed: {_some(named)}")
    if not check.mentions:
        say("warning: the input holds no findings; `ontolink link` finds them in notes")
    return 0


def _some(items: list[str]) -> str:
    return "; ".join(items[:_SHOWN]) + (f"; and {len(items) - _SHOWN:,} more" if len(items) > _SHOWN else "")
