"""Lists what a program can rely on. It runs under the release, to write interface.json, and under today's code."""

import argparse
import contextlib
import io
import json
from pathlib import Path

from ontolink.cli import build_parser, main
from ontolink.store import Store

LABELS = [{"concept_id": "TOY:0000006", "spans": [[12, 18]]}, {"concept_id": "TOY:0000007", "spans": [[23, 29]]}]
GOLD = {"id": "g", "text": "Zebedee has ataxia and tremor.", "mentions": LABELS}
ANSWER = "Zebedee's is TOY:0004242 ✓"


def ontolink(*arguments):
    """What a command prints."""
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main(list(map(str, arguments))) == 0
    return output.getvalue()


def options():
    """Each command's options, and `option=value` for those that have a list of values."""
    # argparse has no public way to list them.
    (commands,) = (action for action in build_parser()._actions if isinstance(action, argparse._SubParsersAction))
    return {
        name: [
            option + value
            for action in parser._actions
            for option in action.option_strings
            for value in ["", *(f"={choice}" for choice in action.choices or () if isinstance(choice, str))]
        ]
        for name, parser in commands.choices.items()
    }


def fields(index, server_url):
    """The fields of each kind of result. The commands write into the current folder."""
    Path("gold.jsonl").write_text(json.dumps(GOLD))
    gold, plain, served = ("gold.jsonl", "--index", index), ("--model", "none"), ("--model", server_url, "--json")
    ontolink("link", *gold, *plain, "--keep-text", "--out", "found.jsonl")
    scores = ontolink("eval", *gold, "--predictions", "found.jsonl", "--against", "gold.jsonl", "--json")
    experiment = ontolink("experiment", *gold, *served, "--setting", "oracle", "--setting", "retrieval")
    study = ontolink("knowledge", *gold, *served, "--samples", 2)
    run = json.loads(ontolink("runs", "--json"))[0]
    with Store("ontolink.duckdb").transaction() as connection:
        columns = connection.execute("SELECT table_name || '.' || column_name FROM information_schema.columns")
        store = sorted(name for (name,) in columns.fetchall() if not name.startswith("incoming."))
    return {
        "link": _paths(json.loads(Path("found.jsonl").read_text())),
        "csv": ontolink("link", *gold, *plain, "--keep-text", "--format", "csv").splitlines()[0].split(","),
        "eval": _paths(json.loads(scores)),
        "experiment": _paths(json.loads(experiment)),
        "knowledge": _paths(json.loads(study)),
        "runs": _paths(run | {"description": None, "metrics": None}),
        "store": store,
        "manifest": sorted(json.loads(Path(index, "manifest.json").read_text())),
    }


def _paths(value, above=""):
    """The keys of nested JSON, joined by dots. Keys that are numbers depend on the data, and are left out."""
    if isinstance(value, list):
        return sorted({path for item in value for path in _paths(item, above)})
    if not isinstance(value, dict):
        return []
    named = {above + key: inner for key, inner in value.items() if not key.lstrip("-").isdigit()}
    return sorted(path for name, inner in named.items() for path in [name, *_paths(inner, name + ".")])
