"""Runs on a real Ray cluster, which is kept on loopback."""

import json
import os
import secrets
import socket
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ontolink.errors import InputError, OntologyError
from ontolink.formats import read_notes
from ontolink.linker.corpus import sharded
from ontolink.linker.corpus.run import link_corpus
from ontolink.linker.settings import Settings
from ontolink.store import Store
from tests.corpus import logged_engine
from tests.fake_server import FakeServer, random_option

os.environ.update(  # Ray reads these when it is imported.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_USAGE_STATS_REPORT_URL="none",
    RAY_worker_niceness="0",  # Otherwise a busy machine starves them.
    RAY_AUTH_MODE="token",
    RAY_AUTH_TOKEN=secrets.token_hex(),
)
ray = pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")

pytestmark = pytest.mark.slow

HEAD = """
import sys, ray
resources = {"num_cpus": 2, "num_gpus": 1, "object_store_memory": 200e6}
cluster = ray.init("local", **resources, include_dashboard=False, _temp_dir=sys.argv[1])
print(cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def engine_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("engine")


@pytest.fixture(scope="module")
def cluster(engine_folder):
    """The cluster's address, and the process that all of its processes descend from. It claims to have a GPU."""
    with tempfile.TemporaryDirectory() as home:  # Short, because Ray's socket paths must be.
        # Without this file the head asks cloud metadata services where it is, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        command = [sys.executable, "-c", HEAD, home]
        env = {**os.environ, **logged_engine.environment(engine_folder), "HOME": home}
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address, psutil.Process(head.pid)


def test_a_killed_worker_changes_nothing_and_all_stays_on_loopback(cluster, notes, toy_index, tmp_path):
    address, head = cluster
    store, killed, addresses = Store(tmp_path / "runs.duckdb"), [], set()

    def kill_its_workers(mention, sentence, options):
        """Kill the workers that are waiting for an answer, once, in the third batch."""
        if "visit 25" in sentence and not killed:
            ports = {int(server.url.split(":")[2].split("/")[0]) for server in (first, second)}
            for process in head.children(recursive=True):
                connections = process.net_connections("inet")
                addresses.update(end.ip for c in connections for end in (c.laddr, c.raddr) if end)
                if any(c.raddr and c.raddr.port in ports for c in connections):
                    killed.append(process)
            for process in killed:
                process.kill()
        return random_option(mention, sentence, options)

    with FakeServer(random_option) as first, FakeServer(random_option) as second:
        local = link_corpus(notes, tmp_path / "local.jsonl", Settings(str(toy_index), first.url, ask="all"))
        first.answer = second.answer = kill_its_workers
        first.questions.clear()
        both = Settings(str(toy_index), f"{first.url},{second.url}", ask="all")
        summary = link_corpus(notes, tmp_path / "ray.jsonl", both, store=store, ray=address)

    assert killed and first.questions and second.questions
    assert (tmp_path / "ray.jsonl").read_bytes() == (tmp_path / "local.jsonl").read_bytes()
    assert +summary.counts == +local.counts
    assert (store.run(summary.run_id).status, store.run(summary.run_id).notes) == ("complete", 55)
    with store.transaction() as connection:
        assert connection.execute("SELECT count(*) > 55 FROM model_answers").fetchall() == [(True,)]
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}


def test_waves_keep_their_order(cluster, notes, fast, expected, tmp_path, monkeypatch):
    monkeypatch.setattr("ontolink.linker.corpus.ray_engine._WAVE_BATCHES_PER_WORKER", 2)
    link_corpus(notes, tmp_path / "out.jsonl", fast, ray=cluster[0])
    assert (tmp_path / "out.jsonl").read_bytes() == expected


def test_a_workers_error_arrives_as_it_is(cluster, notes, tmp_path):
    with pytest.raises(OntologyError, match="missing"):
        link_corpus(notes, tmp_path / "out.jsonl", Settings(str(tmp_path / "missing"), fast=True), ray=cluster[0])


def test_an_address_without_a_cluster_is_refused_at_once(notes, fast):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="No Ray cluster answers"):
            link_corpus(notes, None, fast, ray=f"127.0.0.1:{closed.getsockname()[1]}")
    with pytest.raises(InputError, match="HOST:PORT"):
        link_corpus(notes, None, fast, ray="local")


