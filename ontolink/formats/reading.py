"""Finding the files to read, telling their formats, and reading notes and gold from them."""

import os
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from itertools import pairwise
from pathlib import Path

from ontolink.errors import InputError
from ontolink.formats.columns import find_columns
from ontolink.formats.labels import mention_at
from ontolink.formats.source import (
    NAME_THE_ENCODING,
    STDIN,
    BadNote,
    ReadOptions,
    Source,
    open_source,
    stem_of,
    suffix_of,
)
from ontolink.records import Note

Paths = str | Path | Iterable[str | Path]

# A format's reader, imported when used, and its suffixes.
READERS = {
    "jsonl": ("jsonl.read", ".jsonl .ndjson"),
    "json": ("json_file.read", ".json"),
    "text": ("text.read", ".txt .text .md .note"),
    "csv": ("tables.read_delimited", ".csv .psv"),
    "tsv": ("tables.read_delimited", ".tsv .tab"),
    "excel": ("excel.read", ".xlsx .xlsm"),
    "parquet": ("parquet.read", ".parquet .pq"),
    "pubtator": ("pubtator.read", ".pubtator"),
    "bioc": ("bioc.read_xml", ".xml .bioc"),
    "bioc-json": ("json_file.read", ""),
    "brat": ("brat.read", ""),
    "gsc": ("gsc.read", ""),
    "biocreative": ("tables.read_delimited", ""),
    "snomed-challenge": ("tables.read_delimited", ""),
    "phrases": ("tables.read_phrases", ""),
}
INPUT_FORMATS = tuple(READERS)
_BY_SUFFIX = {suffix: name for name, (_, suffixes) in READERS.items() for suffix in suffixes.split()}
_NO_NOTES = re.compile(r"(?i)[.~].*|__MACOSX|thumbs\.db|desktop\.ini|.*\.(ann|ann\.gz|conf|dtd|key|duckdb(\..*)?)")
_OTHER_KINDS = {".xls", ".xlsb", ".ods", ".numbers", ".doc", ".docx", ".odt", ".rtf", ".pdf", ".zip", ".tar", ".tgz"}
_NOT_READ = "ontolink does not read this kind of file; save it as .txt, .csv or .xlsx, or name its format"


def read_notes(
    paths: Paths,
    *,
    id_column: str | None = None,
    text_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    skip: Iterable[str | Path] = (),
) -> Iterator[Note | BadNote]:
    """Stream the notes of files, folders and standard input ("-"), in order.

    A missing path raises InputError at once, and a named file that cannot be read at all raises it when its turn
    comes. Every other fault is a BadNote. `skip` names what to pass over inside folders, such as the run's output.
    """
    return _read(paths, format, ReadOptions(id_column, text_column, encoding, sheet), skip)


