"""One input file, and what every reader needs to make notes of it."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO, Literal, cast

from ontolink.decoding import CHUNK, TextFile, unzipped
from ontolink.errors import InputError, InputWarning
from ontolink.formats.dates import DateOrder, iso_date
from ontolink.formats.labels import EMPTY, LineError
from ontolink.records import MAX_NOTE_CHARS, Mention, Note
from ontolink.tabular import ROUNDED

STDIN = Path("-")
TOO_LONG = f"the note is longer than the limit of {MAX_NOTE_CHARS:,} characters; split it"
NAME_THE_ENCODING = "if the file is not UTF-8, name its encoding with --encoding (Excel on Windows saves cp1252)"
WAS_ROUNDED = "a spreadsheet has rounded a long ID; format that column as text and fill it again"
_UNDECODED = re.compile("[\ud800-\udfff]")
_NO_VALUE = EMPTY | {"?", "unknown", "nat", "<na>", "\\n", "#n/a", "#ref!", "#value!", "#name?"}
_LINES_SHOWN = 6


@dataclass(frozen=True, slots=True)
class BadNote:
    """A note that cannot be read. `line` counts from 1, and is None where a file has no lines to count."""

    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.file}{f', line {self.line}' if self.line else ''}: {self.reason}"


@dataclass(frozen=True)
class ReadOptions:
    """`read_notes` explains most of these.

    `labels` says what the mentions in a file are for. "optional" ones are dropped if they cannot be read, and "given"
    ones make the note bad. "gold" also admits notes that come without their text, as predictions do.
    """

    id_column: str | None = None
    text_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    patient_column: str | None = None
    date_column: str | None = None
    date_order: DateOrder | None = None
    keep_columns: tuple[str, ...] = ()
    labels: Literal["unused", "optional", "given", "gold"] = "optional"
    phrases: bool = False


class Source(TextFile):
    """`id` names the note of a file that holds one, and `patient` is the patient whose folder the file is in.

    Bytes that do not decode become lone surrogates, which `note` refuses.
    """

    def __init__(
        self, path: Path, id: str, stream: io.BufferedReader, options: ReadOptions, patient: str | None = None
    ) -> None:
        super().__init__(stream, options.encoding, "surrogateescape")
        self.path, self.id, self.stream, self.options, self.patient = path, id, stream, options, patient
        self.name = "standard input" if path == STDIN else str(path)
        self.sheet: str | None = None
        self._numbers = count(1)  # Runs on over the sheets of a workbook.
        self._texts: dict[str, dict[int, int]] = {}
        self._doubts: Counter[tuple[str, str]] = Counter()
        self._doubted: dict[tuple[str, str], list[int]] = {}

    def text(self) -> str:
        """The whole text, as it is on disk. Reading stops at the limit for a note."""
        text = io.StringIO(newline="")
        for chunk in self.chunks():
            text.write(chunk)
            if text.tell() > MAX_NOTE_CHARS:
                raise InputError(TOO_LONG)
        return text.getvalue()

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The bytes for a library that jumps about in them. A pipe or a gzipped file goes through a nameless copy."""
        if self.stream.seekable() and not isinstance(self.stream.raw, gzip.GzipFile):
            yield self.stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            copy.seek(0)
            yield copy

    @property
    def place(self) -> str:
        return self.name if self.sheet is None else f"{self.name}, sheet {self.sheet!r}"

    def bad(self, line: int | None, reason: object) -> BadNote:
        return BadNote(self.place, line, str(reason))

    def warn(self, line: int | None, reason: str) -> None:
        """Note that something is left unread, or may be misread. Each reason is given once, when the file is closed."""
        lines = self._doubted.setdefault((self.place, reason), [])
        if line:
            self._doubts[self.place, reason] += 1
            lines += [line] * (len(lines) < _LINES_SHOWN)

    def give_warnings(self) -> None:
        for (place, reason), lines in self._doubted.items():
            more = self._doubts[place, reason] - len(lines)
            where = "".join(f", line {line}" for line in lines) + (f" and {more:,} more" if more else "")
            warnings.warn(f"{place}{where}: {reason}", InputWarning, stacklevel=2)

    def note(
        self,
        line: int | None,
        id: str,
        text: str,
        mentions: Iterable[Mention] = (),
        cells: Mapping[str, str] | None = None,
        kept: Mapping[str, str] | None = None,
    ) -> Note | BadNote:
        """The note, or the reason why it cannot be used.

        `mentions` is consumed only if they are wanted, and may then raise InputError. `cells` may have the "patient"
        and the "date", and `kept` has the columns to carry along.
        """
        cells, kept = cells or {}, dict.fromkeys(self.options.keep_columns, "") | dict(kept or {})
        if len(text) > MAX_NOTE_CHARS:
            return self.bad(line, TOO_LONG)
        if not id:
            return self.bad(line, "the note has no ID")
        if any(map(_UNDECODED.search, (text, id, cells.get("patient", ""), *kept.values()))):
            return self.bad(line, f"the note holds bytes that are not valid text; {NAME_THE_ENCODING}")
        try:
            labels = () if self.options.labels == "unused" else tuple(mentions)
        except InputError as error:
            bad = self.bad(line, error)
            if isinstance(error, LineError):
                bad = BadNote(error.file or bad.file, error.line, bad.reason)
            if self.options.labels != "optional":
                return bad
            self.warn(line, "the note's labels cannot be read, and were left out; labels=True gives the reason")
            labels = ()
        return Note(id, text, labels, self._patient(line, cells), self._date(line, cells), kept)

    def _patient(self, line: int | None, cells: Mapping[str, str]) -> str | None:
        """A placeholder or a rounded number would join the notes of different people."""
        if "patient" not in cells:
            return self.patient
        of_results = self.options.labels == "gold" or "concept" in cells  # They have the column even if it is empty.
        if ROUNDED.fullmatch(cell := cells["patient"].strip()):
            self.warn(line, f"the note is read without its patient, since {WAS_ROUNDED}")
        elif cell.lower() not in _NO_VALUE:
            return cell
        elif not self.patient and not of_results:
            self.warn(line, "the patient's ID is missing, so the note stands alone")
        return self.patient

    def _date(self, line: int | None, cells: Mapping[str, str]) -> str | None:
        cell = cells.get("date", "").strip()
        try:
            return None if cell.lower() in _NO_VALUE else iso_date(cell, self.options.date_order)
        except InputError as error:
            self.warn(line, f"the note is read without its date: {error}")
            return None

    def numbered(self, number: int | None = None) -> str:
        """The ID of a file's nth note, or of its next, where the file gives none."""
        return f"{self.id}-{number or next(self._numbers)}"

    def of_patient(self, patient: str, text: str) -> str:
        """The ID of a note that has only its patient's: that ID for the first, and then "P1#2", "P1#3"."""
        if not patient or not text:
            return patient
        texts = self._texts.setdefault(patient, {})
        number = texts.setdefault(hash(text), len(texts) + 1)
        return patient if number == 1 else f"{patient}#{number}"


@contextmanager
def open_source(path: Path, options: ReadOptions, id: str = "", patient: str | None = None) -> Iterator[Source]:
    with ExitStack() as stack:
        raw = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb", CHUNK))
        buffered = raw if isinstance(raw, io.BufferedReader) else io.BufferedReader(cast(io.RawIOBase, raw))
        source = Source(path, id, unzipped(buffered), options, patient)
        stack.callback(source.give_warnings)
        yield source


def suffix_of(path: Path) -> str:
    """The suffix that names the format: ".csv" for "Notes.CSV.gz". A number, as in "12345.1", is not a suffix."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return suffix if re.fullmatch(r"\.[a-z][a-z0-9]*", suffix) else ""


def stem_of(path: Path) -> str:
    """The path without that suffix."""
    name = re.sub(r"(?i)\.gz$", "", path.as_posix())
    return name[: len(name) - len(suffix_of(path))]
