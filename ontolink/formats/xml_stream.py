"""Reading an XML file one record at a time."""

from collections.abc import Iterable, Iterator
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ontolink.errors import InputError
from ontolink.formats.source import MAX_LINE_CHARS, TOO_LONG


def elements(chunks: Iterable[bytes] | Iterable[str], name: str) -> Iterator[tuple[int, Element]]:
    """Each element with this local name, and its line. Nothing else is kept, and no DTD or entity is fetched."""
    parser = expat.ParserCreate(namespace_separator="}")
    parser.buffer_text = True
    ready: list[tuple[int, Element]] = []
    builder = TreeBuilder()
    depth = line = size = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal builder, depth, line, size
        if not depth and tag.rpartition("}")[2] != name:
            return
        if not depth:
            builder, line, size = TreeBuilder(), parser.CurrentLineNumber, 0
        depth += 1
        builder.start(_qualified(tag), {_qualified(key): value for key, value in attributes.items()})

    def data(text: str) -> None:
        nonlocal size
        if depth:
            size += len(text)
            if size > MAX_LINE_CHARS:
                raise InputError(f"on line {line}, {TOO_LONG}")
            builder.data(text)

    def end(tag: str) -> None:
        nonlocal depth
        if depth:
            depth -= 1
            element = builder.end(_qualified(tag))
            if not depth:
                ready.append((line, element))

    parser.StartElementHandler, parser.CharacterDataHandler, parser.EndElementHandler = start, data, end
    try:
        for chunk in chunks:
            parser.Parse(chunk)
            yield from ready
            ready.clear()
        parser.Parse(b"", True)
    except UnicodeError:
        raise
    except (expat.ExpatError, LookupError, ValueError):  # The last two: an encoding that it lacks.
        yield from ready
        raise InputError(
            f"not valid XML: {expat.ErrorString(parser.ErrorCode)} on line {parser.ErrorLineNumber}"
        ) from None
    yield from ready


def _qualified(name: str) -> str:
    return "{" + name if "}" in name else name