def read_gold(
    paths: Paths,
    *,
    id_column: str | None = None,
    text_column: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> list[Note]:
    """Labelled notes or predictions. Any bad note raises InputError, and a note without its text has the text "".

    Records with one ID are one note, so that the text may be in one file and the labels in another.
    """
    notes: dict[str, Note] = {}
    for note in _read(paths, format, ReadOptions(id_column, text_column, encoding, sheet, labels_only=True), ()):
        if isinstance(note, BadNote):
            raise InputError(str(note))
        notes[note.id] = _merged(notes[note.id], note) if note.id in notes else note
    return list(notes.values())


def _merged(first: Note, second: Note) -> Note:
    if first.text and second.text and first.text != second.text:
        raise InputError(f"two different notes have the ID {first.id!r}; give each its own")
    text, known = first.text or second.text, set(first.mentions)
    mentions = [*first.mentions, *(mention for mention in second.mentions if mention not in known)]
    if first.text != second.text:
        try:
            mentions = [replace(m, text=mention_at(text, None, m.spans, m.text).text) for m in mentions]
        except InputError as error:
            raise InputError(f"note {first.id!r}: {error}") from None
    return Note(
        first.id,
        text,
        tuple(mentions),
        first.patient_id or second.patient_id,
        first.date or second.date,
        {**second.columns, **first.columns},
    )


def _read(
    paths: Paths, format: str | None, options: ReadOptions, skip: Iterable[str | Path]
) -> Iterator[Note | BadNote]:
    named = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    format = format and format.lower()
    if format and format not in READERS:
        raise InputError(f"{format!r} is not an input format; choose from {', '.join(READERS)}")
    try:
        "".encode(options.encoding or "utf-8")
    except LookupError:
        raise InputError(f"{options.encoding!r} is not an encoding; usual ones are utf-8, cp1252 and utf-16") from None
    for path in named:
        if path != STDIN and not os.path.exists(path):
            raise InputError(f"{path}: no such file or folder")
    skipped = {Path(path).resolve() for path in skip}
    return (note for path in named for note in _read_path(path, format, options, skipped))


def _read_path(path: Path, format: str | None, options: ReadOptions, skip: set[Path]) -> Iterator[Note | BadNote]:
    if path == STDIN or not path.is_dir():
        if suffix_of(path) == ".ann":
            path = path.with_name(path.name.replace(".ann", ".txt"))
        yield from _read_file(path, "stdin" if path == STDIN else stem_of(Path(path.name)), format, options, named=True)
        return
    root = path / "Text" if _is_gsc(path) else path
    empty = True
    for file in _walk(root, skip, ()):
        empty = False
        yield from _read_file(file, stem_of(file.relative_to(root)), format, options, named=False)
    if empty:
        raise InputError(f"{path}: the folder holds no notes")


def _is_gsc(folder: Path) -> bool:
    return (folder / "Text").is_dir() and (folder / "Annotations").is_dir()


def _walk(folder: Path, skip: set[Path], above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if real in above:
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    for name in names:
        path = folder / name
        if _NO_NOTES.fullmatch(name) or real / name in skip or (name == "Annotations" and _is_gsc(folder)):
            continue
        if path.is_dir():
            yield from _walk(path, skip, (*above, real))
        elif path.is_file() or not path.exists():
            yield path


def _read_file(path: Path, id: str, format: str | None, options: ReadOptions, named: bool) -> Iterator[Note | BadNote]:
    started = False
    try:
        with open_source(path, options, id) as source:
            module, function = READERS[format or _format_of(source, named)][0].split(".")
            for note in getattr(import_module(f"ontolink.formats.{module}"), function)(source):
                started = True
                yield note
        return
    except InputError as error:
        reason = str(error)
    except UnicodeError:
        reason = f"the file holds bytes that are not valid text; {NAME_THE_ENCODING}"
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or "the file is damaged or cut short"
    name = "standard input" if path == STDIN else str(path)
    if named and not started:
        raise InputError(f"{name}: {reason}")
    yield BadNote(name, None, reason + ("; the rest of the file was not read" if started else ""))


def _format_of(source: Source, named: bool) -> str:
    """By suffix, and for plain text and unknown suffixes, by what lies beside the file and how it starts."""
    path, suffix = source.path, suffix_of(source.path)
    format = _BY_SUFFIX.get(suffix)
    if format not in (None, "text"):
        return str(format)
    if suffix in _OTHER_KINDS or (suffix and not format and not named):
        raise InputError(_NOT_READ)
    if path != STDIN:
        if path.parent.name == "Text" and _is_gsc(path.parent.parent):
            return "gsc"
        if any(os.path.exists(stem_of(path) + end) for end in (".ann", ".ann.gz")):
            return "brat"
    head = source.head.lstrip()
    if re.match(r"[^|\r\n]+\|t\|", head):
        return "pubtator"
    if re.match(r'(\[\s*)?\{\s*"', head):
        return "json"
    if head.startswith(("<?xml", "<collection", "<!DOCTYPE collection")):
        return "bioc"
    if source.options.text_column and not format:
        return "csv"
    return "csv" if _starts_like_table(head, source.options) else "text"


def _starts_like_table(head: str, options: ReadOptions) -> bool:
    """Whether a line near the top names an ID column and a text column, and the next has such cells too."""
    lines = [line[:1000] for line in head.splitlines()[:10] if line.strip()]
    return any(
        separator in below and {"id", "text"} <= find_columns(tuple(line.split(separator)), options).keys()
        for line, below in pairwise(lines)
        for separator in "\t,;|"
    )
