"""Runs on a real Ray cluster, which is kept on loopback."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from ontolink.errors import InputError, OntologyError
from ontolink.linker.corpus.run import link_corpus
from ontolink.linker.settings import Settings
from ontolink.store import Store
from tests.fake_server import FakeServer, random_option

os.environ.update(  # Ray reads these when it is imported.
    RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
    RAY_USAGE_STATS_ENABLED="0",
    RAY_AUTH_MODE="token",
    RAY_AUTH_TOKEN=secrets.token_hex(),
)
ray = pytest.importorskip("ray")
psutil = pytest.importorskip("psutil")

HEAD = """
import sys, ray
cluster = ray.init("local", num_cpus=2, object_store_memory=200e6, include_dashboard=False, _temp_dir=sys.argv[1])
print(cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def cluster():
    """The cluster's address, and the process that all of its processes descend from."""
    with tempfile.TemporaryDirectory() as home:  # Short, because Ray's socket paths must be.
        # Without this file the head asks cloud metadata services where it is, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        command, env = [sys.executable, "-c", HEAD, home], {**os.environ, "HOME": home}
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
