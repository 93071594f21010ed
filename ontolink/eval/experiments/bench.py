"""One experiment: gold notes, and the scoring and storing of each run on them."""

import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from ontolink.eval.baselines import Outcome
from ontolink.eval.experiments.catalogue import Task
from ontolink.eval.experiments.records import checked_notes, free_answers
from ontolink.eval.hallucination import profile
from ontolink.eval.ids import IdReader
from ontolink.eval.knowledge.counts import bundled_annotations
from ontolink.eval.metrics import Rules, compare, evaluate
from ontolink.eval.passages import unlabelled
from ontolink.eval.similarity import label_cosines
from ontolink.indexer.index import Index
from ontolink.llm.backend import digest
from ontolink.records import Note
from ontolink.store import Run, Store

Method = Callable[[Sequence[Note], bool], Outcome]
"""Links some notes: their given spans, if its second argument is true."""


@dataclass
class Bench:
    """Runs are scored with `rules`, which should be strict. `source` says where the report can read the gold again.

    `say` tells the user of progress.
    """

    name: str
    gold: Sequence[Note]
    index: Index
    rules: Rules
    store: Store
    keep_text: bool = False
    source: Mapping[str, Any] = field(default_factory=dict)
    say: Callable[[str], None] = lambda message: None
    _references: dict[Task, tuple[str, list[Note]]] = field(default_factory=dict)

    def wanted(self, task: Task, gold: Sequence[Note] | None = None) -> list[Note]:
        """The gold of a task. Of the given spans, only those that count are asked about."""
        notes = list(self.gold if gold is None else gold)
        if task == "notes":
            return notes
        counted = (self.rules.counted(self.rules.resolved(note.mentions)) for note in notes)
        return [replace(n, mentions=tuple(m for m in kept if m.spans)) for n, kept in zip(notes, counted, strict=True)]

    def run(
        self,
        setting: str,
        task: Task,
        method: Method,
        describe: Callable[[], Mapping[str, Any]],
        *,
        kind: str = "experiment",
        gold: Sequence[Note] | None = None,
        trained_ids: Collection[str] = (),
    ) -> Run:
        """Link, score and store. The first run of a task is the one that later ones are tested against.

        `gold` replaces the experiment's notes with altered ones.
        """
        wanted, given = self.wanted(task, gold), task == "spans"
        start = time.perf_counter()
        outcome = method(unlabelled(wanted, given), given)
        seconds = time.perf_counter() - start
        predicted = _with_gold_status(wanted, outcome.notes) if given else outcome.notes
        similarity = partial(label_cosines, self.index)
        scores = evaluate(
            wanted, predicted, self.rules, given_spans=given, similarity=similarity, trained_ids=trained_ids
        )
        scores["hallucination"] = profile(wanted, predicted, self.rules, self._reader, self._frequencies)
        scores["answers"] = _answer_counts(outcome)
        if gold is None and task not in self._references:
            self._references[task] = setting, predicted
        elif gold is None:
            reference, its_notes = self._references[task]
            differences = compare(wanted, predicted, its_notes, self.rules, given_spans=given)
            scores["against"] = {"setting": reference, **differences}
        run_id = self.store.save_run(
            kind,
            {**describe(), "task": task, "gold_run": self.gold_run},
            checked_notes(outcome.notes, self.index, self._reader),
            keep_text=self.keep_text,
            experiment=self.name,
            setting=setting,
            seconds=seconds,
            metrics=scores,
            free_answers=free_answers(outcome, self._reader, self.keep_text),
        )
        return self.store.run(run_id)

    @cached_property
    def gold_run(self) -> int:
        """The run that holds the gold's labels. Runs that name the same one can be compared."""
        notes = [replace(note, mentions=tuple(self.rules.resolved(note.mentions))) for note in self.gold]
        description = {
            "ontology": self.index.ontology.name,
            "release": self.index.ontology.release,
            "count": self.rules.count,
            "roots": list(self.rules.roots),
            "source": dict(self.source),
            "digest": digest(
                *((n.id, n.text, *((m.concept_id, m.spans, m.status) for m in n.mentions)) for n in notes)
            ),
        }
        for run in self.store.runs(kind="gold", experiment=self.name):
            if run.status == "complete" and run.description == description and run.keep_text == self.keep_text:
                return run.run_id
        labelled = checked_notes(notes, self.index, self._reader)
        return self.store.save_run("gold", description, labelled, keep_text=self.keep_text, experiment=self.name)

    @cached_property
    def _reader(self) -> IdReader:
        return IdReader(self.index.ontology)

    @cached_property
    def _frequencies(self) -> dict[str, int]:
        return bundled_annotations(self.index.ontology)


def _with_gold_status(gold: Sequence[Note], predicted: Sequence[Note]) -> list[Note]:
    """On given spans only the concept is judged."""
    return [
        replace(
            note,
            mentions=tuple(replace(m, status=w.status) for m, w in zip(note.mentions, wanted.mentions, strict=True)),
        )
        for wanted, note in zip(gold, predicted, strict=True)
    ]


def _answer_counts(outcome: Outcome) -> dict[str, int] | None:
    if not outcome.answers:
        return None
    return {
        "n": len(outcome.answers),
        "unparsable": sum(not answer.parsed for answer in outcome.answers),
        "bad_lines": sum(answer.bad_lines for answer in outcome.answers),
        "not_in_note": sum(not mention.spans for note in outcome.notes for mention in note.mentions),
        "copied_example": 0,  # No prompt has an example ID now. Programs that read earlier runs expect the field.
    }
