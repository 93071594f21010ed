"""The same notes and model under each setting."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from ontolink.eval.baselines import Outcome
from ontolink.eval.experiments.bench import Bench
from ontolink.eval.experiments.catalogue import SETTINGS, Task
from ontolink.eval.experiments.methods import Methods
from ontolink.eval.phenoid.options import PhenoIdOptions
from ontolink.records import Note
from ontolink.store import Run

_OURS = ("shipped", "retrieval", "pick")
"""These run first, so that the others are tested against the first of them."""


def run_settings(bench: Bench, methods: Methods, settings: Sequence[str], tasks: Sequence[Task]) -> Iterator[Run]:
    """Each run as soon as it is stored."""
    for setting in [*(name for name in _OURS if name in settings), *(name for name in settings if name not in _OURS)]:
        prompted = setting not in _OURS
        for task in tasks:
            if task in SETTINGS[setting].tasks:
                yield bench.run(
                    setting,
                    task,
                    partial(methods.run, setting),
                    partial(methods.describe, setting),
                    trained_ids=() if prompted else bench.index.trained_ids,
                )


def run_phenoid(
    bench: Bench, training: Sequence[Note], options: PhenoIdOptions, tasks: Sequence[Task]
) -> Iterator[Run]:
    from ontolink.eval.phenoid.pipeline import PhenoId

    trained = PhenoId(training, bench.index, bench.rules, options)

    def link(notes: Sequence[Note], given_spans: bool) -> Outcome:
        return Outcome(trained.link(notes, given_spans))

    def describe() -> dict[str, Any]:
        release = {name: bench.index.manifest[name] for name in ("ontology", "release")}
        return {**release, "settings": asdict(options), "training_notes": len(training)}

    for task in tasks:
        yield bench.run(f"phenoid-{options.schema}", task, link, describe, trained_ids=trained.trained_ids)
