"""The table of input formats, telling a file's format, and reading notes and gold."""

import os
import re
import warnings
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from ontolink.errors import InputError, InputWarning
from ontolink.formats import tables
from ontolink.formats.columns import find_columns
from ontolink.formats.dates import DateOrder
from ontolink.formats.folders import File, Finder, is_gsc, warn_of_results
from ontolink.formats.labels import mention_at
from ontolink.formats.results import is_results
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
from ontolink.records import Mention, Note
from ontolink.tabular import SEPARATORS

Paths = str | Path | Iterable[str | Path]


class Reader(NamedTuple):
    """`function` is imported when used, and takes a `Source`. It gives the file's one note, its notes or its tables."""

    function: str
    suffixes: tuple[str, ...] = ()
    gives: Literal["note", "notes", "tables"] = "notes"


READERS = {
    "jsonl": Reader("json_file.read_lines", (".jsonl", ".ndjson")),
    "json": Reader("json_file.read", (".json",)),
    "text": Reader("text.read", (".txt", ".text", ".md", ".note", ".html", ".htm"), "note"),
    "docx": Reader("word.read", (".docx",), "note"),
    "pdf": Reader("pdf.read", (".pdf",), "note"),
    "csv": Reader("delimited.tables", (".csv", ".psv"), "tables"),
    "tsv": Reader("delimited.tables", (".tsv", ".tab"), "tables"),
    "excel": Reader("excel.tables", (".xlsx", ".xlsm"), "tables"),
    "parquet": Reader("parquet.tables", (".parquet", ".pq"), "tables"),
    "pubtator": Reader("pubtator.read", (".pubtator",)),
    "bioc": Reader("bioc_xml.read", (".xml", ".bioc")),
    "bioc-json": Reader("json_file.read"),
    "brat": Reader("brat.read", gives="note"),
    "gsc": Reader("gsc.read", gives="note"),
    "biocreative": Reader("delimited.tables", gives="tables"),
    "snomed-challenge": Reader("delimited.tables", gives="tables"),
    "phrases": Reader("text.read"),  # or the reader of the table that the suffix names
}
INPUT_FORMATS = tuple(READERS)
_BY_SUFFIX = {suffix: name for name, reader in READERS.items() for suffix in reader.suffixes}
_OTHER_KINDS = {".xls", ".xlsb", ".ods", ".numbers", ".doc", ".odt", ".rtf", ".pages", ".zip", ".tar", ".tgz"}
_NOT_READ = "ontolink does not read this kind of file; save it as .txt, .docx, .pdf, .csv or .xlsx, or name its format"
_LINKED_AGAIN = "these are results, and linking ignores their findings; `ontolink export` keeps them as edited"


