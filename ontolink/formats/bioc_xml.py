"""BioC XML, one document at a time. No DTD or entity is fetched."""

from collections.abc import Iterator
from functools import partial
from html.entities import entitydefs
from xml.etree.ElementTree import Element, ParseError, TreeBuilder, XMLParser

from ontolink.decoding import CHUNK, MAX_LINE_CHARS
from ontolink.errors import InputError
from ontolink.formats.bioc import Json, note_from_document
from ontolink.formats.source import TOO_LONG, BadNote, Source
from ontolink.records import Note

_CHILDREN = ("passage", "sentence", "annotation", "relation", "location", "node")


class _Documents(TreeBuilder):
    """Collects finished documents, and None for one that is too long.

    `iterparse` would hold all of such a document, however much a small gzipped file unpacks to.
    """

    def __init__(self) -> None:
        super().__init__()
        self.ready: list[Json | None] = []
        self._size = 0

    def data(self, text: str) -> None:
        self._size += len(text)
        if self._size <= MAX_LINE_CHARS:
            super().data(text)

    def end(self, tag: str) -> Element:
        element = super().end(tag)
        if tag.rpartition("}")[2] == "document":
            self.ready.append(_to_json(element) if self._size <= MAX_LINE_CHARS else None)
            self._size = 0
            element.clear()
        return element


def read(source: Source) -> Iterator[Note | BadNote]:
    number = 0
    for number, document in enumerate(_documents(source), 1):
        note = source.bad(None, TOO_LONG) if document is None else note_from_document(source, None, document)
        yield source.bad(None, f"document {number}: {note.reason}") if isinstance(note, BadNote) else note
    if not number:
        raise InputError("found no BioC <document> in it")


def _documents(source: Source) -> Iterator[Json | None]:
    """The XML parser goes by the file's own declaration, unless an encoding was named or the text was looked at."""
    decoded = source.options.encoding or "head" in vars(source)
    documents = _Documents()
    parser = XMLParser(target=documents)
    parser.entity.update(entitydefs)
    try:
        for chunk in source.chunks() if decoded else iter(partial(source.stream.read, CHUNK), b""):
            parser.feed(chunk)
            yield from documents.ready
            documents.ready.clear()
        parser.close()
    except UnicodeError:
        raise
    except (ParseError, LookupError, ValueError) as error:  # The last two: an encoding that it lacks.
        yield from documents.ready
        where = f" on line {error.position[0]}" if isinstance(error, ParseError) else ", or in an unknown encoding"
        raise InputError(f"not valid XML{where}") from None
    yield from documents.ready


def _to_json(element: Element, depth: int = 0) -> Json:
    found: Json = {**element.attrib, "infons": {}}
    for child in element if depth < 5 else ():
        tag = child.tag.rpartition("}")[2]
        if tag == "infon":
            found["infons"][child.get("key", "")] = child.text or ""
        elif tag in _CHILDREN:
            found.setdefault(f"{tag}s", []).append(_to_json(child, depth + 1))
        else:
            found[tag] = "".join(child.itertext())
    return found
