"""Gathering a store's runs into the page."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from ontolink import __version__
from ontolink.errors import InputError
from ontolink.eval.experiments import summary
from ontolink.eval.experiments.catalogue import TASKS, setting_named
from ontolink.eval.experiments.findings import findings
from ontolink.eval.knowledge.analysis import knowledge_findings, knowledge_tables
from ontolink.eval.report import notes, plots
from ontolink.eval.report.profiles import profile_tables
from ontolink.formats import HIGHLIGHT_CSS
from ontolink.records import Note
from ontolink.store import Run, Store


class Page(NamedTuple):
    html: str
    has_text: bool
    notices: list[str]


def render(store: Store, name: str | None = None, gold: Sequence[Note] | None = None, shown_notes: int = 20) -> Page:
    """Every experiment, ablation and study in the store, or those of one name. With no notes shown, none is quoted."""
    runs = [run for run in store.runs(experiment=name) if run.status == "complete"]
    groups = defaultdict(list)
    for run in _latest([run for run in runs if run.kind in ("experiment", "ablation")]):
        groups[run.description["gold_run"], run.kind].append(run)
    studies = _latest([run for run in runs if run.kind == "knowledge"])
    if not groups and not studies:
        named = f" named {name!r}" if name else ""
        raise InputError(f"The store {store.path} has no experiment{named}. Run `ontolink experiment` first.")
    sections, notices, has_text = [], [], False
    for (gold_id, kind), group in groups.items():
        gold_run = store.run(gold_id)
        quoted = shown_notes and kind == "experiment"
        texts = notes.note_texts(store, gold_run, gold) if quoted else {}
        has_text |= bool(texts)
        if quoted and len(texts) < gold_run.notes:
            notices.append(
                f"{gold_run.notes - len(texts):,} notes of {gold_run.experiment} cannot be shown: the gold file has "
                "moved or changed. Name the one that was used with `ontolink report --gold`."
            )
        sections.append(_section(store, gold_run, group, texts, shown_notes))
    loader = PackageLoader("ontolink.eval.report", "templates")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    html = pages.get_template("page.html").render(
        version=__version__,
        highlight_css=HIGHLIGHT_CSS,
        sections=sections,
        studies=[
            (run, summary.model_name(run), knowledge_findings(run.metrics), knowledge_tables(run.metrics))
            for run in studies
        ],
        has_text=has_text,
        notices=notices,
    )
    return Page(html, has_text, notices)


def _latest(runs: Sequence[Run]) -> list[Run]:
    """A repeated run replaces the earlier one."""
    return list({(run.kind, run.setting, repr(run.description)): run for run in runs}.values())


def _section(store: Store, gold_run: Run, runs: Sequence[Run], texts: dict[str, str], limit: int) -> dict[str, Any]:
    by_task = {task: _named(found) for task, found in reversed(summary.by_task(runs).items())}
    names = list(dict.fromkeys(name for named in by_task.values() for name in named))
    ablation = runs[0].kind == "ablation"
    tasks = [
        {
            "name": task,
            "title": TASKS[task],
            "table": summary.comparison(task, list(named.values())),
            "plots": [] if ablation else plots.plots(task, named, names),
            "bars": plots.bars(named)[: 1 if ablation else None],
            "profiles": {} if ablation else {name: profile_tables(run, texts) for name, run in named.items()},
            "notes": notes.readings(store, gold_run, named, texts, limit),
        }
        for task, named in by_task.items()
    ]
    ordered = (run.setting for named in by_task.values() for run in named.values())
    settings = {} if ablation else {name: setting_named(name) for name in ordered}
    return {"gold": gold_run, "kind": runs[0].kind, "findings": findings(runs), "settings": settings, "tasks": tasks}


def _named(runs: Sequence[Run]) -> dict[str, Run]:
    """The runs under the shortest names that tell them apart."""
    several = len({run.model for run in runs} - {None}) > 1 and runs[0].kind == "experiment"
    names = [f"{run.setting}, {summary.model_name(run)}" if several and run.model else str(run.setting) for run in runs]
    return {
        name if names.count(name) == 1 else f"{name} (run {run.run_id})": run
        for name, run in zip(names, runs, strict=True)
    }
