"""The SQL that moves notes and their mentions into and out of a store."""

from collections.abc import Mapping, Sequence

import msgspec

from ontolink.records import RESULT_FIELDS, Mention
from ontolink.store.database import Connection
from ontolink.store.rows import Batch, PackedBatch, StoredNote, to_json
from ontolink.store.schema import MENTIONS, NOTES

_PAGE_NOTES = 5_000
_PAGE_MENTIONS = 10_000
_PAGE_CHARS = 5_000_000
_STATEMENT_CHARS = 2_000_000
"""Planning a statement takes as long as running it on a batch, so batches go in together, up to this much JSON."""


def _insertion(table: str, columns: Mapping[str, str], computed: Mapping[str, str]) -> str:
    """The JSON comes in as a column: DuckDB would parse a constant while planning, which is far slower."""
    lists = ", ".join(f"{name} {type_}[]" for name, type_ in columns.items() if name not in computed)
    values = {name: f"unnest(batch.{name})" for name in columns} | dict(computed)
    values["note_index"] += " + first_note"
    values["text"] = f"CASE WHEN $keep_text THEN {values['text']} END"
    return f"""INSERT INTO {table} ({", ".join(values)}) SELECT {", ".join(values.values())} FROM (
        SELECT first_note, from_json_strict(rows, '"STRUCT({lists})"') AS batch
        FROM (SELECT unnest($firsts) AS first_note, unnest($rows) AS rows)
    )"""


_INSERTIONS = (
    _insertion("notes", NOTES, {"run_id": "$run_id", "date": "try_cast(unnest(batch.iso_date)[:10] AS DATE)"}),
    _insertion("mentions", MENTIONS, {"run_id": "$run_id"}),
)
_INSERT_BATCHES = """
INSERT INTO batches SELECT ?, unnest(
    ?::JSON::STRUCT(first_note BIGINT, notes INTEGER, mentions INTEGER, digest VARCHAR, usage JSON)[], max_depth := 2
)"""
_SELECT_NOTES = f"""
SELECT note_id, sha256, chars, text, mentions, patient_id, iso_date, columns FROM notes
WHERE run_id = $run_id AND note_index >= $first AND note_index < $first + {_PAGE_NOTES}
WINDOW earlier AS (ORDER BY note_index)
QUALIFY sum(mentions) OVER earlier - mentions < {_PAGE_MENTIONS} AND sum(chars) OVER earlier - chars < {_PAGE_CHARS}
ORDER BY note_index"""
_SELECT_MENTIONS = f"""
SELECT to_json(struct_pack({", ".join(RESULT_FIELDS)})) FROM (
    SELECT * REPLACE (coalesce(text, '') AS text, coalesce(past, false) AS past)
    FROM mentions WHERE run_id = ? AND note_index >= ? AND note_index < ?
) ORDER BY note_index, mention_index"""

_MENTION = msgspec.json.Decoder(Mention)


def insert(connection: Connection, run_id: int, batches: Sequence[PackedBatch], keep_text: bool) -> None:
    insert_rows(connection, run_id, batches, keep_text)
    insert_batches(connection, run_id, [packed.batch for packed in batches])


def insert_rows(connection: Connection, run_id: int, batches: Sequence[PackedBatch], keep_text: bool) -> None:
    groups: list[list[PackedBatch]] = []
    size = _STATEMENT_CHARS
    for packed in batches:
        if size >= _STATEMENT_CHARS:
            groups.append([])
            size = 0
        groups[-1].append(packed)
        size += len(packed.rows)
    for group in groups:
        given = {"run_id": run_id, "keep_text": keep_text, "firsts": [packed.batch.first_note for packed in group]}
        tables = zip(*(packed.rows.split("\n") for packed in group), strict=True)
        for insertion, rows in zip(_INSERTIONS, tables, strict=True):
            connection.execute(insertion, {**given, "rows": list(rows)})


def insert_batches(connection: Connection, run_id: int, batches: Sequence[Batch]) -> None:
    connection.execute(_INSERT_BATCHES, [run_id, to_json([batch._asdict() for batch in batches])])


def delete_from(connection: Connection, run_id: int, first_note: int) -> None:
    for table, column in (("notes", "note_index"), ("mentions", "note_index"), ("batches", "first_note")):
        connection.execute(f"DELETE FROM {table} WHERE run_id = ? AND {column} >= ?", [run_id, first_note])


def read_page(connection: Connection, run_id: int, first_note: int) -> list[StoredNote]:
    """The notes from one onward, as many as fit in a little memory."""
    notes = connection.execute(_SELECT_NOTES, {"run_id": run_id, "first": first_note}).fetchall()
    rows = connection.execute(_SELECT_MENTIONS, [run_id, first_note, first_note + len(notes)]).fetchall()
    mentions = (_MENTION.decode(row) for (row,) in rows)
    return [
        StoredNote(id, sha256, chars, text, tuple(next(mentions) for _ in range(count)), patient, date, columns or {})
        for id, sha256, chars, text, count, patient, date, columns in notes
    ]
