"""One input file, and what every reader needs to make notes of it."""

import codecs
import gzip
import io
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, count
from pathlib import Path
from typing import IO, cast

from ontolink.errors import InputError
from ontolink.records import MAX_NOTE_CHARS, Mention, Note

STDIN = Path("-")
CHUNK = 1 << 16
MAX_LINE_CHARS = 8 * MAX_NOTE_CHARS  # JSON spells a character in up to six, and mentions come on top.
TOO_LONG = f"the note is longer than the limit of {MAX_NOTE_CHARS:,} characters; split it"
NAME_THE_ENCODING = "if the file is not UTF-8, name its encoding with --encoding (Excel on Windows saves cp1252)"
_UNDECODED = re.compile("[\ud800-\udfff]")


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
    """`labels_only` admits notes that come without their text, as predictions do."""

    id_column: str | None = None
    text_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    labels_only: bool = False


class Source:
    """A file that is read once, from start to end, so that a pipe serves as well.

    `id` names the note of a file that holds one. Bytes that do not decode become lone surrogates, which `note` refuses.
    """

    def __init__(self, path: Path, id: str, stream: IO[bytes], options: ReadOptions) -> None:
        self.path, self.id, self.stream, self.options = path, id, stream, options
        self.name = "standard input" if path == STDIN else str(path)
        self.count = count(1)  # Runs on over the sheets of a workbook.

    @cached_property
    def _decoded(self) -> Iterator[str]:
        import webencodings

        codec = codecs.lookup(self.options.encoding or "utf-8")
        blocks = iter(partial(self.stream.read, CHUNK), b"")
        return webencodings.iter_decode(blocks, webencodings.Encoding(codec.name, codec), "surrogateescape")[0]

    @cached_property
    def head(self) -> str:
        """The start of the text. Looking at it consumes nothing."""
        return next(self._decoded, "")

    def chunks(self) -> Iterator[str]:
        return chain([self.head], self._decoded)

    def text(self) -> str:
        """The whole text, as it is on disk. Reading stops at the limit for a note."""
        text = io.StringIO(newline="")
        for chunk in self.chunks():
            text.write(chunk)
            if text.tell() > MAX_NOTE_CHARS:
                raise InputError(TOO_LONG)
        return text.getvalue()

    def lines(self) -> Iterator[str]:
        """Lines with their ends. One longer than `MAX_LINE_CHARS` is cut short a little past that."""
        pieces: list[str] = []
        size = 0
        for chunk in self.chunks():
            for piece in io.StringIO(chunk, newline=""):
                if pieces and pieces[-1].endswith(("\r", "\n")) and (pieces[-1][-1], piece) != ("\r", "\n"):
                    yield "".join(pieces)
                    pieces, size = [], 0
                pieces.append(piece if size <= MAX_LINE_CHARS else piece[len(piece.rstrip("\r\n")) :])
                size += len(piece)
        if pieces:
            yield "".join(pieces)

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """The bytes for a library that jumps about in them. A pipe or a gzipped file goes through a nameless copy."""
        if self.stream.seekable() and not isinstance(self.stream, gzip.GzipFile):
            yield self.stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(self.stream, copy)
            yield copy

    def bad(self, line: int | None, reason: object) -> BadNote:
        return BadNote(self.name, line, str(reason))

    def note(self, line: int | None, id: str, text: str, mentions: Iterable[Mention] = ()) -> Note | BadNote:
        """The note, or the reason why it cannot be used. `mentions` may raise InputError as it is consumed."""
        if len(text) > MAX_NOTE_CHARS:
            return self.bad(line, TOO_LONG)
        if not id:
            return self.bad(line, "the note has no ID")
        if _UNDECODED.search(text) or _UNDECODED.search(id):
            return self.bad(line, f"the note holds bytes that are not valid text; {NAME_THE_ENCODING}")
        try:
            return Note(id, text, tuple(mentions))
        except InputError as error:
            return self.bad(line, error)

    def numbered(self, number: int) -> str:
        """The ID of a file's nth note, where the file gives none."""
        return f"{self.id}-{number}"


@contextmanager
def open_source(path: Path, options: ReadOptions, id: str = "") -> Iterator[Source]:
    with ExitStack() as stack:
        raw = cast(io.BufferedReader, sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb")))
        if not hasattr(raw, "peek"):
            raw = io.BufferedReader(cast(io.RawIOBase, raw))
        zipped = raw.peek(2).startswith(b"\x1f\x8b")
        stream = stack.enter_context(gzip.GzipFile(fileobj=raw)) if zipped else raw
        yield Source(path, id, cast(IO[bytes], stream), options)


def suffix_of(path: Path) -> str:
    """The suffix that names the format: ".csv" for "Notes.CSV.gz". A number, as in "12345.1", is not a suffix."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    return suffix if re.fullmatch(r"\.[a-z][a-z0-9]*", suffix) else ""


def stem_of(path: Path) -> str:
    """The path without that suffix."""
    name = re.sub(r"(?i)\.gz$", "", path.as_posix())
    return name[: len(name) - len(suffix_of(path))]
