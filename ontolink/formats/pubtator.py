"""PubTator. A note is the title and the abstract with a space between, which is what the offsets count."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import TextIO

from ontolink.errors import InputError
from ontolink.formats import labels
from ontolink.formats.source import TOO_LONG, BadNote, Source
from ontolink.formats.target import WriteOptions
from ontolink.records import MAX_NOTE_CHARS, Mention, Note, enclosing

_PASSAGE = re.compile(r"([^|\t]+)\|([ta])\|(.*)", re.DOTALL)
_TYPE = re.compile("(Absent|Uncertain|Hypothetical)?(Family|Other)?Finding")


def read(source: Source) -> Iterator[Note | BadNote]:
    block: list[tuple[int, str]] = []
    size = 0
    for number, line in enumerate(source.lines(), 1):
        passage = _PASSAGE.match(line)
        if passage and passage[2] == "t" and block:
            yield _note(source, block, size)
            block, size = [], 0
        size += len(passage[3]) if passage else 0
        if line.strip() and (not block or size <= MAX_NOTE_CHARS + 4):
            block.append((number, line.rstrip("\r\n")))
    if block:
        yield _note(source, block, size)


def _note(source: Source, block: list[tuple[int, str]], size: int) -> Note | BadNote:
    if size > MAX_NOTE_CHARS + 4:
        return source.bad(block[0][0], TOO_LONG)
    passages = [match for _, line in block if (match := _PASSAGE.match(line))]
    if not passages:
        return source.bad(block[0][0], 'a PubTator record starts with a line like "123|t|Title"')
    id, text = (
        passages[0][1].strip(),
        " ".join(match[3] for place, match in enumerate(passages) if match[3] or not place),
    )
    annotations = []
    for number, line in block:
        passage, cells = _PASSAGE.match(line), line.split("\t")
        if (passage[1] if passage else cells[0]).strip() != id or not (passage or len(cells) > 2):
            return source.bad(number, "the line is no passage or annotation of the record above it")
        if not passage and cells[1].strip().isdecimal():  # Otherwise it is a relation.
            annotations.append((number, cells))
    return source.note(block[0][0], id, text, labels.by_line(annotations, partial(_mentions, text)))


def _mentions(text: str, cells: list[str]) -> list[Mention]:
    _, start, end, quoted, kind, concepts, *_ = [*cells, "", "", ""]
    if not re.fullmatch(r"\s*\d{1,9} +\d{1,9}\s*", f"{start} {end}"):
        raise InputError("the offsets are not whole numbers")
    status, subject = match.groups() if (match := _TYPE.fullmatch(kind)) else (None, None)
    spans = [(int(start), int(end))]
    return [labels.mention_at(text, id, spans, quoted, status, subject) for id in labels.corpus_ids(concepts)]


def write(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    """Line breaks become spaces, which keeps the offsets. The entity type carries the status and the subject."""
    for note in notes:
        id, text = labels.one_line(note.id).replace("|", "_"), labels.one_line(note.text)
        cut = note.text.find("\n", 1, len(text) - 1)
        title, abstract = (text[:cut], text[cut + 1 :]) if cut > 0 else (text, "")
        out.write(f"{id}|t|{title}\n{id}|a|{abstract}\n")
        for mention in note.mentions:
            if mention.spans:
                start, end = enclosing(mention.spans)
                kind = "".join(
                    word.title() for word in (mention.status, mention.subject) if word not in ("present", "patient")
                )
                out.write(f"{id}\t{start}\t{end}\t{text[start:end]}\t{kind}Finding\t{mention.concept_id or '-'}\n")
        out.write("\n")
