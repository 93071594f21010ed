"""Where results go: a file or folder that appears whole or not at all, readable by its owner only."""

import gzip
import hashlib
import io
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO, TYPE_CHECKING, TextIO, cast

from ontolink.errors import InputError
from ontolink.files import replacing

if TYPE_CHECKING:
    from ontolink.indexer.ontology import Ontology

MARKER = ".ontolink-output"


@dataclass(frozen=True)
class WriteOptions:
    """What a writer is told besides the notes.

    Attributes:
        ontology: The ontology's short name, such as "hp".
        threshold: The least score that counts as a match.
        suffix: That of the file being written, such as ".tsv".
    """

    keep_text: bool = False
    ontology: str = ""
    release: str = ""
    hierarchy: "Ontology | None" = None
    threshold: float = 0.0
    suffix: str = ""

    @cached_property
    def ancestors(self) -> Callable[[str], set[str]] | None:
        """Gives the concepts above one, if the hierarchy is at hand."""
        if (hierarchy := self.hierarchy) is None:
            return None
        return lru_cache(20_000)(lambda id: hierarchy.ancestors(id) if id in hierarchy.concepts else set())

    def label(self, concept_id: str, given: str) -> str:
        """The concept's own label, if the hierarchy has it."""
        concept = self.hierarchy.concepts.get(concept_id) if self.hierarchy else None
        return concept.label if concept else given


def is_stream(path: Path) -> bool:
    """Whether this is a pipe, a device or an open descriptor, which is written to and never replaced."""
    return path.as_posix().startswith(("/dev/std", "/dev/fd/")) or path.is_fifo() or path.is_char_device()


def check_target(path: Path, folder: bool) -> None:
    """Refuse a place that cannot be written, or only at the cost of somebody's files."""
    if is_stream(path) and not folder:
        return
    if path.exists() and path.is_dir() != folder:
        raise InputError(f"{path} is a {'file' if folder else 'folder'}, and this format is not; choose another --out")
    above = next(parent for parent in path.resolve().parents if parent.exists())
    if not above.is_dir() or not os.access(above, os.W_OK | os.X_OK):
        raise InputError(f"cannot write {path}: {above} is not a folder that you may write to")
    if folder and path.exists():
        marker = path / MARKER
        written = _last_change(marker) if marker.exists() else -1
        if any(_last_change(entry) > written for entry in path.iterdir()):
            raise InputError(f"{path} holds files that ontolink did not write, or that were edited; choose a new --out")


def _last_change(path: Path) -> int:
    """On Windows st_ctime is when a file was made, and an edit shows in st_mtime alone."""
    found = path.lstat()
    return max(found.st_ctime_ns, found.st_mtime_ns)


def create(path: Path) -> IO[bytes]:
    """A new file that only its owner can read."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


@contextmanager
def binary_file(path: Path) -> Iterator[IO[bytes]]:
    if is_stream(path):
        with path.open("ab") as stream:
            yield stream
        return
    zipped = path.suffix.lower() == ".gz"
    with replacing(path) as new, create(new) as raw:
        with ExitStack() as stack:
            yield cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 6, raw, 0))) if zipped else raw
        raw.flush()
        os.fsync(raw.fileno())


@contextmanager
def text_file(path: Path | None) -> Iterator[TextIO]:
    """UTF-8 with line ends as written. None is standard output."""
    with ExitStack() as stack:
        if path is None:
            sys.stdout.flush()
            if not hasattr(sys.stdout, "buffer"):
                yield sys.stdout
                return
        raw = sys.stdout.buffer if path is None else stack.enter_context(binary_file(path))
        text = io.TextIOWrapper(raw, "utf-8", "backslashreplace", newline="", write_through=True)
        stack.callback(text.detach)
        yield text


@contextmanager
def folder(path: Path) -> Iterator[Path]:
    with replacing(path) as new:
        new.mkdir(0o700)
        yield new
        with create(new / MARKER) as marker:
            marker.write(b"1\n")
        check_target(path, folder=True)


def free_name(folder: Path, note_id: str, number: int, suffix: str) -> Path:
    """An unused file for the nth note. An ID that is no plain file name is made into one, with a hash."""
    name = re.sub(r"^[.-]|[^\w.-]", "_", note_id)[:50]
    if name != note_id or not name:
        name += "-" + hashlib.sha256(note_id.encode(errors="replace")).hexdigest()[:10]
    path = folder / f"{name}{suffix}"
    return folder / f"{name}~{number}{suffix}" if path.exists() else path
