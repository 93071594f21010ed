"""What brat and the GSC folders share: a text file, with its labels in another."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ontolink.formats.labels import LineError
from ontolink.formats.source import BadNote, Source, open_source
from ontolink.records import Mention, Note

Lines = list[tuple[int, str]]


def labelled_note(
    source: Source, files: Iterable[Path], parse: Callable[[str, Lines], Iterable[Mention]]
) -> Note | BadNote:
    """The note with the labels in the first of these files that exists. `parse` raises LineError."""
    text, path = source.text(), next((path for path in files if path.exists()), None)
    if path is None and source.options.labels == "gold":
        return source.bad(None, "the note has no annotation file; an empty one says that it has no findings")

    def mentions(path: Path) -> Iterator[Mention]:
        with open_source(path, source.options) as file:
            lines = [(number, line.rstrip("\r\n")) for number, line in enumerate(file.lines(), 1) if line.strip()]
        try:
            yield from parse(text, lines)
        except LineError as error:
            raise LineError(error.line, error, file.name) from None

    return source.note(None, source.id, text, mentions(path) if path else ())
