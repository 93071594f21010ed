"""How many processes link, and what each of them has."""

import json
import multiprocessing
import os
import time
from contextlib import closing
from dataclasses import replace

import pytest

from ontolink.errors import ModelError
from ontolink.linker.corpus import growing_engine, machine
from ontolink.linker.corpus.batches import in_batches
from ontolink.linker.corpus.growing_engine import Growing
from ontolink.linker.corpus.run import link_corpus
from ontolink.linker.corpus.worker import Task, Worker
from tests.corpus import logged_engine


@pytest.fixture
def three_cores(monkeypatch):
    monkeypatch.setattr(machine, "cores", lambda: 3)
    monkeypatch.setattr(machine, "free_memory", lambda: 2**40)


def children_during(notes, out, settings, **options):
    seen = set()

    def look(_):
        seen.update(child.pid for child in multiprocessing.active_children())

    link_corpus(notes, out, settings, workers="auto", on_progress=look, **options)
    assert not multiprocessing.active_children()
    return len(seen)


def test_a_small_corpus_starts_no_worker(notes, fast, expected, tmp_path, three_cores):
    assert children_during(notes, tmp_path / "out.jsonl", fast) == 0
    assert (tmp_path / "out.jsonl").read_bytes() == expected


@pytest.mark.parametrize(("room", "children"), [(0, 0), (1, 1), (9, 2)])
def test_a_large_one_takes_what_memory_allows(notes, fast, tmp_path, monkeypatch, three_cores, room, children):
    monkeypatch.setattr(machine, "free_memory", lambda: room * growing_engine.PROCESS_BYTES)
    monkeypatch.setattr(growing_engine, "CHARS_PER_PROCESS", 500)
    assert children_during(notes, tmp_path / "out.jsonl", fast) == children


def test_a_large_file_is_known_for_one_before_it_is_read(notes, fast, tmp_path, monkeypatch, three_cores):
    monkeypatch.setattr(growing_engine, "CHARS_PER_PROCESS", 100_000)
    (tmp_path / "large").write_bytes(bytes(100_000))
    assert children_during(notes, tmp_path / "out.jsonl", fast, sources=[str(tmp_path / "large")]) == 1


def after_a_worker_has_started(engine, notes):
    for work in in_batches(notes, 10**6):
        while not all(child.started.done() for child in engine._children):
            time.sleep(0.05)
        yield work


@pytest.mark.slow
def test_workers_share_the_work_and_the_order_holds(notes, fast, expected, monkeypatch, three_cores):
    monkeypatch.setattr(machine, "cores", lambda: 2)
    own, link_one = [], Worker.link_one
    monkeypatch.setattr(Worker, "link_one", lambda self, work: own.append(work) or link_one(self, work))
    with closing(Growing(Task(fast, False, False, True), None, 10**9)) as engine:
        output = "".join(done.output for done in engine.link(after_a_worker_has_started(engine, notes)))
    assert output.encode() == expected
    assert len(own) == 2


@pytest.fixture
def on_gpus(fast, tmp_path, monkeypatch):
    """Settings whose model is a stand-in, on a machine with two GPUs, and the folder in which it logs."""
    monkeypatch.setattr(machine, "gpus", lambda: ["0", "1"])
    log = logged_engine.install(tmp_path, monkeypatch)
    return replace(fast, fast=False, model="engine", ask="all"), log


def engines(log):
    return sorted((json.loads(path.read_text()) for path in log.iterdir()), key=str)


@pytest.mark.slow
def test_workers_share_one_engine_for_each_gpu(notes, on_gpus, tmp_path):
    settings, log = on_gpus
    shared = link_corpus(notes, tmp_path / "shared.jsonl", settings, workers=3)
    assert [engine["devices"] for engine in engines(log)] == ["0", "1"]
    assert all(engine["asked"] for engine in engines(log))

    alone = link_corpus(notes, tmp_path / "alone.jsonl", settings)
    assert (tmp_path / "shared.jsonl").read_bytes() == (tmp_path / "alone.jsonl").read_bytes()
    assert (shared.counts, shared.description["settings"]) == (alone.counts, alone.description["settings"])


@pytest.mark.slow
def test_workers_that_join_use_this_processs_engine(notes, on_gpus, monkeypatch, three_cores):
    settings, log = on_gpus
    monkeypatch.setattr(machine, "cores", lambda: 2)
    monkeypatch.setattr(growing_engine, "READER_THREADS", 1)
    with closing(Growing(Task(settings, False, False, True), None, 10**9)) as engine:
        linked = list(engine.link(after_a_worker_has_started(engine, notes)))
        assert len(engine._children) == 1
    assert all(done.packed.batch.usage["asked"] for done in linked)
    assert [engine["pid"] for engine in engines(log)] == [os.getpid()]


@pytest.mark.slow
def test_an_engine_that_cannot_start_gives_its_own_reason(notes, on_gpus, tmp_path, monkeypatch):
    monkeypatch.setattr(machine, "gpus", lambda: ["0"])
    with pytest.raises(ModelError, match="out of memory"):
        link_corpus(notes, tmp_path / "out.jsonl", replace(on_gpus[0], model="too large"), workers=2)
    assert not multiprocessing.active_children()
