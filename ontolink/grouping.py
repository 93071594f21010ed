"""Gathering records by a key, when they come in any order and do not fit in memory."""

import sqlite3
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Generic, Self, TypeVar

import msgspec

from ontolink.errors import OntolinkError
from ontolink.records import JSON

Record = TypeVar("Record")

_IN_ORDER = """
SELECT key, record FROM (SELECT key, min(rowid) AS first FROM records GROUP BY key) CROSS JOIN records USING (key)
ORDER BY first, records.rowid"""


class Groups(Generic[Record]):
    """Holds records in a private, nameless file in the temporary folder, which is made once they outgrow 2 MB."""

    def __init__(self, kind: type[Record]) -> None:
        self._decoder = msgspec.json.Decoder(kind)
        self._file = sqlite3.connect("", check_same_thread=False)
        self._file.execute("CREATE TABLE records (key TEXT, record BLOB)")

    def add(self, key: str, record: Record) -> None:
        self._file.execute("INSERT INTO records VALUES (?, ?)", (key, JSON.encode(record)))

    def __iter__(self) -> Iterator[tuple[str, list[Record]]]:
        """Each key with its records. Both are in the order in which they came."""
        self._file.execute("CREATE INDEX IF NOT EXISTS by_key ON records (key)")
        for key, rows in groupby(self._file.execute(_IN_ORDER), itemgetter(0)):
            yield key, [self._decoder.decode(record) for _, record in rows]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._file.close()
        if isinstance(error, sqlite3.OperationalError):
            raise OntolinkError(f"The temporary folder cannot be used: {error}. Name another in TMPDIR.") from None
