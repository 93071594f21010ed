"""Plain text: a file is one note, or in a list of phrases, a line is."""

from collections.abc import Iterator

from ontolink.errors import InputError
from ontolink.formats.columns import kept
from ontolink.formats.source import BadNote, Source
from ontolink.records import Mention, Note


def read(source: Source) -> Iterator[Note | BadNote]:
    if source.head.startswith(("%PDF-", "{\\rtf")):
        raise InputError("this is not plain text, but PDF or RTF under another name")
    if source.options.phrases:
        lines = ((line, phrase) for line, phrase in enumerate(source.lines(), 1) if phrase.strip())
        yield from (phrase_note(source, line, source.numbered(), phrase, None, {}) for line, phrase in lines)
    else:
        yield source.note(None, source.id, source.text())


def phrase_note(
    source: Source, line: int, id: str, phrase: str, concept: str | None, cells: dict[str, str]
) -> Note | BadNote:
    """A note whose one given span is all of it."""
    phrase = phrase.strip()
    if not phrase:
        return source.bad(line, "the phrase is empty")
    return source.note(line, id, phrase, [Mention(concept, spans=((0, len(phrase)),), text=phrase)], cells, kept(cells))
