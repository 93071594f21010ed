"""Notes from the JSON form of a BioC document, which those in XML go through too."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from ontolink.errors import InputError
from ontolink.formats import labels
from ontolink.formats.columns import cells_about, kept
from ontolink.formats.source import TOO_LONG, BadNote, Source
from ontolink.records import DETAILS, MAX_NOTE_CHARS, Mention, Note, Span, text_at
from ontolink.tabular import plain

Json = dict[str, Any]

_CONCEPT_KEYS = ("identifier", "conceptid", "hpoterm", "hpoid", "hpo", "mesh", "omim", "sctid", "cui", "concept")


class _Part(NamedTuple):
    """A document, passage or sentence, with the offset that it claims and the one that it has in the note."""

    content: Json
    claimed: int
    actual: int


def note_from_document(source: Source, line: int | None, document: Json) -> Note | BadNote:
    try:
        with _valid():
            text, parts = _laid_out(document)
            infons = document.get("infons") or {}
    except InputError as error:
        return source.bad(line, error)
    cells = cells_about(infons, source.options) if isinstance(infons, dict) else {}
    return source.note(line, str(document.get("id") or "").strip(), text, _mentions(text, parts), cells, kept(cells))


@contextmanager
def _valid() -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError):
        raise InputError("the document is not valid BioC; check its passages, offsets and locations") from None


def _laid_out(document: Json) -> tuple[str, list[_Part]]:
    """Each text at its offset, with a line break in each gap. One whose offset is taken follows the one before."""
    pieces: list[str] = []
    parts, size, shift = [_Part(document, 0, 0)], 0, 0
    for passage in document["passages"]:
        for content in (passage, *(passage.get("sentences") or ())):
            claimed, text = int(content.get("offset") or 0), content.get("text") or ""
            if content is not passage and passage.get("text"):
                parts.append(_Part(content, claimed, claimed + shift))
                continue
            actual = claimed if claimed >= size else size + 1
            shift = actual - claimed
            parts.append(_Part(content, claimed, actual))
            if actual + len(text) > MAX_NOTE_CHARS:
                raise InputError(TOO_LONG)
            if text:
                pieces += ["\n".ljust(actual - size) if actual > size else "", text]
                size = actual + len(text)
    return "".join(pieces), parts


def _quote(item: Json) -> str:
    """A split mention's text is all that lies between its ends, so its own words are in an infon."""
    return (item.get("infons") or {}).get("phrase") or item.get("text") or ""


def _placed(text: str, part: _Part) -> list[list[Span]]:
    """The spans of a part's annotations.

    Offsets should count from the document's start, but some tools count from the part's, and some count bytes. The
    reading under which most annotations quote the text is taken.
    """
    annotations = part.content.get("annotations") or ()
    given = [
        [(int(p["offset"]), int(p["offset"]) + int(p["length"])) for p in a.get("locations") or ()] for a in annotations
    ]
    readings = []
    for origin, in_bytes in ((part.claimed, False), (0, False), (part.claimed, True)):
        edges = {edge: edge - origin for spans in given for span in spans for edge in span}
        if in_bytes:
            encoded = (part.content.get("text") or text[part.actual :]).encode(errors="replace")
            edges = {edge: len(encoded[:place].decode(errors="ignore")) for edge, place in edges.items()}
        placed = [[(edges[start] + part.actual, edges[end] + part.actual) for start, end in spans] for spans in given]
        quotes = zip(map(_quote, annotations), placed, strict=True)
        misses = sum(not labels.same_words(quoted, text_at(text, tuple(spans))) for quoted, spans in quotes if quoted)
        if not misses:
            return placed
        readings.append((misses, placed))
    return min(readings, key=lambda reading: reading[0])[1]


def _labelled(text: str, item: Json, spans: list[Span]) -> list[Mention]:
    infons = {plain(key): str(value) for key, value in (item.get("infons") or {}).items() if value is not None}
    concepts = labels.corpus_ids(next((infons[key] for key in _CONCEPT_KEYS if key in infons), ""))
    fields: Json = {key: infons.get(key) for key in ("status", "subject", "label", *DETAILS)}
    fields["past"] = infons.get("past", "").lower() == "true"
    fields["score"] = float(infons.get("score", 1))
    return [labels.mention_at(text, concept, spans, _quote(item), **fields) for concept in concepts]


def _mentions(text: str, parts: list[_Part]) -> Iterator[Mention]:
    with _valid():
        yield from _joined(text, parts)


def _joined(text: str, parts: list[_Part]) -> Iterator[Mention]:
    """A relation that names a concept is one discontinuous mention, of the unnamed annotations that it joins."""
    for part in parts:
        annotations = part.content.get("annotations") or ()
        found = [
            (a.get("id"), _labelled(text, a, spans)) for a, spans in zip(annotations, _placed(text, part), strict=True)
        ]
        by_id = dict(found)
        relations = [
            (_labelled(text, relation, []), {node["refid"] for node in relation.get("nodes") or ()} & by_id.keys())
            for relation in part.content.get("relations") or ()
        ]
        links = [members for named, members in relations if named[0].concept_id is None]
        joined: set[str] = set()
        for named, members in relations:
            if named[0].concept_id and members:
                while more := {id for link in links if link & members for id in link} - members:
                    members |= more
                joined |= members
                spans = tuple(sorted({span for id in members for span in by_id[id][0].spans}))
                yield from (replace(mention, spans=spans, text=text_at(text, spans)) for mention in named)
        yield from (mention for id, each in found for mention in each if mention.concept_id or id not in joined)
