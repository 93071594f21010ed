"""The data of the report's plots. The template draws them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ontolink.eval.experiments.catalogue import Task
from ontolink.eval.experiments.summary import headline
from ontolink.eval.hallucination import ID_KINDS
from ontolink.eval.metrics.breakdown import ERROR_KINDS
from ontolink.eval.tables import words
from ontolink.store import Run

Named = Mapping[str, Run]

_COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#5d3a9b", "#8c6d31", "#222222", "#999999", "#b5bd00", "#f2a7a0"),
)
_ID_COLOURS = ("#67001f", "#b2182b", "#d6604d", "#f4a582", "#9970ab", "#e66101", "#e6c229", "#b8c4ce", "#1b7837")


class Series(NamedTuple):
    name: str
    colour: str
    points: Sequence[tuple[float, float]]


class Plot(NamedTuple):
    """Lines of points. The y axis runs from 0 to 1, and the x axis from its first tick to its last."""

    title: str
    x_label: str
    y_label: str
    ticks: Sequence[float]
    series: Sequence[Series]
    diagonal: bool = False


class Bars(NamedTuple):
    """A stacked bar for each run. `kinds` maps each part's name to its colour."""

    title: str
    kinds: Mapping[str, str]
    rows: Mapping[str, Sequence[int]]


def plots(task: Task, runs: Named, names: Sequence[str]) -> list[Plot]:
    """The plots that these runs have data for. A run's place among `names` gives its colour."""

    def plot(title: str, x: str, y: str, points: Mapping[str, Sequence[tuple[float, float]]], shares: bool) -> Plot:
        series = [Series(n, _COLOURS[names.index(n) % len(_COLOURS)], found) for n, found in points.items() if found]
        xs = [int(x) for line in series for x, _ in line.points] or [0]
        ticks = [0, 0.25, 0.5, 0.75, 1] if shares else range(min(xs), max(max(xs), min(xs) + 1) + 1)
        return Plot(title, x, y, ticks, series)

    scores = {name: run.metrics for name, run in runs.items()}
    honesty = {
        name: [(run.metrics["hallucination"]["micro"], headline(run))]
        for name, run in runs.items()
        if run.metrics["hallucination"]["ids"] and any(found["hallucination"]["micro"] for found in scores.values())
    }
    recalls = {
        name: [(int(k), recall) for k, recall in found["given_spans"]["recall_at"].items()]
        for name, found in scores.items()
        if task == "spans" and len(found["given_spans"]["recall_at"]) > 1
    }
    reliability = {
        name: [(row["score"], row["accuracy"]) for row in found["calibration"]["bins"]]
        for name, found in scores.items()
        if found["calibration"]
    }
    depths = {
        name: [(int(depth), row["rate"]) for depth, row in found["hallucination"]["by_depth"]["bins"].items()]
        for name, found in scores.items()
        if found["hallucination"]["micro"]
    }
    measure = "accuracy" if task == "spans" else "note F1"
    made = [
        plot("Accuracy against hallucination rate", "share of IDs that are invented", measure, honesty, True),
        plot("Recall@k", "k", "right concept in the top k", recalls, False),
        plot("Calibration", "score", "share that is right", reliability, True)._replace(diagonal=True),
        plot("Hallucination by depth", "depth of the gold concept", "share invented", depths, False),
    ]
    return [each for each in made if each.series]


def bars(runs: Named) -> list[Bars]:
    errors = {name: [run.metrics["errors"]["kinds"].get(kind, 0) for kind in ERROR_KINDS] for name, run in runs.items()}
    ids = {name: [run.metrics["hallucination"]["kinds"][kind]["n"] for kind in ID_KINDS] for name, run in runs.items()}
    return [
        Bars("Kinds of error", dict(zip(map(words, ERROR_KINDS), _COLOURS, strict=True)), errors),
        Bars("Kinds of ID", dict(zip(map(words, ID_KINDS), _ID_COLOURS, strict=True)), ids),
    ]
