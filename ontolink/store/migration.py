"""Opening a store of an earlier version. So far a version has only added tables and columns."""

import json
from collections.abc import Iterator
from pathlib import Path

from duckdb import DuckDBPyConnection as Connection

from ontolink.store import concepts, schema


def migrate(connection: Connection, path: Path) -> None:
    """Bring the store up to date, in the caller's transaction."""
    for table, missing in _missing(connection):
        if missing == schema.GROWING[table]:
            connection.execute(f"CREATE TABLE {table} ({schema.declared(missing)})")
        else:
            for name, type_ in missing.items():
                connection.execute(f"ALTER TABLE {table} ADD COLUMN {name} {type_}")
    query = "SELECT run_id, description FROM runs WHERE status = 'complete' ORDER BY run_id"
    for run_id, description in connection.execute(query).fetchall():
        concepts.insert(connection, run_id, json.loads(description), path.parent)
    connection.execute("UPDATE ontolink_schema SET version = ?", [schema.VERSION])


def view_as_current(connection: Connection) -> None:
    """Let this connection read a store that cannot be written, with the later tables and columns empty."""
    for table, missing in _missing(connection):
        nulls = ", ".join(f"NULL::{type_} AS {name}" for name, type_ in missing.items())
        rows = f"{nulls} WHERE false" if missing == schema.GROWING[table] else f"*, {nulls} FROM store.main.{table}"
        connection.execute(f"CREATE TEMP VIEW {table} AS SELECT {rows}")


def _missing(connection: Connection) -> Iterator[tuple[str, dict[str, str]]]:
    query = "SELECT table_name, column_name FROM information_schema.columns WHERE table_catalog = 'store'"
    present = set(connection.execute(query).fetchall())
    for table, columns in schema.GROWING.items():
        if missing := {name: type_ for name, type_ in columns.items() if (table, name) not in present}:
            yield table, missing
