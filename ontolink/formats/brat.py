"""brat's standoff format: NAME.txt beside NAME.ann."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import get_args

from ontolink.errors import InputError
from ontolink.formats import labels
from ontolink.formats.source import BadNote, Source, stem_of
from ontolink.formats.standoff import Lines, labelled_note
from ontolink.formats.target import WriteOptions, create, free_name
from ontolink.records import SEVERITIES, SIDES, Mention, Note, Status, Subject

_ENTITY = re.compile(r"(T\w*)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
# Attributes that other corpora set on a mention, and the status that each means.
_FLAGS = {"negation": "absent", "negated": "absent", "speculation": "uncertain", "uncertain": "uncertain"}
_CONFIGURATION = f"""[entities]
Finding
[relations]
[events]
[attributes]
Status\tArg:Finding, Value:{"|".join(get_args(Status)[1:])}
Subject\tArg:Finding, Value:{"|".join(get_args(Subject)[1:])}
Severity\tArg:Finding, Value:{"|".join(SEVERITIES)}
Side\tArg:Finding, Value:{"|".join(SIDES)}
Past\tArg:Finding
"""


def read(source: Source) -> Iterator[Note | BadNote]:
    yield labelled_note(source, [Path(stem_of(source.path) + end) for end in (".ann", ".ann.gz")], _mentions)


def _mentions(text: str, lines: Lines) -> Iterator[Mention]:
    concepts: dict[str, list[tuple[str | None, str | None]]] = defaultdict(list)
    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    for _, line in lines:
        name, body, comment, *_ = [*line.split("\t"), "", ""]
        kind, entity, value, *_ = [*body.split(), "", "", ""]
        if name.startswith("N"):
            concepts[entity] += [(id, comment or None) for id in labels.corpus_ids(value.removeprefix("ID:"))]
        elif name.startswith(("A", "M")) and kind.lower() in _FLAGS:
            if value.lower() not in ("false", "no"):
                attributes[entity]["status"] = _FLAGS[kind.lower()]
        elif name.startswith(("A", "M")):
            attributes[entity][kind.lower()] = value

    def parse(line: str) -> Iterator[Mention]:
        if match := _ENTITY.fullmatch(line):
            edges = list(map(int, re.split("[ ;]", match[3])))
            spans, found = list(zip(edges[::2], edges[1::2], strict=True)), attributes[match[1]]
            status, subject = found.get("status"), found.get("subject")
            details = {"severity": found.get("severity"), "side": found.get("side"), "past": "past" in found}
            for id, label in concepts.get(match[1], [(None, None)]):
                yield labels.mention_at(text, id, spans, match[4] or "", status, subject, label=label, **details)
        elif not re.match(r"[NAMRE#*]\w*\t", line):
            raise InputError('an entity is like "T1<tab>Finding 7 27<tab>words"')

    return labels.by_line(lines, parse)


def write(notes: Iterable[Note], folder: Path, options: WriteOptions) -> None:
    with create(folder / "annotation.conf") as file:
        file.write(_CONFIGURATION.encode())
    for number, note in enumerate(notes, 1):
        path = free_name(folder, note.id, number, ".txt")
        for name, content in ((path, note.text), (path.with_suffix(".ann"), "".join(_annotations(note)))):
            with create(name) as file:
                file.write(content.encode(errors="replace"))


def _annotations(note: Note) -> Iterator[str]:
    attribute_ids = count(1)
    for number, mention in enumerate(note.mentions, 1):
        # brat wants a span that crosses lines cut at the breaks.
        lines = re.compile(r"[^\r\n]+")
        spans = [piece.span() for start, end in mention.spans for piece in lines.finditer(note.text, start, end)]
        if not spans:
            continue
        quoted = labels.one_line(" ".join(note.text[start:end] for start, end in spans))
        yield f"T{number}\tFinding {';'.join(f'{start} {end}' for start, end in spans)}\t{quoted}\n"
        if id := mention.concept_id:
            reference = id if ":" in id else f"ID:{id}"  # brat wants a prefix.
            yield f"N{number}\tReference T{number} {reference}\t{labels.one_line(mention.label or '')}\n"
        for name in ("status", "subject", "severity", "side"):
            if (value := getattr(mention, name)) not in (None, "present", "patient"):
                yield f"A{next(attribute_ids)}\t{name.title()} T{number} {value}\n"
        if mention.past:
            yield f"A{next(attribute_ids)}\tPast T{number}\n"