def read_notes(
    paths: Paths,
    *,
    format: str | None = None,
    labels: bool | None = None,
    skip: Iterable[str | Path] = (),
    patient_folders: bool = False,
    id_column: str | None = None,
    text_column: str | None = None,
    patient_column: str | None = None,
    date_column: str | None = None,
    date_order: DateOrder | None = None,
    keep_columns: Iterable[str] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> Iterator[Note | BadNote]:
    """Stream the notes of files, folders and standard input ("-"), in order.

    A missing path raises InputError at once, and a named file of several notes that cannot be read at all raises it
    when its turn comes. Every other fault is a BadNote. What is passed over, or may be misread, gives an InputWarning.

    Args:
        labels: Whether to read the mentions that the files mark. With True, a fault in them makes a bad note. With
            None, the note comes without them and a warning says so.
        skip: What to pass over inside folders, such as the run's output.
        patient_folders: Whether each folder inside a named one holds one patient's notes.
        date_order: "dmy" or "mdy", for dates such as 01/02/2024.
        keep_columns: Columns to carry along in `Note.columns`.
    """
    options = ReadOptions(
        *(id_column, text_column, encoding, sheet, patient_column, date_column, date_order, _names(keep_columns)),
        labels="optional" if labels is None else "given" if labels else "unused",
    )
    return _read(paths, format, options, skip, patient_folders)


def read_gold(paths: Paths, *, unfinished: bool = False, **options: Any) -> list[Note]:
    """Labelled notes or predictions. Any bad note raises InputError, and a note without its text has the text "".

    Records with one ID are one note, so that the text may be in one file and the labels in another. Notes whose
    review is not finished are left out with a warning, unless `unfinished` is True. The other options are those of
    `read_notes`.
    """
    records: dict[str, list[Note]] = {}
    left_out = set()
    for note in read_labelled(paths, **options):
        if note.unfinished and not unfinished:
            left_out.add(note.id)
        else:
            records.setdefault(note.id, []).append(note)
    if left_out and not records:
        raise InputError("No note's review is finished, so none is gold yet. Finish some in `ontolink review`.")
    if count := len(left_out - records.keys()):
        message = f"left out {count:,} of {count + len(records):,} notes, since their review is not finished"
        warnings.warn(message, InputWarning, stacklevel=2)
    return [joined(*same) for same in records.values()]


def read_labelled(
    paths: Paths,
    *,
    format: str | None = None,
    patient_folders: bool = False,
    keep_columns: Iterable[str] = (),
    **columns: Any,
) -> Iterator[Note]:
    """The records of `read_gold`, one at a time and not yet joined."""
    options = ReadOptions(keep_columns=_names(keep_columns), labels="gold", **columns)
    for note in _read(paths, format, options, (), patient_folders):
        if isinstance(note, BadNote):
            raise InputError(str(note))
        yield note


def _names(columns: Iterable[str]) -> tuple[str, ...]:
    return (columns,) if isinstance(columns, str) else tuple(columns)


def joined(first: Note, *others: Note) -> Note:
    """The one note that these records are parts of. A mention that an earlier record has is not repeated."""
    if not others:
        return first
    records = (first, *others)
    texts, patients = {note.text for note in records}, {note.patient_id for note in records} - {None}
    if len(texts - {""}) > 1:
        raise InputError(f"two different notes have the ID {first.id!r}; give each its own")
    if len(patients) > 1:
        raise InputError(f"two patients have a note with the ID {first.id!r}; give each note its own")
    text, mentions, known = max(texts), list[Mention](), set[Mention]()
    for note in records:
        mentions += [mention for mention in note.mentions if mention not in known]
        known.update(note.mentions)
    if len(texts) > 1:
        try:
            mentions = [replace(m, text=mention_at(text, None, m.spans, m.text).text) for m in mentions]
        except InputError as error:
            raise InputError(f"note {first.id!r}: {error}") from None
    columns: dict[str, str] = {}
    for note in records:
        columns |= {name: value for name, value in note.columns.items() if not columns.get(name)}
    unfinished = any(note.unfinished for note in records)
    date = next((note.date for note in records if note.date), None)
    return Note(first.id, text, tuple(mentions), next(iter(patients), None), date, columns, unfinished)


def _read(
    paths: Paths, format: str | None, options: ReadOptions, skip: Iterable[str | Path], patient_folders: bool
) -> Iterator[Note | BadNote]:
    named = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    format = format and format.lower()
    if format and format not in READERS:
        raise InputError(f"{format!r} is not an input format; choose from {', '.join(READERS)}")
    if options.date_order not in (None, *get_args(DateOrder)):
        raise InputError(f"{options.date_order!r} is not an order of dates; choose dmy or mdy")
    try:
        "".encode(options.encoding or "utf-8")
    except LookupError:
        raise InputError(f"{options.encoding!r} is not an encoding; usual ones are utf-8, cp1252 and utf-16") from None
    for path in named:
        if path != STDIN and not os.path.exists(path):
            raise InputError(f"{path}: no such file or folder")
    options = replace(options, phrases=format == "phrases")
    finder = Finder({Path(path).resolve() for path in skip}, patient_folders, with_results=options.labels == "gold")
    return Reading(named, finder, format, options)


class Reading(Iterator[Note | BadNote]):
    """A stream of notes that can also say what it reads, so that other processes may read it in its place."""

    def __init__(self, paths: list[Path], finder: Finder, format: str | None, options: ReadOptions) -> None:
        self._paths, self._finder, self.format, self.options, self.begun = paths, finder, format, options, False
        self._notes = (note for path in paths for note in _read_path(path, finder, format, options))

    def __next__(self) -> Note | BadNote:
        self.begun = True
        return next(self._notes)

    def files(self) -> Iterator[File]:
        return (file for path in self._paths for file in self._finder.files(path))


def _read_path(path: Path, finder: Finder, format: str | None, options: ReadOptions) -> Iterator[Note | BadNote]:
    empty = True
    for file in finder.files(path):
        empty &= not (yield from read_file(file, format, options))
    if empty and path != STDIN and path.is_dir():
        raise InputError(f"{path}: the folder holds no notes")


def read_file(
    file: File,
    format: str | None,
    options: ReadOptions,
    opener: Callable[..., AbstractContextManager[Source]] = open_source,
) -> Generator[Note | BadNote, None, bool]:
    """The notes of a file. Returns False if it was passed over."""
    reader, started = None, False
    try:
        with opener(file.path, options, file.id, file.patient) as source:
            if options.labels != "gold" and not file.named and is_results(source):
                warn_of_results(file.path)
                return False
            if options.labels == "unused" and file.named and is_results(source):
                source.warn(None, _LINKED_AGAIN)
            reader = READERS[_phrase_format(source) if options.phrases else format or _format_of(source, file.named)]
            for note in _notes(source, reader):
                started = True
                yield note
            if not started:
                source.warn(None, "the file holds no notes")
        return True
    except InputError as error:
        reason = str(error)
    except UnicodeError:
        reader = reader or READERS["text"]
        reason = f"the file is not plain text, or holds bytes that are not valid text; {NAME_THE_ENCODING}"
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or "the file is damaged or cut short"
    name = "standard input" if file.path == STDIN else str(file.path)
    if file.named and not started and not (reader and reader.gives == "note"):
        raise InputError(f"{name}: {reason}")
    yield BadNote(name, None, reason + ("; the rest of the file was not read" if started else ""))
    return True


def _notes(source: Source, reader: Reader) -> Iterator[Note | BadNote]:
    module, function = reader.function.split(".")
    given = getattr(import_module(f"ontolink.formats.{module}"), function)(source)
    return (note for table in given for note in tables.notes(source, table)) if reader.gives == "tables" else given


def _phrase_format(source: Source) -> str:
    format = _BY_SUFFIX.get(suffix_of(source.path), "text")
    return format if READERS[format].gives == "tables" else "csv" if source.options.text_column else "phrases"


def _format_of(source: Source, named: bool) -> str:
    """By suffix, and for plain text and unknown suffixes, by what lies beside the file and how it starts."""
    path, suffix = source.path, suffix_of(source.path)
    format = _BY_SUFFIX.get(suffix)
    if format not in (None, "text") or suffix in (".html", ".htm"):
        return str(format)
    if suffix in _OTHER_KINDS or (suffix and not format and not named):
        raise InputError(_NOT_READ)
    if path != STDIN:
        if path.parent.name == "Text" and is_gsc(path.parent.parent):
            return "gsc"
        if any(os.path.exists(stem_of(path) + end) for end in (".ann", ".ann.gz")):
            return "brat"
    if source.stream.peek(5).startswith(b"%PDF-"):
        return "pdf"
    head = source.head.lstrip()
    if re.match(r"[^|\r\n]+\|t\|", head):
        return "pubtator"
    if re.match(r'(\[\s*)?\{\s*"', head):
        return "json"
    if head.startswith(("<?xml", "<collection", "<!DOCTYPE collection")):
        return "bioc"
    if source.options.text_column and not format:
        return "csv"
    return "csv" if _starts_like_table(source) else "text"


def _starts_like_table(source: Source) -> bool:
    """Whether the first line names an ID column and a text column, and the next has such cells too.

    A table further down is part of the note, but if it has several rows they may be several patients'.
    """
    lines = [(n, line[:1000]) for n, line in enumerate(source.head[:10_000].splitlines()[:10], 1) if line.strip()]
    needed = {"text"} if source.options.text_column else {"id", "text"}
    for place, (number, line) in enumerate(lines):
        for separator in (separator for separator in SEPARATORS if separator in line):
            if needed <= find_columns(tuple(line.split(separator)), source.options).keys():
                rows = [separator in below for _, below in lines[place + 1 : place + 3]]
                if place == 0 and rows[:1] == [True]:
                    return True
                if rows == [True, True]:
                    source.warn(number, "the file is one note; if it is a table of notes, pass --input-format csv")
    return False
