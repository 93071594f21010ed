import os

import pytest

from ontolink.linker.corpus import machine

VERSION_1 = "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n"


@pytest.fixture
def limited(tmp_path, monkeypatch):
    """A machine of 64 cores, with the given files of control groups."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")

    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)

    return write


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({}, 64),
        ({"membership": "0::/\n", "cpu.max": "max 100000\n"}, 64),
        ({"membership": "0::/\n", "cpu.max": "150000 100000\n"}, 2),
        ({"membership": "0::/job/step\n", "job/cpu.max": "400000 100000", "job/step/cpu.max": "max 100000"}, 4),
        ({"membership": VERSION_1, "cpu,cpuacct/cpu.cfs_quota_us": "-1", "cpu,cpuacct/cpu.cfs_period_us": "1000"}, 64),
        ({"membership": VERSION_1, "cpu,cpuacct/cpu.cfs_quota_us": "500", "cpu,cpuacct/cpu.cfs_period_us": "1000"}, 1),
    ],
)
def test_a_quota_limits_the_cores(limited, files, cores):
    limited(files)
    assert machine.cores() == cores


@pytest.mark.parametrize(
    "files",
    [
        {"membership": "0::/\n", "memory.max": "5000", "memory.stat": "anon 1000\nfile 3500\n"},
        {"membership": VERSION_1, "memory/memory.limit_in_bytes": "5000", "memory/memory.stat": "total_rss 1000\n"},
    ],
)
def test_a_containers_limit_counts_and_its_cached_files_do_not(limited, files):
    limited(files)
    assert machine.free_memory() == 4000


def test_without_a_limit_the_machines_memory_counts(limited):
    limited({"membership": "0::/\n", "memory.max": "max\n"})
    assert machine.free_memory() > 4000
