"""The tables of a store. docs/corpus-runs.md describes each column."""

from collections.abc import Mapping

from msgspec import inspect

from ontolink.records import RESULT_FIELDS, Mention

VERSION = 2
"""Raise it when a table in `GROWING` gains a column, as it does when a Mention gains a field."""

_SCALARS = {
    inspect.StrType: "VARCHAR",
    inspect.LiteralType: "VARCHAR",
    inspect.IntType: "INTEGER",
    inspect.FloatType: "DOUBLE",
    inspect.BoolType: "BOOLEAN",
}


def declared(columns: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {type_}" for name, type_ in columns.items())


def _sql_type(type_: inspect.Type) -> str:
    match type_:
        case inspect.UnionType(types=(first, _)):
            return _sql_type(first)
        case inspect.VarTupleType(item_type=item) | inspect.TupleType(item_types=(item, *_)):
            return f"{_sql_type(item)}[]"
        case inspect.DataclassType(fields=fields):
            return f"STRUCT({declared({field.name: _sql_type(field.type) for field in fields})})"
    return _SCALARS[type(type_)]


_KEY = {"run_id": "INTEGER", "note_index": "BIGINT", "note_id": "VARCHAR"}
NOTES = {
    **_KEY,
    "sha256": "VARCHAR",
    "chars": "INTEGER",
    "mentions": "INTEGER",
    "text": "VARCHAR",
    "patient_id": "VARCHAR",
    "date": "DATE",
    "iso_date": "VARCHAR",
    "columns": "MAP(VARCHAR, VARCHAR)",
}
MENTIONS = {
    **_KEY,
    "mention_index": "INTEGER",
    **{name: _sql_type(inspect.type_info(Mention.__annotations__[name])) for name in RESULT_FIELDS},
}
GROWING = {
    "notes": NOTES,
    "mentions": MENTIONS,
    "concepts": {"run_id": "INTEGER", "concept_id": "VARCHAR", "label": "VARCHAR", "parents": "VARCHAR[]"},
    "ancestors": {"run_id": "INTEGER", "concept_id": "VARCHAR", "ancestor_id": "VARCHAR"},
}
"""The tables that an earlier version lacks, or has with fewer columns."""

# The large tables have no keys: DuckDB keeps a key's index in memory, and rows arrive in order, so ranges are quick.
CREATE = f"""
CREATE TABLE ontolink_schema AS SELECT {VERSION} AS version;

CREATE SEQUENCE run_ids;
CREATE TABLE runs (
    run_id INTEGER PRIMARY KEY DEFAULT nextval('run_ids'),
    kind VARCHAR NOT NULL,
    status VARCHAR NOT NULL DEFAULT 'running',
    experiment VARCHAR,
    setting VARCHAR,
    source_run INTEGER,
    ontology VARCHAR,
    release VARCHAR,
    model VARCHAR,
    settings JSON NOT NULL,
    description JSON NOT NULL,
    keep_text BOOLEAN NOT NULL,
    started_at TIMESTAMP NOT NULL,
    finished_at TIMESTAMP,
    seconds DOUBLE NOT NULL DEFAULT 0,
    notes BIGINT NOT NULL DEFAULT 0,
    mentions BIGINT NOT NULL DEFAULT 0,
    metrics JSON NOT NULL DEFAULT '{{}}',
    error VARCHAR,
    job VARCHAR
);

{" ".join(f"CREATE TABLE {table} ({declared(columns)});" for table, columns in GROWING.items())}

CREATE VIEW candidates AS
SELECT run_id, note_index, note_id, mention_index, generate_subscripts(candidates, 1) AS rank,
       unnest(candidates, max_depth := 2)
FROM mentions;

CREATE TABLE batches (run_id INTEGER, first_note BIGINT, notes INTEGER, mentions INTEGER, digest VARCHAR, usage JSON);

CREATE TABLE concept_changes (run_id INTEGER, old_id VARCHAR, new_id VARCHAR, consider VARCHAR[], mentions BIGINT);

CREATE TABLE free_answers (
    run_id INTEGER, note_index BIGINT, note_id VARCHAR, answer_index INTEGER, answer VARCHAR, details JSON
);

CREATE TABLE model_answers (key VARCHAR PRIMARY KEY, answer VARCHAR NOT NULL);
"""
