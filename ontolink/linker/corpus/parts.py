"""A shard's results, as files that its worker writes. They outlast a broken run, and are joined when all are there."""

import hashlib
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from ontolink.errors import InputError
from ontolink.files import replacing
from ontolink.formats import shards
from ontolink.formats.shards import Shard, Survey
from ontolink.formats.target import create
from ontolink.formats.writing import write_run
from ontolink.linker.corpus.batches import Work, in_batches
from ontolink.linker.corpus.worker import Worker, screened
from ontolink.records import Note
from ontolink.store.bulk import RowFiles
from ontolink.store.rows import Batch

MOST_CHARS = 1_000_000
"""A worker links this much of its shard at a time."""


class Order(NamedTuple):
    """What a worker is to do. `name` is that of the run's output, and `job` stands for all that decides the results."""

    shard: Shard
    first_note: int
    notes: int
    folder: Path
    name: str
    format: str
    job: str
    for_store: bool


class Part(NamedTuple):
    """A finished shard. Its files are in the run's folder, under `key`."""

    key: str
    batches: list[Batch]
    notices: list[str]
    identity: str
    recalled: bool = False


_RECORD, _OUTPUT, _ROWS = "part.json", "output", "rows"


def row_files(folder: Path, part: Part) -> RowFiles:
    return RowFiles(folder / part.key / _ROWS, part.batches)


def survey(worker: Worker, shard: Shard) -> Survey:
    return shards.survey(shard, partial(screened, worker.task, worker.profile()))


def make(worker: Worker, order: Order) -> Part:
    """Link a shard, unless an earlier run left its part for the very same notes."""
    digests = [(work.first_note, len(work.notes), work.digest()) for work in _batches(worker, order)]
    if sum(notes for _, notes, _ in digests) != order.notes:
        raise InputError(f"{order.shard.file.path} changed while it was being read.")
    key = hashlib.sha256(msgspec.json.encode([order.job, order.for_store, digests])).hexdigest()[:32]
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode((order.folder / key / _RECORD).read_bytes(), type=Part)._replace(recalled=True)
    if not order.folder.is_dir():
        raise InputError(f"A node of the cluster cannot see {order.folder}.")
    with replacing(order.folder / key) as place:
        place.mkdir(0o700)
        part = _link(worker, order, key, place)
        (place / _RECORD).write_bytes(msgspec.json.encode(part))
        for path in filter(Path.is_file, place.rglob("*")):  # A part that is there after a power cut must be whole.
            with path.open("rb+") as file:
                os.fsync(file.fileno())
    return part


def join(folder: Path, keys: Sequence[str], out: Path, format: str) -> None:
    """Make the output of its parts. Gzipped files may be joined end to end too."""
    paths = [_output(folder / key, out.name) for key in keys]
    with replacing(out) as new, create(new) as joined:
        if format == "parquet":
            import pyarrow.parquet as pq

            with pq.ParquetWriter(joined, pq.read_schema(paths[0])) as writer:
                for path in paths:
                    with pq.ParquetFile(path) as file:
                        for number in range(file.num_row_groups):
                            writer.write_table(file.read_row_group(number))
        else:
            for path in paths:
                with path.open("rb") as file:
                    shutil.copyfileobj(file, joined, 1 << 20)
        joined.flush()
        os.fsync(joined.fileno())


def _output(place: Path, name: str) -> Path:
    return place / (f"{_OUTPUT}.gz" if name.lower().endswith(".gz") else _OUTPUT)


def _batches(worker: Worker, order: Order) -> Iterator[Work]:
    notes = shards.read(order.shard, partial(screened, worker.task, worker.profile()))
    return in_batches(notes, MOST_CHARS, order.first_note)


def _link(worker: Worker, order: Order, key: str, place: Path) -> Part:
    part = Part(key, [], [], worker.profile().identity())
    rows = RowFiles(place / _ROWS, part.batches)

    def linked() -> Iterator[Note]:
        for work in _batches(worker, order):
            notes, packed = worker.linked(work)
            part.batches.append(packed.batch)
            if order.for_store:
                rows.write(packed, worker.task.keep_text)
            yield from notes

    output, description = _output(place, order.name), worker.profile().description
    write_run(linked(), output, description, format=order.format, keep_text=worker.task.keep_text)
    return part._replace(notices=worker.notices)
