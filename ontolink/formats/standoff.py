"""What brat and the GSC folders share: a text file, with its labels in another."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from ontolink.errors import InputError
from ontolink.formats.source import BadNote, Source, open_source
from ontolink.formats.text import whole_note
from ontolink.records import Mention, Note

Lines = list[tuple[int, str]]


class LineError(InputError):
    def __init__(self, line: int, reason: object) -> None:
        super().__init__(str(reason))
        self.line = line


def labelled_note(
    source: Source, files: Iterable[Path], parse: Callable[[str, Lines], list[Mention]]
) -> Note | BadNote:
    """The note with the labels in the first of these files that exists. `parse` raises LineError."""
    note, path = whole_note(source), next((path for path in files if path.exists()), None)
    if isinstance(note, BadNote) or (path is None and not source.options.labels_only):
        return note
    if path is None:
        return source.bad(None, "the note has no annotation file; an empty one says that it has no findings")
    with open_source(path, source.options) as file:
        lines = [(number, line.rstrip("\r\n")) for number, line in enumerate(file.lines(), 1) if line.strip()]
    try:
        return replace(note, mentions=tuple(parse(note.text, lines)))
    except LineError as error:
        return file.bad(error.line, error)
