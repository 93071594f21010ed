"""`ontolink eval`: score predictions, ours or another tool's, against gold notes."""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ontolink.cli import gold as gold_options
from ontolink.cli import options
from ontolink.cli.output import say
from ontolink.errors import InputError
from ontolink.records import Note

_CAUTIONS = {
    "notes_without_prediction": "gold notes with no prediction, scored as if nothing was found",
    "notes_not_in_gold": "predicted notes that are not in the gold, left out",
    "invalid_ids": "predicted IDs that are not live concepts (--strict makes each a false positive)",
    "unknown_gold_ids": "gold IDs that this release does not have",
    "gold_without_spans": "gold labels without spans, which only scores that ignore spans can credit",
}


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "eval",
        help="score predictions against labelled notes",
        description="Score predictions against labelled notes. With no predictions named, the notes are linked first.",
    )
    gold_options.add_gold_options(parser)
    scored = parser.add_mutually_exclusive_group()
    scored.add_argument("--predictions", metavar="FILE", type=Path, help="any tool's output, in any format of gold")
    scored.add_argument("--run", dest="run_id", metavar="ID", type=options.positive_int, help="a run in the store")
    rival = parser.add_mutually_exclusive_group()
    rival.add_argument("--against", metavar="FILE", type=Path, help="other predictions, for a paired test")
    rival.add_argument("--against-run", metavar="ID", type=options.positive_int, help="the same, from the store")
    options.add_db_option(parser)
    parser.add_argument("--given-spans", action="store_true", help="accuracy and recall@k on the gold's own spans")
    parser.add_argument("--strict", action="store_true", help="an old, unknown or out-of-scope ID is a false positive")
    parser.add_argument(
        "--root", metavar="ID", action="append", help="count only concepts below this one (default: the index's roots)"
    )
    parser.add_argument("--ontology", metavar="FILE", help="score predictions with this ontology, and need no index")
    parser.add_argument(
        "--list-errors",
        action="store_true",
        help="print each false, missed and reversed finding, with the note's words",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from ontolink.eval.metrics import Rules, compare, evaluate
    from ontolink.eval.metrics.pairs import check_gold
    from ontolink.eval.similarity import label_cosines
    from ontolink.eval.tables import error_table, score_tables
    from ontolink.indexer.default import open_index
    from ontolink.indexer.profile import default_roots
    from ontolink.indexer.sources import read_ontology

    if args.list_errors and (args.json or args.given_spans):
        raise InputError(
            "--list-errors prints a table for whole notes, so it goes with neither --json nor --given-spans."
        )
    gold = gold_options.gold_from(args)
    predicted = _read(args, args.predictions, args.run_id, gold)
    rival = _read(args, args.against, args.against_run, gold)
    if args.ontology and (predicted is None or args.index):
        raise InputError("--ontology stands in for --index, and needs --predictions or --run.")
    index = None if args.ontology else open_index(args.index)
    ontology = index.ontology if index else read_ontology(args.ontology)
    roots = args.root or (index.manifest["roots"] if index else default_roots(ontology))
    rules = Rules(ontology, tuple(roots), args.count, args.strict)
    check_gold(gold, rules)
    if predicted is None:
        predicted = _link(args, gold)
    scores = evaluate(
        gold,
        predicted,
        rules,
        given_spans=args.given_spans,
        similarity=partial(label_cosines, index) if index else None,
        trained_ids=index.trained_ids if index else (),
    )
    if rival is not None:
        scores["against"] = compare(gold, predicted, rival, rules, given_spans=args.given_spans)
    for name, caution in _CAUTIONS.items():
        if scores[name]:
            say(f"{caution}: {scores[name]:,}")
    if args.root and scores["patient_list"]:
        say("--root does not narrow the list of what each patient has")
    if args.json:
        print(json.dumps(scores))
    else:
        listed = [error_table(gold, predicted, rules)] if args.list_errors else []
        gold_options.print_tables([*score_tables(scores), *listed])
    return 0


def _read(args: argparse.Namespace, path: Path | None, run_id: int | None, gold: Sequence[Note]) -> list[Note] | None:
    """Predictions from a file or a run. Those that say what text they were made on must have the gold's."""
    from ontolink.formats import read_gold
    from ontolink.store import Store, text_hash

    if path:
        notes = read_gold(path, encoding=args.encoding, unfinished=True)
        hashes = {note.id: text_hash(note.text) for note in notes if note.text}
    elif run_id:
        store = Store(args.db, create=False)
        if store.free_answers(run_id):
            raise InputError(
                f"Run {run_id} is a baseline, stored without its invented IDs. `ontolink report` scores it."
            )
        stored = list(store.stored_notes(run_id))
        notes, hashes = [Note(n.id, "", n.mentions) for n in stored], {n.id: n.sha256 for n in stored}
    else:
        return None
    for note in gold:
        if note.text and note.id in hashes and hashes[note.id] != text_hash(note.text):
            say(f"warning: note {note.id!r} has another text in {path or f'run {run_id}'}, so spans may not line up")
            break
    wanted = {note.id for note in gold}
    return [note for note in notes if note.id in wanted] if args.limit else notes


def _link(args: argparse.Namespace, gold: Sequence[Note]) -> list[Note]:
    from ontolink.eval.experiments.methods import link_all
    from ontolink.eval.passages import unlabelled
    from ontolink.linker.linker import Linker

    notes = unlabelled(gold, args.given_spans)
    with Linker.from_settings(options.settings_from(args)) as linker:
        linked = link_all(linker, notes, args.given_spans)
        for notice in linker.notices:
            say(notice)
    return linked
