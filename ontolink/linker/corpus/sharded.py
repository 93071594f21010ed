"""A corpus run in which Ray's workers read the input and write the output. No note passes through this process."""

import os
import secrets
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from ontolink.errors import OntolinkError
from ontolink.formats import shards
from ontolink.formats.reading import Reading
from ontolink.formats.shards import Shard
from ontolink.formats.source import BadNote
from ontolink.formats.target import is_stream
from ontolink.formats.writing import write_run
from ontolink.linker.corpus import journal, machine, parts
from ontolink.linker.corpus.journal import Journal
from ontolink.linker.corpus.output import discard_parts, parts_folder
from ontolink.linker.corpus.parts import Order, Part
from ontolink.linker.corpus.worker import Profile
from ontolink.store import Store
from ontolink.store.bulk import RowFiles

if TYPE_CHECKING:
    from ontolink.linker.corpus.ray_engine import Cluster, Started

SHARDS_PER_WORKER = 8
SHARD_BATCHES = (5, 50)
"""The least and the most that a shard holds, in batches of a run without shards."""

_LEAST_PARALLEL = 0.5
"""Files that cannot be cut must leave this share of the workers with something to do."""


class Unsharded(Exception):
    """Why the run must be streamed instead. It is raised before any note is linked or reported."""


class Sharded:
    def __init__(
        self, cluster: "Cluster", notes: object, out: Path | None, format: str, profile: Profile, record: Journal | None
    ) -> None:
        if not isinstance(notes, Reading) or not (files := shards.shardable_files(notes)):
            raise Unsharded("the input is not files of JSON Lines or Parquet")
        if (
            not out
            or is_stream(out)
            or not (format == "jsonl" or (format == "parquet" and out.suffix.lower() != ".gz"))
        ):
            raise Unsharded("the output is not a file of JSON Lines or Parquet")
        self._cluster, self._profile, self._record = cluster, profile, record
        self._files, self._options = files, notes.options
        self._out, self._format, self._folder = out.absolute(), format, parts_folder(out)
        if record and record.stored_batches() and not self._folder.exists():
            raise Unsharded("the run that is resumed was begun without shards")

    def parts(self, on_bad_note: Callable[[BadNote], None]) -> Generator[Part]:
        """Each shard's part, in order. When they end, the output is in place and the store has every note."""
        self._folder.parent.mkdir(parents=True, exist_ok=True)
        self._folder.mkdir(0o700, exist_ok=True)
        try:
            lock = FileLock(self._folder / "lock", timeout=0).acquire()
        except Timeout:
            raise Unsharded("another run is writing the same output") from None
        try:
            with lock:
                yield from self._linked(self._orders(self._plan(), on_bad_note))
        except Unsharded:
            discard_parts(self._out)
            raise
        except BaseException:
            if not any(path.is_dir() for path in self._folder.iterdir()):
                discard_parts(self._out)
            raise

    def _orders(self, cut: list[Shard], on_bad_note: Callable[[BadNote], None]) -> list[Order]:
        task, orders, first_note = self._cluster.task, [], 0
        job = repr([self._profile.identity(), task.given_spans, task.keep_text, self._format])
        place = self._folder, self._out.name, self._format
        survey, faulty = partial(self._cluster.map_with_worker, parts.survey), []
        for shard, found in shards.placed(zip(cut, survey(cut), strict=True)):
            if found.bad:
                faulty.append(shard)
            if found.notes:
                orders.append(Order(shard, first_note, found.notes, *place, job, self._record is not None))
            first_note += found.notes
        for found in survey(faulty):
            for bad in found.bad:
                on_bad_note(bad)
        return orders

    def _linked(self, orders: list[Order]) -> Iterator[Part]:
        loader = _Loader(self._cluster, self._record, self._folder) if self._record else None
        keys = []
        try:
            with closing(self._cluster.map_with_worker(parts.make, orders)) as made:
                for part in made:
                    yield part
                    keys.append(part.key)
                    if loader:
                        loader.add(part)
        except BaseException:
            if loader:
                with suppress(OntolinkError):
                    loader.flush()
            raise
        if loader:
            loader.finish(sum(order.notes for order in orders))
        if keys:
            self._cluster.start_here(partial(parts.join, self._folder, keys, self._out, self._format)).result()
        else:
            write_run(
                [], self._out, self._profile.description, format=self._format, keep_text=self._cluster.task.keep_text
            )

    def _plan(self) -> list[Shard]:
        size = self._shard_bytes()
        cut = [shard for file, format in self._files for shard in shards.cut(file, format, self._options, size)]
        largest, total = max((shard.size for shard in cut if shard.part is None), default=0), self._total()
        if largest > 2 * size and total / largest < _LEAST_PARALLEL * self._cluster.workers:
            raise Unsharded("a large file cannot be cut into shards")
        token = self._folder / secrets.token_hex()
        token.touch()
        sizes = {file.path: file.path.stat().st_size for file, _ in self._files}
        shared = all(self._cluster.on_each_node(partial(_can_use, sizes, token)))
        token.unlink()
        if not shared:
            raise Unsharded("not every node can read the input and write beside the output")
        return cut

    def _total(self) -> int:
        return sum(file.path.stat().st_size for file, _ in self._files)

    def _shard_bytes(self) -> int:
        """A resumed run cuts as the first did, whatever the cluster's size is now."""
        kept = self._folder / "shard-bytes"
        with suppress(OSError, ValueError):
            return int(kept.read_text())
        least, most = (int(batches * self._profile.batch_chars) for batches in SHARD_BATCHES)
        size = min(max(self._total() // (SHARDS_PER_WORKER * self._cluster.workers), least), most)
        kept.write_text(str(size))
        return size


def _can_use(sizes: dict[Path, int], token: Path) -> bool:
    """On a node: whether these are the very files and folder that the command sees."""
    try:
        token.open("r+b").close()
        return all(os.access(path, os.R_OK) and path.stat().st_size == size for path, size in sizes.items())
    except OSError:
        return False


class _Loader:
    """Has finished parts loaded into the store, many at a time, by a task on the machine that has the store."""

    def __init__(self, cluster: "Cluster", record: Journal, folder: Path) -> None:
        self._cluster, self._record, self._folder = cluster, record, folder
        self._stored = {batch.first_note: batch.digest for batch in record.stored_batches()}
        self._waiting: list[RowFiles] = []
        self._loading: Started | None = None
        self._loaded_at = time.monotonic()

    def add(self, part: Part) -> None:
        if all(self._stored.get(batch.first_note) == batch.digest for batch in part.batches):
            return
        self._stored = {}  # Loading this part drops all that follows it.
        self._waiting.append(parts.row_files(self._folder, part))
        idle = self._loading is None or self._loading.done()
        if idle and time.monotonic() - self._loaded_at > journal.SAVE_SECONDS:
            self._load()

    def flush(self) -> None:
        self._load()
        self._load()  # This waits for the first.

    def finish(self, notes: int) -> None:
        self.flush()
        if self._stored:
            self._record.drop_from(notes)

    def _load(self) -> None:
        if self._loading:
            self._loading.result()
        files, self._waiting, self._loading, self._loaded_at = self._waiting, [], None, time.monotonic()
        if files:
            store, run_id = self._record.store, self._record.run_id
            load = partial(_load, store.path, store.wait, run_id, files, self._record.lap())
            self._loading = self._cluster.start_here(load)


def _load(path: Path, wait: float, run_id: int, files: Sequence[RowFiles], seconds: float) -> None:
    Store(path, create=False, wait=wait).add_files(run_id, files, seconds=seconds, threads=machine.cores())
