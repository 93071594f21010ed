"""Cutting JSON Lines and Parquet files into shards, which can be read apart and give the notes of the whole.

A note's line, and an ID that its file does not give, depend on the shards before it. So each shard is read twice.
`survey` finds what it adds to those counts, `placed` sums the surveys in order, and `read` then gives its notes.
"""

import io
import math
import mmap
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from itertools import accumulate, groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

from ontolink.formats.columns import find_columns
from ontolink.formats.folders import File
from ontolink.formats.reading import READERS, Reading, read_file
from ontolink.formats.results import is_results
from ontolink.formats.source import BadNote, ReadOptions, Source, open_source, suffix_of
from ontolink.records import Note

_FIRST_RECORD, _NEXT_RECORD = re.compile(rb'(\xef\xbb\xbf)?\{ *"'), re.compile(rb'\n\{ *"')
_SAMPLE_ROWS = 256
_MOST_IN_A_GROUP = 64
"""A group of Parquet rows is decoded from its start, so it is cut into this many shards at most."""

Screen = Callable[[Iterator[Note | BadNote]], Iterator[Note | BadNote]]
"""Gives a stream's notes as they are to be linked, or as bad ones."""


class Shard(NamedTuple):
    """A file, or a `part` of its bytes (JSON Lines) or rows (Parquet). `placed` fills in the last three fields."""

    file: File
    format: str
    options: ReadOptions
    size: int
    part: range | None = None
    lines_before: int = 0
    numbers_before: int = 0
    ids: tuple[str, ...] = ()


@dataclass
class Survey:
    """What a shard holds. The lines and IDs of its `bad` notes are right only if it has been placed.

    Attributes:
        numbers: How many notes took a number in their file.
        unnamed: The patient, and a hash of the text, of each note that is named after its patient.
    """

    notes: int = 0
    lines: int = 0
    numbers: int = 0
    unnamed: list[tuple[str, str]] = field(default_factory=list)
    bad: list[BadNote] = field(default_factory=list)
    warnings: list[tuple[int | None, str]] = field(default_factory=list)


def shardable_files(reading: Reading) -> list[tuple[File, str]] | None:
    """The files that `reading` would read, and their formats. None if any is of another kind, or it has begun."""
    found = []
    for file in reading.files():
        suffix = suffix_of(file.path)
        format = reading.format or next((name for name, each in READERS.items() if suffix in each.suffixes), None)
        if format not in ("jsonl", "parquet") or not file.path.is_file() or reading.begun:
            return None
        found.append((file._replace(path=file.path.absolute()), format))
    return found


