"""Installs that differ from a developer's: without an extra, read-only, or never run before."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import ontolink

WITHOUT_FAISS = "import sys; sys.modules['faiss'] = None\n"
KERNEL = """
import numpy as np
from ontolink.arrays import _take, ragged, take
take(ragged([[1]]), np.array([0]))
print(_take.stats.cache_path, sum(_take.stats.cache_hits.values()), sep="\\n")
"""


def python(code, *args, **options):
    return subprocess.run([sys.executable, "-c", code, *args], capture_output=True, text=True, **options)


@pytest.mark.parametrize("line", ["link --text fits", "search fits"])
def test_without_an_extra_one_line_names_it(line):
    run = python(WITHOUT_FAISS + "from ontolink.cli import main; sys.exit(main())", *line.split())
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "ontolink[cpu]" in run.stderr


def test_without_an_extra_the_import_names_it():
    assert "ontolink[cpu]" in python(WITHOUT_FAISS + "from ontolink import Linker").stderr.splitlines()[-1]


@pytest.fixture
def read_only(tmp_path):
    """Runs code in a copy of the package. Permissions do not bind root, so files stand where folders are wanted."""
    package = tmp_path / "ontolink"
    shutil.copytree(Path(ontolink.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__", "data"))
    for blocked in (package / "__pycache__", tmp_path / "home"):
        blocked.touch()
    home = dict.fromkeys(("HOME", "XDG_CACHE_HOME"), str(tmp_path / "home")) | {"NUMBA_CACHE_DIR": ""}
    return lambda code, cache: python(code, cwd=tmp_path, env=os.environ | home | {"ONTOLINK_CACHE": str(cache)})


@pytest.mark.slow
def test_a_read_only_install_keeps_its_kernels_in_the_cache(read_only, tmp_path):
    first, second = (read_only(KERNEL, tmp_path / "cache").stdout.splitlines() for _ in range(2))
    assert Path(first[0]).is_relative_to(tmp_path / "cache")
    assert (first[1], second[1]) == ("0", "1")


@pytest.mark.slow
def test_it_runs_with_no_cache_at_all_and_leaves_nothing(read_only, tmp_path):
    folder, _ = read_only(KERNEL, tmp_path / "home" / "cache").stdout.splitlines()
    assert not Path(folder).exists()


def test_a_cache_that_cannot_be_made_is_named(run, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("ONTOLINK_CACHE", str(tmp_path / "file" / "cache"))
    status, _, messages = run("link", "--text", "fits")
    assert (status, messages.count("\n")) == (1, 1)
    assert "Set ONTOLINK_CACHE" in messages


@pytest.mark.slow
def test_compiling_is_announced_and_loading_is_not(tmp_path):
    code = "from ontolink import compiling; compiling._QUIET_SECONDS = 0; compiling.report_compiling()" + KERNEL
    first, second = (python(code, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}).stderr for _ in range(2))
    assert "compiling for this machine" in first
    assert second == ""


THREE_RUNTIMES = """
import sys
from ontolink.environment import prepare_environment
real, sys.platform = sys.platform, "darwin"
prepare_environment()
sys.platform = real

import faiss, lightgbm, numpy as np, psutil, torch
rows = np.random.default_rng(0).random((2000, 16), np.float32)
before = psutil.Process().num_threads()
index = faiss.IndexFlatIP(16)
index.add(rows)
lightgbm.train({"verbose": -1, "num_threads": 4}, lightgbm.Dataset(rows, rows[:, 0]), 2)
total = torch.ones(10**6).exp().sum()
print(psutil.Process().num_threads() - before, index.search(rows[:9], 1)[1].min() >= 0, round(float(total) / 10**6, 2))
"""


@pytest.mark.slow
def test_with_the_settings_for_macos_no_openmp_runtime_starts_a_thread():
    run = python(THREE_RUNTIMES, env=os.environ | {"OMP_NUM_THREADS": "4"})
    assert run.stdout.split() == ["0", "True", "2.72"], run.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_as_on_windows_an_open_index_holds_no_file(toy_index, toy_linker, tmp_path, monkeypatch):
    """So training can remove its folds, and replace the index that it started from."""
    monkeypatch.setattr("ontolink.files.MAPS_FILES", False)
    linker, text = ontolink.Linker(shutil.copytree(toy_index, tmp_path / "índex"), model="none"), "Siezures, no fever."
    assert linker.link(text) == toy_linker.link(text) != []
    assert str(tmp_path) not in Path("/proc/self/maps").read_text()
