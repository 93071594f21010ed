"""What an experiment found, in plain sentences."""

from collections.abc import Sequence

from ontolink.eval.experiments.catalogue import OURS, Task, setting_named
from ontolink.eval.experiments.summary import by_task, headline, model_name
from ontolink.eval.ids import INVENTED
from ontolink.store import Run

FEW_NOTES = 50


def findings(runs: Sequence[Run]) -> list[str]:
    """A short paragraph on invented IDs, one on each task, and a caution if the notes are few."""
    models = list(dict.fromkeys(filter(None, (model_name(run) for run in runs if _prompted(run)))))
    if runs[0].kind == "ablation":
        said = [_best_cell(task, found) for task, found in by_task(runs).items()]
    else:
        said = [
            _invented([run for run in runs if model_name(run) == model and _is_free(run)], model) for model in models
        ]
        said.append(_constrained([run for run in runs if not _is_free(run)]))
        said += [_ranking(task, found, len(models) > 1) for task, found in reversed(by_task(runs).items())]
    if (notes := runs[0].metrics["notes"]) < FEW_NOTES:
        said.append(f"With only {_counted(notes, 'note')}, these figures are rough. The tables give intervals.")
    return [paragraph for paragraph in said if paragraph]


def _is_free(run: Run) -> bool:
    return setting_named(run.setting).free


def _prompted(run: Run) -> bool:
    return run.metrics["answers"] is not None or run.setting == "pick"


def _ids(runs: Sequence[Run]) -> tuple[int, int]:
    """How many IDs the runs gave, and how many of those were invented."""
    profiles = [run.metrics["hallucination"] for run in runs]
    return sum(p["ids"] for p in profiles), sum(p["kinds"][kind]["n"] for p in profiles for kind in INVENTED)


def _invented(runs: Sequence[Run], model: str) -> str:
    sentences: list[str] = []
    for how, group in (
        ("Writing from memory", [run for run in runs if run.setting != "rag"]),
        ("Shown search results", [run for run in runs if run.setting == "rag"]),
    ):
        written, invented = _ids(group)
        if written:
            share = f"{invented:,} of them ({invented / written:.0%})" if invented else "none"
            sentences.append(
                f"{how}, {'it' if sentences else model} gave {_counted(written, 'ID')} and invented {share}."
            )
        elif group:
            sentences.append(f"{how}, {model} gave no ID.")
    answers = [run.metrics["answers"] for run in runs if run.metrics["answers"]]
    if unread := sum(counts["unparsable"] for counts in answers):
        total = sum(counts["n"] for counts in answers)
        sentences.append(f"Nothing could be read from {unread:,} of its {_counted(total, 'free answer')}.")
    return " ".join(sentences)


def _constrained(runs: Sequence[Run]) -> str:
    written, invented = _ids(runs)
    if not written:
        return ""
    return f"The settings that allow only real IDs gave {_counted(written, 'ID')} and invented {invented or 'none'}."


def _ranking(task: Task, runs: Sequence[Run], name_models: bool) -> str:
    def named(run: Run) -> str:
        model = f", {model_name(run)}" if name_models and run.model else ""
        return f"{setting_named(run.setting).title} ({run.setting}{model})"

    def score(run: Run) -> str:
        return f"{headline(run):.0%}" if task == "spans" else f"{headline(run):.2f}"

    ranked = sorted(runs, key=lambda run: -headline(run))
    ours = [run for setting in OURS for run in ranked if run.setting == setting]
    others = [run for run in ranked if run.setting not in OURS]
    first = (ours or others).pop(0)
    if task == "spans":
        given = _counted(first.metrics["given_spans"]["n"], "finding")
        sentences = [f"Given the words of {given}, {named(first)} named the right concept for {score(first)}."]
    else:
        sentences = [f"Reading whole notes, {named(first)} had an F1 of {score(first)}, where 1 is perfect."]
    sentences += [f"For {named(run)} it was {score(run)}." for run in ours]
    if others:
        sentences.append(f"The best of the other methods was {named(others[0])}, with {score(others[0])}.")
    return " ".join(sentences)


def _best_cell(task: Task, runs: Sequence[Run]) -> str:
    best, worst = max(runs, key=headline), min(runs, key=headline)
    measure = "Accuracy on the given spans" if task == "spans" else "F1 on whole notes"
    if headline(best) == headline(worst):
        return f"{measure} was {headline(best):.2f} in every run."
    return (
        f"{measure} was highest, at {headline(best):.2f}, with {best.setting}. "
        f"It was lowest, at {headline(worst):.2f}, with {worst.setting}."
    )


def _counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
