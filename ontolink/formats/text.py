"""Plain text: a file is one note, or in a list of phrases, a line is."""

from collections.abc import Iterable, Iterator

from ontolink.errors import InputError
from ontolink.formats.source import NAME_THE_ENCODING, BadNote, Source
from ontolink.records import Mention, Note

_NOT_TEXT = f"this is not plain text; {NAME_THE_ENCODING}"


def _is_not_text(source: Source) -> bool:
    """Fixed-width exports pad text with NULs, but do not start with them."""
    return "\0" in source.head.rstrip("\0\r\n")[:8] or source.head.startswith(("%PDF-", "{\\rtf"))


def whole_note(source: Source) -> Note | BadNote:
    if _is_not_text(source):
        return source.bad(None, _NOT_TEXT)
    try:
        return source.note(None, source.id, source.text())
    except InputError as error:
        return source.bad(None, error)


def read(source: Source) -> Iterator[Note | BadNote]:
    yield whole_note(source)


def phrase_note(source: Source, line: int, id: str, phrase: str, concept: str | None = None) -> Note | BadNote:
    """A note whose one given span is all of it."""
    phrase = phrase.strip()
    if not phrase:
        return source.bad(line, "the phrase is empty")
    return source.note(line, id, phrase, [Mention(concept, spans=((0, len(phrase)),), text=phrase)])


def read_phrases(source: Source) -> Iterable[Note | BadNote]:
    if _is_not_text(source):
        raise InputError(_NOT_TEXT)
    lines = ((line, phrase) for line, phrase in enumerate(source.lines(), 1) if phrase.strip())
    return (phrase_note(source, line, source.numbered(n), phrase) for n, (line, phrase) in enumerate(lines, 1))
