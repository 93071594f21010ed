"""ontolink index: build an index of an ontology."""

import argparse
from dataclasses import replace
from pathlib import Path

from ontolink.cli.output import say


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser("index", help="build an index of an ontology")
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="an OBO, OWL or OBO-JSON file, an RF2 release and its extensions, a table, or hp for today's HPO",
    )
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write")
    parser.add_argument("--language", metavar="REFSET", help="SNOMED CT's language or language reference set")
    parser.add_argument("--synonyms", action="append", type=Path, metavar="FILE", help="a table of IDs and local names")
    parser.add_argument(
        "--encoder",
        action="append",
        metavar="NAME",
        help="a sentence-transformers model by name or folder, or fitted (the default); repeat it to use several",
    )
    parser.add_argument(
        "--from", dest="base", metavar="DIR", help="keep all that this index of another release learned"
    )
    group = parser.add_argument_group("narrowing")
    group.add_argument("--root", action="append", metavar="ID", help="only concepts below this one; may be repeated")
    group.add_argument("--tag", action="append", metavar="NAME", help="only this semantic tag; may be repeated")
    group.add_argument("--allow", type=Path, metavar="FILE", help="only the concepts that this file lists")
    group.add_argument("--exclude", type=Path, metavar="FILE", help="none of the concepts that this file lists")
    group = parser.add_argument_group("TBLAT spelling repair")
    group.add_argument("--typo-pairs", type=Path, metavar="FILE", help="words and their misspellings, to fit it on")
    group.add_argument("--tblat-matrix", type=Path, metavar="FILE", help="a matrix in the published form")
    group.add_argument("--tblat-cutoffs", type=Path, metavar="FILE", help="its cut-offs by word length")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from ontolink.indexer.build import write_index
    from ontolink.indexer.encoders import FITTED
    from ontolink.indexer.index import Index
    from ontolink.indexer.inherit import moved
    from ontolink.indexer.publish import staged
    from ontolink.indexer.selection import Selection
    from ontolink.indexer.sources import add_synonyms, read_concept_list, read_ontology
    from ontolink.linker.warmup import compile_in_background

    base = Index(args.base) if args.base else None
    with staged(args.out) as folder, compile_in_background():
        ontology = read_ontology(*args.sources, language=args.language)
        ontology, lessons = moved(base, ontology) if base else (ontology, None)
        for path in args.synonyms or ():
            ontology = add_synonyms(ontology, path)
        given = {
            "roots": args.root,
            "tags": args.tag,
            "allowed": args.allow and read_concept_list(args.allow, ontology),
            "excluded": args.exclude and read_concept_list(args.exclude, ontology),
        }
        selection = Selection.of(base.manifest) if base else Selection()
        write_index(
            folder,
            ontology,
            replace(selection, **{name: value for name, value in given.items() if value is not None}),
            args.encoder or (base.encoders if base else [FITTED]),
            lessons=lessons,
            base=base,
            spelling=(args.typo_pairs, args.tblat_matrix, args.tblat_cutoffs),
        )
    made = Index(args.out).manifest
    say(f"indexed {made['concepts']:,} concepts and {made['names']:,} names of {made['ontology']} in {args.out}")
    return 0
