"""Brief, private connections to a store's file. DuckDB admits one writing process, or any number of reading ones."""

import os
import random
import threading
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import duckdb
from filelock import FileLock

from ontolink.errors import StoreError
from ontolink.files import replacing
from ontolink.store import migration, schema

Connection = duckdb.DuckDBPyConnection

WAIT_SECONDS = 60.0
_QUIET_SECONDS = 3.0
_IN_USE = (
    "Could not set lock",
    "already open in",
    "already attached",
)  # another process, the same on Windows, this one
_CONFIG: dict = {
    "threads": 1,
    "memory_limit": "1GB",
    "allocator_flush_threshold": "1MB",
    "allocator_bulk_deallocation_flush_threshold": "1MB",
    "autoinstall_known_extensions": False,
    "checkpoint_threshold": "256KB",  # Closing writes the file anyway, so a larger commit need not go to the log first.
    "storage_compatibility_version": "v1.2.0",
}
_ROW_GROUP = 16_384
"""Each save rewrites a table's last group of rows in memory. At DuckDB's own size that takes 50 MB more."""
_one_thread = threading.Lock()
_idle: dict[Path, Connection] = {}


@contextmanager
def transaction(path: Path, *, write: bool, wait: float) -> Iterator[Connection]:
    """A connection whose changes are all kept or all dropped. It waits `wait` seconds for other users of the file.

    A store of an earlier version is migrated first. One that cannot be written just now can still be read.
    """
    with _private(path), _connect(path, write, wait) as connection:
        if _is_outdated(connection, path):
            if write:
                _migrate(connection, path)
            else:
                connection.execute("USE memory; DETACH store")
                with suppress(StoreError, duckdb.IOException), _connect(path, write=True, wait=0) as writer:
                    _migrate(writer, path)
                _attach(connection, path, write, wait)
                migration.view_as_current(connection)
        connection.begin()
        yield connection
        connection.commit()


def _migrate(connection: Connection, path: Path) -> None:
    if _is_outdated(connection, path):
        connection.begin()
        migration.migrate(connection, path)
        connection.commit()


def create(path: Path) -> None:
    """Make an empty store unless there is a file with content. Other processes see either no store or a whole one."""
    if _has_content(path):
        return
    lock = path.with_name(f".{path.name}.lock")
    with _private(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            if not _has_content(path):
                with replacing(path) as draft:
                    with _connect(draft, write=True, wait=0) as connection:
                        connection.execute(f"BEGIN; {schema.CREATE} COMMIT; CHECKPOINT")
                    Path(f"{path}.wal").unlink(missing_ok=True)  # left by a killed run whose store was then deleted
        lock.unlink(missing_ok=True)


def _has_content(path: Path) -> bool:
    return path.exists() and not (path.is_file() and path.stat().st_size == 0)


@contextmanager
def _private(path: Path) -> Iterator[None]:
    """Keep new files to their owner, and turn failures into StoreErrors.

    DuckDB makes its write-ahead log and spill files when it likes and has no setting for their mode, hence the umask.
    """
    with _one_thread:
        umask = os.umask(0o077)
        try:
            yield
        except (duckdb.OperationalError, duckdb.FatalException, OSError) as error:
            raise StoreError(f"The store {path} cannot be used: {str(error).splitlines()[0]}") from None
        except duckdb.Error as error:  # These quote the values that they failed on.
            raise StoreError(f"The store {path} cannot be used: DuckDB raised {type(error).__name__}.") from None
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # DuckDB's way to pass on Ctrl-C
                raise KeyboardInterrupt from None
            raise
        finally:
            os.umask(umask)


@contextmanager
def _connect(path: Path, write: bool, wait: float) -> Iterator[Connection]:
    """Starting DuckDB takes several times as long as opening the file, so the last engine is kept if all went well."""
    spill = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    with ExitStack() as closing:
        engine = _idle.pop(spill, None) or duckdb.connect(config={**_CONFIG, "temp_directory": str(spill)})
        closing.enter_context(engine)
        with engine.cursor() as connection:
            _attach(connection, path, write, wait)
            yield connection
        with suppress(duckdb.Error):  # What was committed is in the log, even if there is no room to merge it now.
            engine.execute("DETACH store")
            if not spill.exists():
                closing.pop_all()
                _idle.clear()
                _idle[spill] = engine


def _attach(connection: Connection, path: Path, write: bool, wait: float) -> None:
    quoted = str(path).replace("'", "''")
    # Without the type, DuckDB would open a CSV or SQLite file as if it were a database.
    options = f"TYPE duckdb, {f'ROW_GROUP_SIZE {_ROW_GROUP}' if write else 'READ_ONLY'}"
    started, quiet = time.monotonic(), True
    while True:
        try:
            connection.execute(f"ATTACH '{quoted}' AS store ({options}); USE store")
            return
        except duckdb.Error as error:
            if not any(words in str(error) for words in _IN_USE):
                raise
        waited = time.monotonic() - started
        if waited >= wait:
            raise StoreError(
                f"Another program has kept the store {path} open for {wait:g} seconds. Close that DuckDB session, or "
                "name another store with --db. Nothing that was stored is lost."
            )
        if quiet and waited > _QUIET_SECONDS:
            quiet = False
            warnings.warn(f"waiting up to {wait:g} seconds for another program to close {path}", stacklevel=1)
        time.sleep(random.SystemRandom().uniform(0.01, 0.06))


def _is_outdated(connection: Connection, path: Path) -> bool:
    """Refuses a file that is no store, or a store of a later version."""
    try:
        [(version,)] = connection.execute("SELECT version FROM ontolink_schema").fetchall()
    except duckdb.CatalogException:
        raise StoreError(f"{path} is a DuckDB file, but not an ontolink store. Name another with --db.") from None
    if version > schema.VERSION:
        raise StoreError(
            f"The store {path} has schema version {version}, and this ontolink reads version {schema.VERSION}. "
            "Upgrade ontolink, or name another store with --db."
        )
    return bool(version < schema.VERSION)
