import subprocess
import sys
import warnings
from dataclasses import fields

import pytest

from ontolink import __version__
from ontolink.cli import build_parser, main, runs
from ontolink.cli.options import settings_from
from ontolink.errors import InputError
from ontolink.linker.settings import Settings


def test_help_imports_nothing_heavy():
    code = "import sys; from ontolink.cli import build_parser; build_parser().format_help(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "duckdb", "torch", "faiss", "numba", "rich", "httpx"} & set(loaded)


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"ontolink {__version__}\n"


def test_every_setting_has_an_option():
    bare = build_parser().parse_args(["link"])
    assert {field.name for field in fields(Settings)} <= set(vars(bare))
    assert settings_from(bare) == Settings()
    assert settings_from(build_parser().parse_args(["link", "--fast"])) == Settings(fast=True)
    line = "link --index i --model m --nested --ask all --extract -k 3 --spelling none --threshold 0"
    assert settings_from(build_parser().parse_args(line.split())) == Settings(
        "i", "m", nested=True, ask="all", extract=True, k=3, spelling="none", threshold=0.0
    )


@pytest.mark.parametrize("option", ["--workers=0", "-k=-1", "--threshold=2", "--threshold=nan"])
def test_numbers_out_of_range_are_wrong_usage(option):
    with pytest.raises(SystemExit, match="2"):
        main(["link", option])


@pytest.mark.parametrize(
    ("error", "status", "line"),
    [
        (InputError("bad \x1b[2J file"), 1, "ontolink: error: bad \ufffd[2J file\n"),
        (PermissionError(13, "Permission denied", "x"), 1, "ontolink: error: [Errno 13] Permission denied: 'x'\n"),
        (KeyboardInterrupt(), 130, "ontolink: interrupted\n"),
    ],
)
def test_errors_and_warnings_are_plain_lines(error, status, line, monkeypatch, capsys):
    def run(args):
        warnings.warn("untidy", stacklevel=1)
        raise error

    monkeypatch.setattr(runs, "run", run)
    assert main(["runs"]) == status
    assert capsys.readouterr().err == f"ontolink: warning: untidy\n{line}"


def test_a_fault_shows_its_place_and_never_its_message(monkeypatch, capsys):
    note = "Mrs Example has fits"
    monkeypatch.setattr(runs, "run", lambda args: int(note))
    assert main(["runs"]) == 1
    report = capsys.readouterr().err
    assert "ValueError" in report and "test_main.py" in report and "Example" not in report
    monkeypatch.setenv("ONTOLINK_DEBUG", "1")
    with pytest.raises(ValueError, match="Example"):
        main(["runs"])


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("link --treshold 0.3", "--threshold"),
        ("link notes.txt --wokrers=2", "--workers"),
        ("link -fast", "--fast"),
        ("search fits --indx i", "--index"),
        ("lnik", "link"),
        ("link --spelling edits", "edit"),
        ("link --zzzz", None),
    ],
)
def test_a_misspelt_argument_gets_a_suggestion(line, meant, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(line.split())
    assert capsys.readouterr().err.partition("did you mean ")[2] == (f"{meant}?\n" if meant else "")
