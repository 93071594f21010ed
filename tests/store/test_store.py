import os
import stat
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from datetime import date

import duckdb
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.errors import StoreError
from ontolink.records import Candidate, Mention, Note, text_at
from ontolink.store import FreeAnswer, Store, pack, schema, text_hash
from tests.systems import is_private, posix_only

DESCRIPTION = {"ontology": "toy", "release": "2024", "model": "m", "settings": {"k": 5}}
KEEP_THE_LOG = "SET checkpoint_threshold = '1GB'"
TEXT = "No zyxwv fits. Short, wide nose."
FITS = Mention(
    "T:1",
    "Seizure",
    ((3, 13),),
    "zyxwv fits",
    "absent",
    score=0.1 + 0.2,
    cue=(0, 2),
    decided_by="model",
    candidates=(Candidate("T:1", "Seizure", "Fits", 0.75), Candidate("T:2", "Tremor", "Shakes", 0.125)),
)
NOSE = Mention("T:3", "Short nose", ((15, 20), (27, 31)), "Short nose")
NOTES = [Note("a", TEXT, (FITS, NOSE)), Note("b", ""), Note("a", TEXT, (NOSE,))]


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "runs.duckdb")


def query(store, sql):
    with duckdb.connect(store.path, read_only=True) as connection:
        return connection.execute(sql).fetchall()


@contextmanager
def user_session(path, read_only=True):
    code = f"import duckdb, sys; c = duckdb.connect(sys.argv[1], {read_only}); print(flush=True); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as user:
        user.stdout.readline()
        yield user


def test_a_run_comes_back_as_it_was_saved(store):
    answers = [FreeAnswer(0, "a", "T:99 {", {"span": [3, 13]}), FreeAnswer(2, "a", "")]
    run_id = store.save_run(
        "experiment",
        DESCRIPTION,
        NOTES,
        keep_text=True,
        experiment="e",
        setting="s",
        seconds=2.5,
        metrics={"f1": np.float32(0.5)},
        free_answers=answers,
    )
    [run] = store.runs(experiment="e")
    assert (run.run_id, run.status, run.setting, run.notes, run.mentions) == (run_id, "complete", "s", 3, 3)
    assert (run.ontology, run.release, run.model, run.settings) == ("toy", "2024", "m", {"k": 5})
    assert (run.seconds, run.metrics) == (2.5, {"f1": 0.5})
    assert list(store.notes(run_id)) == NOTES
    assert store.free_answers(run_id) == answers
    assert store.repeated_ids(run_id) == 1
    assert store.runs(kind="link") == store.runs(experiment="other") == []


def test_users_can_query_mentions_and_candidates(store):
    store.save_run("link", DESCRIPTION, NOTES)
    assert query(store, "SELECT note_index, note_id, mention_index, concept_id, spans FROM mentions") == [
        (0, "a", 0, "T:1", [[3, 13]]),
        (0, "a", 1, "T:3", [[15, 20], [27, 31]]),
        (2, "a", 0, "T:3", [[15, 20], [27, 31]]),
    ]
    assert query(store, "SELECT mention_index, rank, concept_id, name, score FROM candidates") == [
        (0, 1, "T:1", "Fits", 0.75),
        (0, 2, "T:2", "Shakes", 0.125),
    ]


def test_a_new_column_comes_with_a_new_version():
    assert (schema.VERSION, [len(columns) for columns in schema.GROWING.values()]) == (2, [11, 20, 4, 3])


