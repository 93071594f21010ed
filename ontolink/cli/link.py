"""`ontolink link`: notes in, linked mentions out."""

import argparse
import glob
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ontolink.cli.options import (
    DEFAULT_DB,
    add_input_options,
    add_linker_options,
    add_output_options,
    input_options_from,
    positive_int,
    settings_from,
)
from ontolink.cli.output import counted, say
from ontolink.errors import InputError
from ontolink.records import Note

if TYPE_CHECKING:
    from ontolink.formats import BadNote
    from ontolink.linker.corpus.run import Summary

BAD_NOTES = 3
"""The exit status of a run that finished, but had to leave notes out."""

_STDIN = Path("-")


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "link",
        help="find and link the findings in notes",
        description="Find the findings in notes and link them to concepts. The same command resumes a broken run.",
        epilog=f"Exit status: 0 done, 1 failed, 2 wrong usage, {BAD_NOTES} done but for bad notes.",
    )
    parser.add_argument("inputs", nargs="*", type=Path, metavar="INPUT", help="files, folders, or - for standard input")
    parser.add_argument("--text", action="append", default=[], help="a note itself; may be repeated")
    parser.add_argument("--given-spans", action="store_true", help="link the spans that the input marks, one by one")
    add_linker_options(parser)
    add_input_options(parser)
    results = add_output_options(parser)
    results.add_argument("--keep-text", action="store_true", help="put the notes' text in the output and the store")
    stores = results.add_mutually_exclusive_group()
    stores.add_argument("--db", metavar="FILE", type=Path, help=f"the store (default: {DEFAULT_DB} beside the output)")
    stores.add_argument("--no-db", action="store_true", help="keep no store; the run cannot be resumed")
    scale = parser.add_argument_group("scale")
    scale.add_argument(
        "--workers",
        metavar="N",
        type=positive_int,
        help="processes (default: every core, on a large corpus)",
    )
    scale.add_argument("--ray", metavar="ADDRESS", help="link on a running Ray cluster: HOST:PORT, or auto")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    import ontolink.store
    from ontolink.formats import check_output
    from ontolink.linker.corpus.output import protect_inputs
    from ontolink.linker.corpus.run import link_corpus

    settings, inputs = settings_from(args), _inputs(args)
    out = None if args.out == _STDIN else args.out
    db = _store_path(args, inputs, out)
    check_output(out, args.format, args.keep_text)
    protect_inputs(inputs, out, db)
    notes = _notes(args, inputs, skip=[path for path in (out, db, db and Path(f"{db}.wal")) if path])
    store = ontolink.store.Store(db) if db else None
    show_bar = bool(inputs) and sys.stderr.isatty() and not (out is None and sys.stdout.isatty())
    with _progress(show_bar, inputs) as (advance, tell):
        summary = link_corpus(
            notes,
            out,
            settings,
            store=store,
            sources=[str(path if path == _STDIN else path.resolve()) for path in inputs],
            format=args.format,
            given_spans=args.given_spans,
            keep_text=args.keep_text,
            workers=args.workers or "auto",
            ray=args.ray,
            on_bad_note=lambda bad: tell(f"skipped {bad}"),
            on_progress=advance,
        )
    for line in _summary_lines(summary, args.given_spans):
        say(line)
    if store:
        say(f"run {summary.run_id} is stored in {store.path}")
    return BAD_NOTES if summary.counts["bad_notes"] else 0


def _inputs(args: argparse.Namespace) -> list[Path]:
    if args.text and args.inputs:
        raise InputError("Give either --text or files, not both.")
    if not args.text and not args.inputs and sys.stdin.isatty():
        raise InputError('There is nothing to link. Name files or folders, pipe notes in, or use --text "...".')
    return [] if args.text else [path for given in args.inputs for path in _expanded(given)] or [_STDIN]


def _expanded(path: Path) -> list[Path]:
    """The shells of Windows leave a pattern such as *.txt to the program."""
    is_pattern = sys.platform == "win32" and not path.exists()
    return (is_pattern and sorted(map(Path, glob.glob(str(path))))) or [path]


def _store_path(args: argparse.Namespace, inputs: Sequence[Path], out: Path | None) -> Path | None:
    """Beside the output, or else here. A run that neither reads nor writes a file leaves none behind."""
    from ontolink.formats.target import is_stream

    if args.db or args.no_db:
        return args.db
    if out and not is_stream(out):
        return out.absolute().parent / DEFAULT_DB
    return Path(DEFAULT_DB) if any(path != _STDIN for path in inputs) else None


def _notes(args: argparse.Namespace, inputs: Sequence[Path], skip: Sequence[Path]) -> "Iterable[Note | BadNote]":
    from ontolink.formats import read_notes

    if inputs:
        return read_notes(inputs, labels=args.given_spans, skip=skip, **input_options_from(args))
    notes = []
    for number, text in enumerate(args.text, 1):
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError("--text holds bytes that are not valid in this terminal's encoding.") from None
        notes.append(Note("text" if len(args.text) == 1 else f"text-{number}", text))
    return notes


@contextmanager
def _progress(shown: bool, inputs: Sequence[Path]) -> Iterator[tuple[Callable[[int], object], Callable[[str], None]]]:
    """Two functions: one counts finished notes on a bar, and one says something above it."""
    if not shown:
        yield (lambda notes: None), say
        return
    from tqdm import tqdm

    with tqdm(total=_count_lines(inputs), unit=" notes", delay=0.5, leave=False, smoothing=0.05) as bar:

        def tell(message: str) -> None:
            bar.clear()
            say(message)

        yield bar.update, tell


def _count_lines(inputs: Sequence[Path]) -> int | None:
    """The number of notes, where it is quick to find: the lines of plain JSON Lines files."""
    if not all(path.suffix == ".jsonl" and path.is_file() for path in inputs):
        return None
    lines = 0
    for path in inputs:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                lines += block.count(b"\n")
    return lines


def _summary_lines(summary: "Summary", given_spans: bool) -> Iterable[str]:
    counts, linker = summary.counts, summary.description
    yield from summary.notices
    if counts["resumed_notes"]:
        yield f"resumed: {counted(counts['resumed_notes'], 'note')} had been linked before"
    found = f"{counted(counts['mentions'], 'mention')} in {counted(counts['notes'], 'note')}"
    yield f"{found}, {summary.seconds:.1f} s; {linker['ontology']} {linker['release']}, searched on {linker['device']}"
    if linker.get("reader"):
        read, changed = counted(counts["read"], "time"), counted(counts["read_changed"], "answer")
        yield f"the reader was asked {read} and changed {changed}"
    if linker["model"]:
        weight = "its pick taken as it is" if linker["model_weight"] is None else f"weight {linker['model_weight']:.2f}"
        asked, changed = counted(counts["asked"], "time"), counted(counts["changed"], "answer")
        yield f"model {linker['model']} ({weight}) was asked {asked} and changed {changed}"
    elif not linker.get("reader"):
        yield "no model was asked"
    if given_spans and counts["notes"] and not counts["mentions"]:
        yield "warning: --given-spans found no marked spans in the input"
    if counts["empty_notes"]:
        yield f"{counted(counts['empty_notes'], 'note')} had no text"
    if counts["repeated_ids"]:
        yield f"warning: {counted(counts['repeated_ids'], 'note')} had the ID of an earlier one; all were linked"
    if counts["bad_notes"]:
        yield f"warning: {counted(counts['bad_notes'], 'bad note')} left out, as listed above"
