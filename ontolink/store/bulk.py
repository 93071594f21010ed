"""Rows on their way into a store, as Parquet files. Workers write them, and the store loads many on several threads."""

import glob
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import duckdb

from ontolink.store import notes, schema
from ontolink.store.database import Connection
from ontolink.store.rows import Batch, PackedBatch

_TABLES = ("notes", "mentions")


class RowFiles(NamedTuple):
    """A folder with the rows of these batches."""

    folder: Path
    batches: Sequence[Batch]

    def write(self, packed: PackedBatch, keep_text: bool) -> None:
        self.folder.mkdir(exist_ok=True)
        with duckdb.connect(config={"threads": 1, "temp_directory": ""}) as connection:
            for table in _TABLES:
                connection.execute(f"CREATE TABLE {table} ({schema.declared(schema.GROWING[table])})")
            notes.insert_rows(connection, 0, [packed], keep_text)
            for table in _TABLES:
                try:
                    connection.execute(f"COPY {table} TO ? (FORMAT parquet)", [str(self.path(table, packed.batch))])
                except duckdb.IOException as error:
                    raise OSError(str(error)) from None

    def path(self, table: str, batch: Batch) -> Path:
        return self.folder / f"{table}-{batch.first_note}.parquet"


def insert(connection: Connection, run_id: int, files: Sequence[RowFiles], threads: int) -> None:
    connection.execute(f"SET threads = {threads}; SET memory_limit = '{max(1000, 250 * threads)}MB'")
    for table in _TABLES:
        paths = [glob.escape(str(each.path(table, batch))) for each in files for batch in each.batches]
        rows = "SELECT * REPLACE ($run_id AS run_id) FROM read_parquet($paths, hive_partitioning = false)"
        connection.execute(f"INSERT INTO {table} BY NAME {rows}", {"run_id": run_id, "paths": paths})
    notes.insert_batches(connection, run_id, [batch for each in files for batch in each.batches])
