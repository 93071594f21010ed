"""The SQL that moves notes and their mentions into and out of a store."""

from collections.abc import Sequence

import msgspec

from ontolink.records import Mention
from ontolink.store.database import Connection
from ontolink.store.rows import PackedBatch, StoredNote, to_json
from ontolink.store.schema import MENTION_COLUMNS, MENTION_FIELDS

_PAGE_NOTES = 5_000
_PAGE_MENTIONS = 10_000
_PAGE_CHARS = 5_000_000

_ROW = "note_index BIGINT, note_id VARCHAR, sha256 VARCHAR, chars INTEGER, text VARCHAR"
# The JSON comes in as a column: DuckDB would parse a constant while planning, value by value, which is far slower.
_UNPACK = f"""
CREATE OR REPLACE TEMP TABLE incoming AS
SELECT unnest(from_json(rows, '"STRUCT({_ROW}, mentions STRUCT({MENTION_FIELDS})[])[]"'), max_depth := 2)
FROM unnest([?]) AS given(rows)"""
_INSERT_NOTES = "INSERT INTO notes SELECT ?, note_index, note_id, sha256, chars, len(mentions), text FROM incoming"
_INSERT_MENTIONS = """
INSERT INTO mentions SELECT $run_id, * REPLACE (CASE WHEN $keep_text THEN text END AS text) FROM (
    SELECT note_index, note_id, generate_subscripts(mentions, 1) - 1, unnest(mentions, max_depth := 2) FROM incoming
)"""
_INSERT_BATCHES = """
INSERT INTO batches SELECT ?, unnest(
    ?::JSON::STRUCT(first_note BIGINT, notes INTEGER, mentions INTEGER, digest VARCHAR, usage JSON)[], max_depth := 2
)"""
_SELECT_NOTES = f"""
SELECT note_id, sha256, chars, text, mentions FROM notes
WHERE run_id = $run_id AND note_index >= $first AND note_index < $first + {_PAGE_NOTES}
WINDOW earlier AS (ORDER BY note_index)
QUALIFY sum(mentions) OVER earlier - mentions < {_PAGE_MENTIONS} AND sum(chars) OVER earlier - chars < {_PAGE_CHARS}
ORDER BY note_index"""
_SELECT_MENTIONS = f"""
SELECT to_json(struct_pack({", ".join(MENTION_COLUMNS)})) FROM (
    SELECT * REPLACE (coalesce(text, '') AS text) FROM mentions WHERE run_id = ? AND note_index >= ? AND note_index < ?
) ORDER BY note_index, mention_index"""

_MENTION = msgspec.json.Decoder(Mention)


def insert(connection: Connection, run_id: int, batches: Sequence[PackedBatch], keep_text: bool) -> None:
    for packed in batches:
        connection.execute(_UNPACK, [packed.rows])
        connection.execute(_INSERT_NOTES, [run_id])
        connection.execute(_INSERT_MENTIONS, {"run_id": run_id, "keep_text": keep_text})
    connection.execute(_INSERT_BATCHES, [run_id, to_json([packed.batch._asdict() for packed in batches])])


def delete_from(connection: Connection, run_id: int, first_note: int) -> None:
    for table, column in (("notes", "note_index"), ("mentions", "note_index"), ("batches", "first_note")):
        connection.execute(f"DELETE FROM {table} WHERE run_id = ? AND {column} >= ?", [run_id, first_note])


def read_page(connection: Connection, run_id: int, first_note: int) -> list[StoredNote]:
    """The notes from one onward, as many as fit in a little memory."""
    notes = connection.execute(_SELECT_NOTES, {"run_id": run_id, "first": first_note}).fetchall()
    rows = iter(connection.execute(_SELECT_MENTIONS, [run_id, first_note, first_note + len(notes)]).fetchall())
    return [
        StoredNote(note_id, sha256, chars, text, tuple(_MENTION.decode(next(rows)[0]) for _ in range(mentions)))
        for note_id, sha256, chars, text, mentions in notes
    ]