def test_a_cohort_is_one_query(store, toy_linker):
    texts = {
        "p1": "Febrile seizures.",
        "p2": "No seizures. Has ptosis.",
        "p3": "Her uncle has seizures.",
        "p4": "Seizures.",
    }
    notes = [
        Note("n", text, tuple(toy_linker.link(text)), patient, "2024-03-01T09:30:00", {"ward": "B"})
        for patient, text in texts.items()
    ]
    run_id = store.save_run("link", toy_linker.describe(), notes)
    cohort = """SELECT DISTINCT notes.patient_id
        FROM mentions JOIN notes USING (run_id, note_index) JOIN ancestors USING (run_id, concept_id)
        WHERE ancestor_id = 'TOY:0000004' AND status = 'present' AND subject = 'patient'"""
    assert sorted(query(store, cohort)) == [("p1",), ("p4",)]
    assert query(store, "SELECT DISTINCT date, columns['ward'] FROM notes") == [(date(2024, 3, 1), "B")]
    assert query(store, "SELECT label, parents FROM concepts WHERE concept_id = 'TOY:0000022'") == [
        ("Abnormality of the eye", ["TOY:0000002"])
    ]
    assert store.hierarchy(run_id).ancestors("TOY:0000005") == toy_linker.index.ontology.ancestors("TOY:0000005")


def test_text_stays_out_unless_it_is_kept(store):
    run_id = store.save_run("link", DESCRIPTION, NOTES)
    assert query(store, "SELECT text FROM notes UNION SELECT text FROM mentions") == [(None,)]
    assert b"zyxwv" not in store.path.read_bytes()
    first = next(store.stored_notes(run_id))
    assert (first.sha256, first.chars, first.text) == (text_hash(TEXT), len(TEXT), None)
    assert first.with_text(TEXT) == NOTES[0]


@st.composite
def linked_notes(draw):
    text = draw(st.text(max_size=20))
    spans = st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), max_size=2).map(tuple)
    scores = st.floats(0, 1)
    candidates = st.lists(st.builds(Candidate, score=scores), max_size=2).map(tuple)
    words = st.none() | st.text(max_size=5)
    details = {"label": words, "section": words, "onset": words, "past": st.booleans()}
    mention = st.builds(Mention, spans=spans, score=scores, candidates=candidates, **details)
    mentions = [replace(m, text=text_at(text, m.spans)) for m in draw(st.lists(mention, max_size=3))]
    ids = st.sampled_from(["007", "null", "'; --", '"', "\0", "\n"]) | st.text()
    when = draw(st.sampled_from([None, "2024", "2024-03-01", "2024-03-01T09:30:00+01:00"]))
    return Note(draw(ids), text, tuple(mentions), draw(words), when, draw(st.dictionaries(ids, ids, max_size=2)))


@settings(derandomize=True, deadline=None, max_examples=20)
@given(notes=st.lists(linked_notes(), max_size=6))
def test_any_notes_come_back_exactly(tmp_path_factory, notes):
    store = Store(tmp_path_factory.getbasetemp() / "any.duckdb")
    assert list(store.notes(store.save_run("link", {}, notes, keep_text=True))) == notes


def test_a_run_longer_than_a_page_keeps_its_order(store):
    notes = [Note(str(number), TEXT, (NOSE,) * (number % 7)) for number in range(5_100)]
    assert list(store.notes(store.save_run("link", {}, notes, keep_text=True))) == notes


@posix_only
def test_the_file_and_its_log_are_private(store):
    umask = os.umask(0o022)
    try:
        with store.transaction(write=True) as connection:
            connection.execute(f"{KEEP_THE_LOG}; INSERT INTO model_answers VALUES ('k', 'v'); COMMIT; BEGIN")
            modes = {file.name: stat.S_IMODE(file.stat().st_mode) for file in store.path.parent.iterdir()}
    finally:
        assert os.umask(umask) == 0o022
    assert modes == {"runs.duckdb": 0o600, "runs.duckdb.wal": 0o600}


def test_the_first_answer_to_a_key_stays(store):
    store.answers.put_many({"a": "1", "b": "2"})
    store.answers.put_many({"b": "3", "c": "4"})
    assert store.answers.get_many(["b", "c", "c", "d"]) == {"b": "2", "c": "4"}
    assert store.answers.get_many([]) == {}


def test_an_unfinished_job_is_taken_up_only_when_nobody_has_it(store):
    first = store.start_run("link", {}, job="j")
    other = Store(store.path)
    second = other.start_run("link", {}, job="j")
    assert second != first
    assert [run.status for run in Store(store.path).runs()] == ["running", "running"]
    other.finish_run(second)
    store.stop_run(first, "The server is gone.")
    assert (store.run(first).status, store.run(first).error) == ("failed", "The server is gone.")
    assert other.start_run("link", {}, job="another") not in (first, second)
    assert other.start_run("link", {}, job="j") == first


