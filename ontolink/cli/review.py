"""`ontolink review`: check the findings in a web page, and save the decisions as labels."""

import argparse
from pathlib import Path
from urllib.parse import quote

from ontolink.cli import serving
from ontolink.cli.options import add_input_options, add_linker_options, input_options_from
from ontolink.cli.output import counted, say
from ontolink.errors import InputError
from ontolink.records import Note


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "review",
        help="check and correct findings in a web page",
        description="Show the findings in a page that only this machine can open. Every change is saved at once, and "
        "the same command goes on where you stopped.",
    )
    parser.add_argument(
        "inputs", nargs="*", type=Path, metavar="NOTES", help="files or folders (default: the notes in the labels file)"
    )
    parser.add_argument(
        "--labels", required=True, type=Path, metavar="FILE", help="a .jsonl file for your decisions and their notes"
    )
    parser.add_argument(
        "--keep-mentions", action="store_true", help="review the mentions that the notes come with, and do not link"
    )
    parser.add_argument("--port", type=serving.port, default=0, metavar="N", help="(default: any free one)")
    add_linker_options(parser)
    add_input_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    serving.require_extra("review", "fastapi", "uvicorn")
    from ontolink.formats import BadNote, read_notes
    from ontolink.review.app import review_app
    from ontolink.review.labels import LabelsFile
    from ontolink.review.session import Session
    from ontolink.servers.web import Access, listen, url_of

    access = Access(serving.token())
    with LabelsFile(args.labels) as labels, listen("127.0.0.1", args.port) as listener:
        read = list(read_notes(args.inputs, labels=args.keep_mentions, skip=[args.labels], **input_options_from(args)))
        notes, unread = [each for each in read if isinstance(each, Note)], [e for e in read if isinstance(e, BadNote)]
        for bad in unread:
            say(f"skipped {bad}")
        saved = labels.read()
        if not notes and not saved:
            raise InputError("There is nothing to review. Name files or folders of notes.")
        if args.keep_mentions and not any(note.mentions for note in notes):
            raise InputError("--keep-mentions found no mentions in the notes. Leave it out to link them.")
        with serving.open_linker(args) as linker:
            session = Session(notes, saved, labels, linker, args.keep_mentions)
            say(f"{counted(len(session.entries), 'note')}. Changes are saved to {args.labels}, and Ctrl-C stops. Open:")
            print(f"{url_of(listener)}/#token={quote(access.token, safe='')}", flush=True)
            serving.serve_until_stopped(review_app(session, access, unread), listener)
    reviewed = sum(entry.draft.reviewed for entry in session.entries.values() if entry.draft)
    say(f"{reviewed:,} of {counted(len(session.entries), 'note')} reviewed. The same command goes on from here.")
    return 0
