"""`ontolink knowledge`: what a model knows of an ontology's IDs, before and after fine-tuning."""

import argparse
import json
import random
import time
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from ontolink.cli import gold as gold_options
from ontolink.cli import options
from ontolink.cli.output import say
from ontolink.errors import InputError

if TYPE_CHECKING:
    from ontolink.indexer.index import Index

SAMPLED_TERMS = 200


def whole_number(text: str) -> int:
    return 0 if text == "0" else options.positive_int(text)


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "knowledge",
        help="measure what a model knows of IDs, before and after fine-tuning",
        description="Ask a model for the IDs of terms, tune it on them with LoRA, and see which terms gain and lose.",
    )
    count = options.positive_int
    parser.add_argument(
        "gold", metavar="GOLD", nargs="*", type=Path, help="test the concepts of these notes (default: of the index)"
    )
    parser.add_argument(
        "--limit", metavar="N", type=count, help=f"test N of them, drawn at random (without GOLD: {SAMPLED_TERMS})"
    )
    parser.add_argument("--model", metavar="NAME|URL", help="the model (default: chosen for this machine)")
    parser.add_argument("--weights", metavar="NAME", help="a served model's name or folder, for tokens and tuning")
    parser.add_argument("--samples", metavar="N", type=count, default=50, help="sampled answers to each term (50)")
    parser.add_argument(
        "--annotations", metavar="FILE", type=Path, help="a phenotype.hpoa file (default for HPO: the bundled one)"
    )
    parser.add_argument("--literature", metavar="FILE", type=Path, help="two columns: an ID and its count in papers")
    parser.add_argument("--epochs", metavar="N", type=whole_number, default=3, help="of tuning (3); 0 leaves it out")
    parser.add_argument("--learning-rate", metavar="RATE", type=float, default=1e-3, help="of tuning (%(default)s)")
    parser.add_argument("--adapter", metavar="DIR", help="start from what an earlier study's adapter has learned")
    parser.add_argument("--rank", metavar="N", type=count, default=16, help="of the adapter (16)")
    parser.add_argument(
        "--extra-terms", metavar="N", type=whole_number, default=0, help="other concepts to tune on as well (0)"
    )
    parser.add_argument("--seed", metavar="N", type=whole_number, default=0, help="for the terms, samples and tuning")
    parser.add_argument("--json", action="store_true", help="print every figure and term, as JSON")
    options.add_index_option(parser)
    options.add_db_option(parser)
    gold_options.add_report_option(parser)
    options.add_input_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from ontolink.cli.report import check_report_path, write_report
    from ontolink.eval.knowledge.analysis import knowledge_findings, knowledge_tables
    from ontolink.eval.knowledge.study import Plan, run_study
    from ontolink.indexer.default import open_index
    from ontolink.llm import default_model, is_url
    from ontolink.store import Store

    if args.model == "none":
        raise InputError("The study needs a model.")
    if not 0 < args.learning_rate < 1:
        raise InputError("--learning-rate must be between 0 and 1.")
    check_report_path(args.report, [args.db, *args.gold])
    model = args.model or default_model()
    weights = args.weights or (None if is_url(model) else model)
    if not weights:
        say("without --weights, a served model is neither tuned nor scored by its tokens")
    index = open_index(args.index)
    ids, counts, store = _terms(args, index), _counts(args, index), Store(args.db)
    plan = Plan(
        model,
        weights,
        args.samples,
        args.extra_terms,
        args.epochs,
        args.rank,
        args.seed,
        args.learning_rate,
        args.adapter,
    )
    start = time.perf_counter()
    study = run_study(plan, index, ids, counts, store, say)
    settings = {name: value for name, value in asdict(plan).items() if name != "model"}  # A URL may hold a password.
    description = {name: index.manifest[name] for name in ("ontology", "release")}
    description |= {"model": study["model"], "settings": settings}
    run_id = store.save_run("knowledge", description, [], seconds=time.perf_counter() - start, metrics=study)
    say(f"run {run_id} is stored in {store.path}")
    if args.json:
        print(json.dumps(study))
    else:
        gold_options.print_tables(knowledge_tables(study))
        gold_options.print_paragraphs(knowledge_findings(study))
    if args.report:
        write_report(store, args.report)
    return 0


def _terms(args: argparse.Namespace, index: "Index") -> list[str]:
    from ontolink.formats import read_gold

    ids = index.ids
    if args.gold:
        notes = read_gold(args.gold, **options.input_options_from(args))
        labelled = {index.ontology.resolve(mention.concept_id or "") for note in notes for mention in note.mentions}
        if not (ids := [concept_id for concept_id in ids if concept_id in labelled]):
            raise InputError("No gold ID is a concept of the index. Name the right one with --index.")
    limit = args.limit or (len(ids) if args.gold else SAMPLED_TERMS)
    return sorted(random.Random(args.seed).sample(ids, min(limit, len(ids))))


def _counts(args: argparse.Namespace, index: "Index") -> list[Mapping[str, int]]:
    from ontolink.eval.knowledge.counts import bundled_annotations, read_annotations, read_literature

    ontology = index.ontology
    annotations = read_annotations(args.annotations, ontology) if args.annotations else bundled_annotations(ontology)
    literature = read_literature(args.literature, ontology) if args.literature else None
    return [source for source in (annotations, literature) if source]