def test_batches_replace_what_follows_them_and_leave_no_gap(store):
    run_id = store.start_run("link", {}, keep_text=True)
    store.add_batches(run_id, [pack([note], place, keep_text=True) for place, note in enumerate(NOTES)])
    store.add_batches(run_id, [pack(NOTES[:1], 1, keep_text=True, digest="d", usage={"asked": 2})])
    assert list(store.notes(run_id)) == [NOTES[0], NOTES[0]]
    assert store.batches(run_id) == [(0, 1, 2, None, {}), (1, 1, 2, "d", {"asked": 2})]
    with pytest.raises(StoreError, match="cannot go on"):
        store.add_batches(run_id, [pack(NOTES, 3, keep_text=True)])


def test_processes_that_start_at_once_all_succeed(tmp_path):
    code = """if True:
        import sys
        from ontolink import Note
        from ontolink.store import Store
        for _ in range(3):
            Store(sys.argv[1]).save_run("link", {}, [Note("a", "b")])"""
    writers = [subprocess.Popen([sys.executable, "-c", code, tmp_path / "new.duckdb"]) for _ in range(3)]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert [(run.status, run.notes) for run in Store(tmp_path / "new.duckdb").runs()] == [("complete", 1)] * 9
    assert [file.name for file in tmp_path.iterdir()] == ["new.duckdb"]


def test_an_open_session_gives_a_message_and_loses_nothing(store):
    store.save_run("link", {}, NOTES)
    with user_session(store.path):
        assert len(store.runs()) == 1
        with pytest.raises(StoreError, match="Close that DuckDB session"):
            Store(store.path, wait=0.1).save_run("link", {}, NOTES)
    assert [run.notes for run in store.runs()] == [3]


def test_a_session_in_the_same_process_is_never_written_under(store):
    with duckdb.connect(store.path), pytest.raises(StoreError, match="Close that DuckDB session"):
        Store(store.path, wait=0).save_run("link", {}, NOTES)


def test_a_newer_schema_is_refused(store):
    with store.transaction(write=True) as connection:
        connection.execute("UPDATE ontolink_schema SET version = version + 1")
    with pytest.raises(StoreError, match="Upgrade ontolink"):
        Store(store.path).runs()


def test_other_files_are_refused_and_left_alone(tmp_path):
    (tmp_path / "notes.csv").write_text("id,text\n1,fits\n")
    with duckdb.connect(tmp_path / "mine.duckdb") as connection:
        connection.execute("CREATE TABLE runs AS SELECT 1")
    for name, message in [("notes.csv", "not a valid DuckDB"), ("mine.duckdb", "not an ontolink store")]:
        before = (tmp_path / name).read_bytes()
        with pytest.raises(StoreError, match=message):
            Store(tmp_path / name).start_run("link", {})
        assert (tmp_path / name).read_bytes() == before
    with pytest.raises(StoreError, match="no store"):
        Store(tmp_path / "missing.duckdb", create=False)


def test_the_log_of_a_deleted_store_is_not_replayed(store):
    store.save_run("link", {}, NOTES)
    log = store.path.with_suffix(".duckdb.wal")
    with store.transaction(write=True) as connection:
        connection.execute(f"{KEEP_THE_LOG}; DELETE FROM notes; COMMIT; BEGIN")
        left = log.read_bytes()
    store.path.unlink()
    log.write_bytes(left)
    assert Store(store.path).runs() == []


def test_a_query_larger_than_memory_spills_beside_the_store(store):
    with store.transaction() as connection:
        connection.execute("SET memory_limit = '8MB'; CREATE TEMP TABLE big AS SELECT hash(i) FROM range(2000000) t(i)")
        [spill] = store.path.parent.glob(".*.tmp")
        assert is_private(spill)
    assert not spill.exists()


def test_an_empty_file_becomes_a_store(tmp_path):
    (tmp_path / "it's empty.db").touch()
    assert Store(tmp_path / "it's empty.db").runs() == []
