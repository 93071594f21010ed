"""The bytes and the text of an ontology's file."""

import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ontolink.decoding import TextFile, unzipped
from ontolink.errors import InputError, OntologyError


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Gives whatever goes wrong with the file as an OntologyError."""
    try:
        yield
    except UnicodeError:
        raise OntologyError(f"{path} is not UTF-8 text, nor UTF-16 with a byte order mark. Save it as UTF-8.") from None
    except (InputError, OSError, EOFError, zlib.error) as error:
        raise OntologyError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from error


def content(path: Path) -> bytes:
    with reading(path), path.open("rb") as file:
        return unzipped(file).read()


def text_of(data: bytes, path: Path) -> str:
    with reading(path):
        return "".join(TextFile(io.BytesIO(data)).chunks())


def inner_suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix
