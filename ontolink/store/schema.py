"""The tables of a store. docs/store.md describes each column."""

VERSION = 1

CANDIDATE = "STRUCT(concept_id VARCHAR, label VARCHAR, name VARCHAR, score DOUBLE)"

MENTION_COLUMNS = {
    "concept_id": "VARCHAR",
    "label": "VARCHAR",
    "spans": "INTEGER[][]",
    "text": "VARCHAR",
    "status": "VARCHAR",
    "subject": "VARCHAR",
    "score": "DOUBLE",
    "cue": "INTEGER[]",
    "subject_cue": "INTEGER[]",
    "decided_by": "VARCHAR",
    "candidates": f"{CANDIDATE}[]",
}
"""One column for each field of a Mention."""

MENTION_FIELDS = ", ".join(f"{name} {type_}" for name, type_ in MENTION_COLUMNS.items())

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

CREATE TABLE notes (
    run_id INTEGER, note_index BIGINT, note_id VARCHAR, sha256 VARCHAR, chars INTEGER, mentions INTEGER, text VARCHAR
);

CREATE TABLE mentions (run_id INTEGER, note_index BIGINT, note_id VARCHAR, mention_index INTEGER, {MENTION_FIELDS});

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
