"""Make the training (.fit) and test (.check) parts from the corpora as their authors publish them.

    python -m scripts.prepare_corpora DOWNLOADS --out CORPORA

DOWNLOADS has a folder for each source of scripts/corpora/sources.toml that you have fetched. Nothing is downloaded.
A note is recognised by a checksum of its letters and digits, so file names and layouts do not matter. Its labels are
checked too, and a part is written only if all of its notes are right.
"""

import argparse
import csv
import hashlib
import json
import re
import sys
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ontolink.errors import InputError
from ontolink.formats import read_gold, read_notes
from ontolink.formats.labels import concept_id
from ontolink.records import Mention, Note, text_at

LISTS = Path(__file__).with_name("corpora")


class Entry(NamedTuple):
    """A line of a part's list: a note's ID, and the checksums of its text and of its labels."""

    id: str
    text: str
    labels: str

    @classmethod
    def of(cls, note: Note) -> "Entry":
        """A label's checksum covers its words, so that offsets which have slipped are noticed."""
        labels = sorted(
            [m.concept_id or "", m.spans, m.status, _letters(text_at(note.text, m.spans))] for m in note.mentions
        )
        return cls(note.id, _checksum(_letters(note.text)), _checksum(json.dumps(labels)))


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def labelled(path: Path) -> Iterable[Note]:
    """One faulty note does not cost the others of its file. If a part needs it, it is reported as not found."""
    try:
        return read_gold(path)
    except InputError as error:
        print(error, file=sys.stderr)
        return [note for note in read_notes(path) if isinstance(note, Note)]


def gsc(path: Path) -> Iterable[Note]:
    return read_gold(path) if path.parent.name == "Text" else ()


def phenobert(path: Path) -> Iterable[Note]:
    """A line of ann/NAME has the start, the end, the words and the ID, then "Neg" if the finding is denied."""
    if path.parent.name != "corpus":
        return ()
    lines = (path.parent.with_name("ann") / path.name).read_text(encoding="utf-8").splitlines()
    mentions = (
        Mention(concept_id(concept), spans=((int(start), int(end)),), status="absent" if "Neg" in rest else "present")
        for start, end, _, concept, *rest in (line.split("\t") for line in lines if line.strip())
    )
    return [Note(path.name, path.read_text(encoding="utf-8"), tuple(mentions))]


def texts(path: Path) -> Iterable[Note]:
    """Every cell of a table, or string of a JSON file. The notes are among them."""
    with path.open(encoding="utf-8-sig") as file:
        found = list(_strings(json.load(file) if path.suffix == ".json" else list(csv.reader(file))))
    return (Note("", variant) for text in found for variant in dict.fromkeys([text, text.strip()]))


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


READERS: dict[str, Callable[[Path], Iterable[Note]]] = {f.__name__: f for f in (labelled, gsc, phenobert, texts)}


def read_source(folder: Path, source: dict[str, Any]) -> Iterator[Note]:
    """The notes of a download. It holds other files too, so one that cannot be read is named and passed over."""
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name.endswith(tuple(source["files"])) and ".git" not in path.parts:
            try:
                yield from READERS[source["reader"]](path)
            except (InputError, OSError, ValueError, csv.Error) as error:
                print(f"passed over {path}: {error}", file=sys.stderr)


def assemble(part: str, published: Iterable[Note], lists: Path) -> tuple[list[Note], dict[str, list[str]]]:
    """The notes of a part that are right, and the IDs of the others by what is wrong."""
    by_text = defaultdict(list)
    for note in published:
        by_text[_checksum(_letters(note.text))].append(note)
    own = lists / f"{part}.labels.jsonl"
    labels = {note.id: note.mentions for note in read_gold(own)} if own.exists() else {}
    notes, faults = [], defaultdict(list)
    for line in (lists / f"{part}.tsv").read_text(encoding="utf-8").splitlines()[1:]:
        entry = Entry(*line.split("\t"))
        copies = (Note(entry.id, copy.text, labels.get(entry.id, copy.mentions)) for copy in by_text[entry.text])
        if right := next((copy for copy in copies if Entry.of(copy) == entry), None):
            notes.append(replace(right, mentions=tuple(sorted(right.mentions, key=lambda mention: mention.spans))))
        else:
            faults["with other labels or offsets" if by_text[entry.text] else "not found"].append(entry.id)
    return notes, faults


def write_notes(notes: Sequence[Note], path: Path, keep_text: bool = True) -> None:
    """JSON Lines, with only those fields of a label that differ from the default."""
    plain, optional = Mention(None), ("subject", "also_ok", "optional")
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for note in notes:
            mentions = [
                {"concept_id": m.concept_id, "spans": m.spans, "status": m.status}
                | {name: getattr(m, name) for name in optional if getattr(m, name) != getattr(plain, name)}
                for m in note.mentions
            ]
            print(
                json.dumps({"id": note.id, **({"text": note.text} if keep_text else {}), "mentions": mentions}),
                file=file,
            )


def record(corpora: Path, parts: Iterable[str], lists: Path) -> None:
    """Write the lists anew from prepared parts."""
    for part in parts:
        notes = read_gold(corpora / f"{part}.jsonl")
        rows = [Entry._fields, *map(Entry.of, notes)]
        (lists / f"{part}.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
        if (own := lists / f"{part}.labels.jsonl").exists():
            write_notes(notes, own, keep_text=False)


def main(argv: Sequence[str] | None = None, lists: Path = LISTS) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="DOWNLOADS", type=Path)
    job = parser.add_mutually_exclusive_group(required=True)
    job.add_argument("--out", metavar="CORPORA", type=Path, help="the folder for the parts")
    job.add_argument("--record", action="store_true", help="write the lists anew from a folder of prepared parts")
    parser.add_argument("--partial", action="store_true", help="also write a part that lacks some of its notes")
    args = parser.parse_args(argv)
    sources = tomllib.loads((lists / "sources.toml").read_text(encoding="utf-8"))
    parts = dict.fromkeys(part for source in sources.values() for part in source["parts"])
    if args.record:
        record(args.folder, parts, lists)
        return 0
    args.out.mkdir(parents=True, exist_ok=True)
    published = {name: list(read_source(args.folder / name, source)) for name, source in sources.items()}
    for name, source in sources.items():
        if not published[name]:
            print(
                f"{args.folder / name} has no notes. Get {source['title']} ({source['licence']}): {source['address']}"
            )
    write_notes(read_gold(lists / "letters.fit.jsonl"), args.out / "letters.fit.jsonl")
    complete = True
    for part in parts:
        found = (note for name, source in sources.items() if part in source["parts"] for note in published[name])
        notes, faults = assemble(part, found, lists)
        complete &= not faults
        if written := bool(notes) and (args.partial or not faults):
            write_notes(notes, args.out / f"{part}.jsonl")
        problems = "".join(f"; {len(ids):,} {fault}, such as {ids[0]}" for fault, ids in faults.items())
        print(f"{part}: {'wrote' if written else 'not written, with'} {len(notes):,} notes{problems}")
    return 0 if complete else 1


if __name__ == "__main__":
    sys.exit(main())
