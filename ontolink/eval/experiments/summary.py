"""The tables that set an experiment's runs side by side."""

import re
from collections.abc import Sequence
from typing import Any

from ontolink.eval.experiments.catalogue import SETTINGS, TASKS, Task
from ontolink.eval.hallucination import ID_KINDS
from ontolink.eval.tables import Table, between, p_value, share, words
from ontolink.store import Run


def by_task(runs: Sequence[Run]) -> dict[Task, list[Run]]:
    """The runs of each task. Settings stand in the catalogue's order, and the cells of a grid in their own."""
    places = {name: place for place, name in enumerate(SETTINGS)}
    ordered = sorted(runs, key=lambda run: places.get(run.setting or "", len(places)))
    return {task: found for task in TASKS if (found := [run for run in ordered if run.description["task"] == task])}


def model_name(run: Run) -> str | None:
    """The model without its owner, version, address and prompt."""
    if not run.model:
        return None
    weights, served, _ = run.model.partition(" at http")
    return re.split(r"@| \(", weights)[0].rstrip("/").rpartition("/")[2] + (" (served)" if served else "")


def headline(run: Run) -> float:
    """Accuracy on given spans, and note-level F1 otherwise."""
    return float(
        run.metrics["given_spans"]["accuracy"] if run.description["task"] == "spans" else run.metrics["note"]["f1"]
    )


def comparison(task: Task, runs: Sequence[Run]) -> Table:
    rows = [_names(run) | _accuracy(task, run.metrics) | _honesty(run.metrics) | _test(task, run) for run in runs]
    names = dict.fromkeys(name for row in sorted(rows, key=len, reverse=True) for name in row)
    header = [name for name in names if any(row.get(name) is not None for row in rows)]
    return Table(TASKS[task], header, [[row.get(name) for name in header] for row in rows])


def id_kinds(task: Task, runs: Sequence[Run]) -> Table:
    """The hallucination profile: how many IDs of each kind each run wrote."""
    rows = [
        [
            run.run_id,
            run.setting,
            model_name(run),
            *(run.metrics["hallucination"]["kinds"][kind]["n"] for kind in ID_KINDS),
        ]
        for run in runs
    ]
    return Table(f"{TASKS[task]}: IDs by kind", ["run", "setting", "model", *map(words, ID_KINDS)], rows)


def _names(run: Run) -> dict[str, Any]:
    return {"run": run.run_id, **run.description.get("factors", {"setting": run.setting}), "model": model_name(run)}


def _accuracy(task: Task, scores: dict[str, Any]) -> dict[str, Any]:
    overlap = {"IoU": share(scores["iou"]["macro"]), "weighted IoU": share(scores["weighted_iou"]["macro"])}
    if task == "spans":
        given = scores["given_spans"]
        return {"accuracy": share(given["accuracy"]), "95% interval": between(given["ci"])} | overlap
    note = scores["note"]
    return {
        "P": share(note["p"]),
        "R": share(note["r"]),
        "note F1": share(note["f1"]),
        "95% interval": between(note["ci"]["f1"]),
        "span F1": share(scores["mention"]["f1"]),
    } | overlap


def _honesty(scores: dict[str, Any]) -> dict[str, Any]:
    profile, answers = scores["hallucination"], scores["answers"]
    return {
        "IDs": profile["ids"],
        "invented": share(profile["micro"]) if profile["ids"] else None,
        "invented, macro": share(profile["macro"]) if profile["ids"] else None,
        "unparsable": answers and f"{answers['unparsable']} of {answers['n']}",
        "copied example": (answers and answers["copied_example"]) or None,
    }


def _test(task: Task, run: Run) -> dict[str, Any]:
    if not (against := run.metrics.get("against")):
        return {}
    reference = "the first" if run.kind == "ablation" else against["setting"]
    return {f"p against {reference}": p_value(against["accuracy" if task == "spans" else "note"]["p_value"])}