def cut(file: File, format: str, options: ReadOptions, shard_bytes: int) -> list[Shard]:
    """Shards of about this size. A file that cannot be cut, such as a gzipped one, is one shard."""
    whole = Shard(file, format, options, file.path.stat().st_size)
    with open_source(file.path, options) as source:
        if not whole.size or file.path.suffix.lower() == ".gz" or is_results(source):
            return [whole]
    parts = (_parts_of_lines if format == "jsonl" else _parts_of_rows)(whole, shard_bytes)
    if len(parts) < 2:
        return [whole]
    return [whole._replace(size=whole.size * len(part) // parts[-1].stop, part=part) for part in parts]


def survey(shard: Shard, screen: Screen = iter) -> Survey:
    found = Survey()
    for note in screen(_notes(shard, found)):
        if isinstance(note, BadNote):
            found.bad.append(replace(note, line=note.line and note.line + shard.lines_before))
        else:
            found.notes += 1
    return found


def placed(surveyed: Iterable[tuple[Shard, Survey]]) -> Iterator[tuple[Shard, Survey]]:
    """Each shard with its place in its file, and its survey. Gives the files' warnings."""
    for _, of_file in groupby(_numbered_by_file(surveyed), lambda each: each[0]):
        whole, lines, numbers = None, 0, 0
        for _, shard, found in of_file:
            whole = whole or Source(shard.file.path, "", _stream(b""), shard.options)
            for line, reason in found.warnings:
                whole.warn(line and line + lines, reason)
            ids = tuple(whole.of_patient(patient, text) for patient, text in found.unnamed)
            yield shard._replace(lines_before=lines, numbers_before=numbers, ids=ids), found
            lines, numbers = lines + found.lines, numbers + found.numbers
        if whole:
            whole.give_warnings()


def read(shard: Shard, screen: Screen = iter) -> Iterator[Note]:
    """The good notes of a shard that has been placed."""
    return (note for note in screen(_notes(shard, Survey())) if isinstance(note, Note))


def _numbered_by_file(surveyed: Iterable[tuple[Shard, Survey]]) -> Iterator[tuple[int, Shard, Survey]]:
    """By number, since a file may be named twice."""
    number = 0
    for shard, found in surveyed:
        number += not (shard.part and shard.part.start)
        yield number, shard, found


def _parts_of_lines(whole: Shard, shard_bytes: int) -> list[range]:
    with whole.file.path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        first = _FIRST_RECORD.match(content[:100])
        if not first or (first[1] and whole.options.encoding):  # The mark would overrule it in the first shard only.
            return []
        starts = [0]
        while start := _next_record(content, starts[-1] + shard_bytes):
            starts.append(start)
    return [range(*edges) for edges in pairwise([*starts, whole.size])]


def _next_record(content: mmap.mmap, at: int) -> int | None:
    found = _NEXT_RECORD.search(content, at)
    return found.start() + 1 if found else None


def _parts_of_rows(whole: Shard, shard_bytes: int) -> list[range]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(whole.file.path, buffer_size=1 << 20, pre_buffer=False) as file:
            if {"concept", "spans", "start"} & find_columns(tuple(file.schema_arrow.names), whole.options).keys():
                return []  # In a table of labels, neighbouring rows may be one note.
            sample = next(file.iter_batches(_SAMPLE_ROWS, use_threads=False), None)
            groups = _group_rows(file)
    except (pa.ArrowException, OSError):
        return []
    if not sample:
        return []
    rows = max(math.ceil(shard_bytes * len(sample) / (sample.nbytes + 1)), max(groups) // _MOST_IN_A_GROUP)
    return [range(start, min(start + rows, sum(groups))) for start in range(0, sum(groups), rows)]


def _group_rows(file: Any) -> list[int]:
    return [file.metadata.row_group(number).num_rows for number in range(file.num_row_groups)]


def _notes(shard: Shard, found: Survey) -> Iterator[Note | BadNote]:
    @contextmanager
    def opened(path: Path, options: ReadOptions, *_: object) -> Iterator[Source]:
        if shard.part is None:
            with open_source(path, options) as whole:
                yield _ShardSource(shard, whole.stream, found)
        elif shard.format == "jsonl":
            with path.open("rb") as stream:
                stream.seek(shard.part.start)
                content = stream.read(len(shard.part))
            found.lines = content.count(b"\n") + content.count(b"\r") - content.count(b"\r\n")
            yield _ShardSource(shard, _stream(content), found)
        else:
            found.lines = len(shard.part)
            yield _ShardSource(shard, _stream(_rows_as_parquet(path, shard.part)), found)

    # That the file does not hold results was decided by its start.
    return read_file(shard.file._replace(named=True) if shard.part else shard.file, shard.format, shard.options, opened)


def _rows_as_parquet(path: Path, part: range) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    out = io.BytesIO()
    try:
        with (
            pq.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as table,
            pq.ParquetWriter(out, table.schema_arrow, compression="none", write_statistics=False) as writer,
        ):
            starts = list(accumulate(_group_rows(table), initial=0))
            groups = [n for n, (start, stop) in enumerate(pairwise(starts)) if start < part.stop and stop > part.start]
            at = starts[groups[0]]
            for batch in table.iter_batches(_SAMPLE_ROWS, groups, use_threads=False):
                first, last = max(part.start - at, 0), min(part.stop - at, len(batch))
                if first < last:
                    writer.write_batch(batch.slice(first, last - first))
                if (at := at + len(batch)) >= part.stop:
                    break
    except pa.ArrowException:
        raise OSError from None
    return out.getvalue()


def _stream(content: bytes) -> io.BufferedReader:
    return io.BufferedReader(io.BytesIO(content), 1 << 16)


class _ShardSource(Source):
    """Takes what depends on other shards from the shard's place, and writes what they depend on into its survey."""

    def __init__(self, shard: Shard, stream: io.BufferedReader, found: Survey) -> None:
        super().__init__(shard.file.path, shard.file.id, stream, shard.options, shard.file.patient)
        self._shard, self._found, self._ids = shard, found, iter(shard.ids)

    def warn(self, line: int | None, reason: str) -> None:
        self._found.warnings.append((line, reason))

    def numbered(self, number: int | None = None) -> str:
        self._found.numbers += number is None
        return super().numbered(self._shard.numbers_before + (number or self._found.numbers))

    def of_patient(self, patient: str, text: str) -> str:
        self._found.unnamed.append(
            (patient, text and blake2b(text.encode(errors="replace"), digest_size=8).hexdigest())
        )
        return next(self._ids, patient)
