"""From a file's bytes to its text, for notes and ontologies alike."""

import codecs
import gzip
import io
from collections.abc import Iterator
from functools import cached_property, partial
from itertools import chain
from typing import IO

import webencodings

from ontolink.records import MAX_NOTE_CHARS

CHUNK = 1 << 16
MAX_LINE_CHARS = 8 * MAX_NOTE_CHARS  # JSON spells a character in up to six, and mentions come on top.


class TextFile:
    """A file that is read once, from start to end, so that a pipe serves as well.

    A byte order mark names the encoding. Without one it is `encoding`, or else UTF-8. What is no text raises
    UnicodeError.
    """

    def __init__(self, stream: IO[bytes], encoding: str | None = None, errors: str = "strict") -> None:
        codec = codecs.lookup(encoding or "utf-8")
        self._decode = partial(
            webencodings.iter_decode,
            iter(partial(stream.read, CHUNK), b""),
            webencodings.Encoding(codec.name, codec),
            errors,
        )

    @cached_property
    def _decoded(self) -> Iterator[str]:
        return self._decode()[0]

    @cached_property
    def head(self) -> str:
        """The start of the text. Looking at it consumes nothing."""
        head = next(self._decoded, "")
        if "\0" in head.rstrip("\0\r\n")[:8]:  # Fixed-width exports pad text with NULs, but do not start with them.
            raise UnicodeError
        return head

    def chunks(self) -> Iterator[str]:
        return chain([self.head], self._decoded)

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


def unzipped(stream: io.BufferedReader) -> io.BufferedReader:
    """The file's content, whether or not it is gzipped."""
    zipped = stream.peek(2).startswith(b"\x1f\x8b")
    return io.BufferedReader(gzip.GzipFile(fileobj=stream), CHUNK) if zipped else stream
