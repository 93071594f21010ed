"""The Gold Standard Corpus folders, GSC+ and GSC-2024: Text/ and Annotations/ hold files of the same names."""

import re
from collections.abc import Iterator

from ontolink.errors import InputError
from ontolink.formats import labels
from ontolink.formats.source import BadNote, Source, stem_of
from ontolink.formats.standoff import Lines, labelled_note
from ontolink.records import Mention, Note

_LINE = re.compile(r"\s*\[?(\d{1,9})::?(\d{1,9})\]?\s+([^\s|]+)[\s|]*(.*)")


def read(source: Source) -> Iterator[Note | BadNote]:
    folder = source.path.parent.parent / "Annotations"
    stem = stem_of(folder / source.path.name)
    names = [source.path.name, *(stem.rpartition("/")[2] + end for end in ("", ".gz", ".ann", ".txt"))]
    yield labelled_note(source, [folder / name for name in names], _mentions)


def _mentions(text: str, lines: Lines) -> Iterator[Mention]:
    def annotation(line: str) -> Iterator[Mention]:
        if not (match := _LINE.fullmatch(line)):
            raise InputError('an annotation is like "7:27 HP:0002671 words" or "[7::27] HP_0002671 | words"')
        yield labels.mention_at(text, labels.concept_id(match[3]), [(int(match[1]), int(match[2]))], match[4])

    return labels.by_line(lines, annotation)
