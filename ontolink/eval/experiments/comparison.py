"""The same notes and model under each setting."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from typing import Any

from ontolink.eval.baselines import Outcome
from ontolink.eval.experiments.bench import Bench
from ontolink.eval.experiments.catalogue import OURS, SETTINGS, TASKS, Task
from ontolink.eval.experiments.methods import Methods
from ontolink.eval.phenoid.options import PhenoIdOptions
from ontolink.records import Note
from ontolink.store import Run

FEW_FOR_A_BATCH = 16


def run_settings(bench: Bench, methods: Methods, settings: Sequence[str], tasks: Sequence[Task]) -> Iterator[Run]:
    """Each run as soon as it is stored. ontolink's own come first, so that the rest are tested against one of them."""
    ordered = [*(name for name in OURS if name in settings), *(name for name in settings if name not in OURS)]
    steps = [(setting, task) for setting in ordered for task in tasks if task in SETTINGS[setting].tasks]
    for number, (setting, task) in enumerate(steps, 1):
        bench.say(f"{number} of {len(steps)}: {SETTINGS[setting].title} ({setting}), on {TASKS[task].lower()}")
        if setting == "end-to-end" and "mention" in settings and len(bench.gold) <= FEW_FOR_A_BATCH:
            methods.baselines.ask_ahead(bench.gold)
        yield bench.run(
            setting,
            task,
            partial(methods.run, setting),
            partial(methods.describe, setting),
            trained_ids=bench.index.trained_ids if setting in OURS else (),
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