def test_all_workers_share_the_one_gpus_engine(cluster, engine_folder, notes, fast, tmp_path):
    settings = replace(fast, fast=False, model="engine", ask="all")
    summary = link_corpus(notes, tmp_path / "out.jsonl", settings, ray=cluster[0])
    [engine] = [json.loads(path.read_text()) for path in (engine_folder / "engines").iterdir()]
    assert engine["devices"] == "0"
    assert summary.counts["asked"] and engine["asked"]


@pytest.fixture(scope="class")
def connected(cluster):
    """One connection for a class of tests, so that its workers start once."""
    with ray.init(cluster[0], log_to_driver=False):
        yield


@pytest.mark.usefixtures("connected")
class TestShards:
    @pytest.fixture
    def link(self, cluster, fast, tmp_path, monkeypatch):
        """Links a file on the cluster, in shards of about ten notes."""
        monkeypatch.setattr(sharded, "SHARD_BATCHES", (0.01, 0.01))
        store = Store(tmp_path / "runs.duckdb")

        def run(source, out="out.jsonl", **options):
            options = {"store": store, "ray": cluster[0], **options}
            return link_corpus(read_notes(source), tmp_path / out, fast, **options)

        run.store = store
        return run

    @pytest.fixture
    def source(self, notes, tmp_path):
        path = tmp_path / "notes.jsonl"
        path.write_text("".join(json.dumps({"id": note.id, "text": note.text}) + "\n" for note in notes))
        return path

    def interrupted(self, link, source, **options):
        """Breaks off in the fourth shard or batch."""
        seen = []

        def progress(notes):
            seen.append(notes)
            if len(seen) == 4:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            link(source, on_progress=progress, **options)
        assert not source.with_name("out.jsonl").exists()

    def test_output_and_store_equal_a_local_runs(self, link, source, expected, tmp_path):
        with source.open("a") as file:
            file.write("not JSON\n")
        bad = []
        local, shards = link(source, "local.jsonl", ray=None), link(source, on_bad_note=bad.append)
        assert (tmp_path / "out.jsonl").read_bytes() == expected
        assert (+shards.counts, shards.notices, [note.line for note in bad]) == (+local.counts, [], [56])
        assert list(link.store.stored_notes(shards.run_id)) == list(link.store.stored_notes(local.run_id))
        assert len(link.store.batches(shards.run_id)) > 3
        assert not list(tmp_path.glob(".*"))

    def test_parquet_in_and_out(self, link, notes, tmp_path):
        source = tmp_path / "notes.parquet"
        pq.write_table(pa.table({"text": [note.text for note in notes]}), source, row_group_size=23)
        link(source, "local.parquet", ray=None)
        assert not link(source, "out.parquet").notices
        assert pq.read_table(tmp_path / "out.parquet").equals(pq.read_table(tmp_path / "local.parquet"), True)

    @pytest.mark.parametrize(
        ("first", "then"),
        [({}, {"workers": 1}), ({}, {"ray": None}), ({"ray": None}, {}), ({"store": None}, {"store": None})],
        ids=["fewer workers", "finished locally", "begun locally", "no store"],
    )
    def test_a_broken_run_resumes(self, link, source, notes, expected, tmp_path, first, then):
        self.interrupted(link, source, **first)
        summary = link(source, **then)
        assert summary.counts["resumed_notes"] >= 27
        assert (tmp_path / "out.jsonl").read_bytes() == expected
        if summary.run_id:
            assert [note.id for note in link.store.notes(summary.run_id)] == [note.id for note in notes]
        assert not list(tmp_path.glob(".*.parts"))

    @pytest.mark.parametrize("change", [lambda text: text.replace("visit 3.", "visit X."), lambda text: text[:0]])
    def test_changed_notes_are_linked_again(self, link, source, tmp_path, change):
        self.interrupted(link, source)
        source.write_text(change(source.read_text()))
        shards, local = link(source), link(source, "local.jsonl", ray=None)
        assert (tmp_path / "out.jsonl").read_bytes() == (tmp_path / "local.jsonl").read_bytes()
        assert list(link.store.stored_notes(shards.run_id)) == list(link.store.stored_notes(local.run_id))

    def test_a_node_without_the_files_is_sent_the_notes(self, link, source, expected, tmp_path, monkeypatch):
        monkeypatch.setattr("ontolink.linker.corpus.ray_engine.Cluster.on_each_node", lambda self, call: [True, False])
        assert "not every node" in link(source).notices[0]
        assert (tmp_path / "out.jsonl").read_bytes() == expected
