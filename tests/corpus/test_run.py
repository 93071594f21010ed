import json
import multiprocessing
import os
import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink import Linker, Mention, Note, OntolinkError
from ontolink.errors import ModelError, StoreError
from ontolink.linker.corpus.batches import in_batches
from ontolink.linker.corpus.process_engine import Processes
from ontolink.linker.corpus.run import link_corpus
from ontolink.linker.corpus.worker import Task, Worker
from ontolink.linker.settings import Settings
from ontolink.store import Store
from tests.fake_server import FakeServer, random_option
from tests.systems import posix_only

pytestmark = pytest.mark.slow


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.jsonl"


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "runs.duckdb")


def interrupt(notes, after, *args, **options):
    def until_interrupted():
        yield from notes[:after]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        link_corpus(until_interrupted(), *args, **options)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=9), max_size=40), st.integers(1, 30))
def test_batches_hold_every_note_once_and_in_order(texts, chars):
    notes = [Note(str(number), text) for number, text in enumerate(texts)]
    batches = list(in_batches(notes, chars))
    assert [note for work in batches for note in work.notes] == notes
    assert all(work.notes[0].id == str(work.first_note) for work in batches)
    assert all(sum(len(note.text) for note in work.notes[:-1]) < chars for work in batches)


@pytest.mark.parametrize("workers", [1, 2])
def test_output_and_store_have_what_the_linker_finds(notes, fast, expected, out, store, workers):
    summary = link_corpus(notes, out, fast, store=store, workers=workers)
    assert out.read_bytes() == expected
    written = [json.loads(line) for line in expected.splitlines()]
    assert [(note.id, [m.concept_id for m in note.mentions]) for note in store.notes(summary.run_id)] == [
        (note["id"], [m["concept_id"] for m in note["mentions"]]) for note in written
    ]
    run = store.run(summary.run_id)
    assert (run.status, run.notes, run.mentions) == ("complete", 55, summary.counts["mentions"])
    assert not multiprocessing.active_children()


def test_notes_are_read_only_a_little_ahead(notes, fast, out):
    read, ahead, done = [], [], []

    def progress(count):
        done.append(count)
        ahead.append(len(read) - sum(done))

    link_corpus((read.append(note) or note for note in notes * 10), out, fast, workers=2, on_progress=progress)
    assert sum(done) == 550
    assert max(ahead) <= 120


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_resumed_run_equals_an_unbroken_one(notes, fast, out, store, tmp_path, format):
    unbroken = link_corpus(notes, tmp_path / "unbroken", fast, format=format)
    interrupt(notes, 34, out, fast, store=store, format=format)
    assert not out.exists()
    assert [(run.status, run.notes) for run in store.runs()] == [("interrupted", 30)]

    resumed = link_corpus(notes, out, fast, store=store, format=format)

    assert resumed.counts.pop("resumed_notes") == 30
    assert +resumed.counts == +unbroken.counts
    assert out.read_bytes() == (tmp_path / "unbroken").read_bytes()
    assert [(run.status, run.notes) for run in store.runs()] == [("complete", 55)]


@pytest.mark.parametrize(
    ("change", "resumed"),
    [
        (lambda notes: [*notes[:15], replace(notes[15], text=notes[0].text), *notes[16:]], 10),
        (lambda notes: [*notes[:25], replace(notes[25], id="other"), *notes[26:]], 20),
        (lambda notes: notes[1:], 0),
        (lambda notes: notes[:20], 20),
        (lambda notes: [], 0),
    ],
    ids=["text", "id", "shifted", "shorter", "emptied"],
)
def test_changed_notes_are_linked_again(notes, fast, out, store, tmp_path, change, resumed):
    interrupt(notes, 44, out, fast, store=store)
    changed = change(notes)
    link_corpus(changed, tmp_path / "fresh", fast)

    summary = link_corpus(changed, out, fast, store=store)

    assert summary.counts["resumed_notes"] == resumed
    assert out.read_bytes() == (tmp_path / "fresh").read_bytes()
    assert [note.id for note in store.notes(summary.run_id)] == [note.id for note in changed]


def test_changed_settings_start_a_new_run(notes, fast, out, store):
    interrupt(notes, 24, out, fast, store=store)
    for changed, options in [(replace(fast, k=2), {}), (fast, {"keep_text": True}), (fast, {"given_spans": True})]:
        assert not link_corpus(notes, out, changed, store=store, **options).counts["resumed_notes"]
    assert [run.status for run in store.runs()] == ["interrupted", "complete", "complete", "complete"]


def test_given_spans_resume_until_they_change(notes, fast, out, store, tmp_path):
    spans = (Mention(None, spans=((8, 14),)), Mention("X:1", text="a label for the whole note"))
    marked = [replace(note, mentions=spans) for note in notes]
    interrupt(marked, 34, out, fast, store=store, given_spans=True)
    marked[22] = replace(notes[22], mentions=(Mention(None, spans=((0, 3),)),))
    link_corpus(marked, tmp_path / "fresh", fast, given_spans=True)
    assert link_corpus(marked, out, fast, store=store, given_spans=True).counts["resumed_notes"] == 20
    assert out.read_bytes() == (tmp_path / "fresh").read_bytes()


BREAKING_RUN = """
import json, os, resource, signal, sys
from pathlib import Path
from ontolink import Note
from ontolink.linker.corpus import batches, journal
from ontolink.linker.corpus.run import link_corpus
from ontolink.linker.settings import Settings
from ontolink.store import Store

batches.MAX_NOTES, journal.SAVE_SECONDS, done = 10, 0, []

def progress(count):
    done.append(count)
    if len(done) == 3:
        {fault}

index, out, db = sys.argv[1:]
notes = [Note(*pair) for pair in json.load(sys.stdin)]
link_corpus(notes, Path(out), Settings(index, fast=True), store=Store(db), workers={workers}, on_progress=progress)
"""


@pytest.mark.parametrize(
    ("fault", "workers", "status"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", 1, -9),
        ("os.kill(os.getpid(), signal.SIGKILL)", 2, -9),
        ("resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))", 1, 1),
    ],
    ids=["killed", "killed with workers", "full disk"],
)
@posix_only
def test_a_run_survives_its_process(notes, fast, expected, out, store, fault, workers, status):
    broken = subprocess.run(  # Returns only when the workers, which share its pipes, have ended too.
        [sys.executable, "-c", BREAKING_RUN.format(fault=fault, workers=workers), fast.index, out, store.path],
        input=json.dumps([(note.id, note.text) for note in notes]).encode(),
        capture_output=True,
        timeout=300,
    )
    assert broken.returncode == status
    assert not out.exists()
    assert [(run.status, run.notes) for run in store.runs()] == [("interrupted", 20)]

    assert link_corpus(notes, out, fast, store=store).counts["resumed_notes"] == 20
    assert out.read_bytes() == expected
    assert sorted(os.listdir(out.parent)) == [out.name, store.path.name]


def test_a_killed_worker_stops_the_run_and_it_resumes(notes, fast, out, store):
    def kill_a_worker(_):
        for worker in multiprocessing.active_children()[:1]:
            worker.kill()

    with pytest.raises(OntolinkError, match="worker process was killed"):
        link_corpus(notes * 10, out, fast, store=store, workers=2, on_progress=kill_a_worker)
    counts = link_corpus(notes * 10, out, fast, store=store).counts
    assert counts["resumed_notes"] >= 10
    assert counts["notes"] == 550


def test_a_session_opened_in_mid_run_stops_it_and_it_resumes(notes, fast, expected, out, store):
    import duckdb

    done, sessions = [], []

    def open_session(count):
        done.append(count)
        if len(done) == 3:
            sessions.append(duckdb.connect(store.path, read_only=True))

    with pytest.raises(StoreError, match="Close that DuckDB session"):
        link_corpus(notes, out, fast, store=Store(store.path, wait=0), on_progress=open_session)
    sessions.pop().close()
    assert link_corpus(notes, out, fast, store=store).counts["resumed_notes"] == 20
    assert out.read_bytes() == expected


def test_a_run_resumes_when_its_server_is_back_and_answers_are_cached(notes, toy_index, out, store, tmp_path):
    def lose_server(_):
        server.fault = lambda path, body: (404, {})

    with FakeServer(random_option) as server:
        asking = Settings(str(toy_index), server.url, ask="all")
        unbroken = link_corpus(notes, tmp_path / "unbroken", asking)
        all_questions = len(server.questions)

        with pytest.raises(ModelError):
            link_corpus(notes, out, asking, store=store, on_progress=lose_server)
        assert [(run.status, run.notes) for run in store.runs()] == [("failed", 10)]

        server.fault = None
        server.questions.clear()
        resumed = link_corpus(notes, out, asking, store=store)
        assert 0 < len(server.questions) < all_questions
        assert resumed.counts["asked"] == unbroken.counts["asked"] > 0
        assert out.read_bytes() == (tmp_path / "unbroken").read_bytes()

        server.questions.clear()
        link_corpus(notes, out, asking, store=store, workers=2)
        assert server.questions == []
        assert out.read_bytes() == (tmp_path / "unbroken").read_bytes()
    with store.transaction() as connection:
        cached = connection.execute("FROM model_answers").fetchall()
    assert cached
    assert "visit" not in repr(cached)


def test_workers_with_another_linker_are_refused(notes, fast, out, monkeypatch):
    with closing(Worker(Task(fast, False, False, True), None)) as worker:
        profile = worker.profile()
    other = profile._replace(description=profile.description | {"index_fingerprint": "another"})
    monkeypatch.setattr(Processes, "profile", lambda self: other)
    with pytest.raises(OntolinkError, match="same index"):
        link_corpus(notes, out, fast, workers=2)


def test_a_fault_is_reported_and_stored_without_note_text(notes, fast, out, store, monkeypatch):
    monkeypatch.setattr(Linker, "link_batch", lambda self, notes, given_spans: int(notes[0].text))
    with pytest.raises(OntolinkError, match="ValueError in notes 1 to 10") as raised:
        link_corpus(notes, out, fast, store=store)
    assert "Zoë" not in str(raised.value)
    assert store.runs()[0].error == str(raised.value)
