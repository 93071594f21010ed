"""The notes that a report shows, with the gold's mentions and each run's."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from markupsafe import Markup

from ontolink.errors import InputError
from ontolink.eval.experiments.records import raw_answer
from ontolink.eval.metrics.matching import hits
from ontolink.eval.metrics.pairs import Pair, not_absent
from ontolink.eval.tables import words
from ontolink.formats import highlight, read_gold
from ontolink.records import Mention, Note
from ontolink.store import Run, Store, text_hash


class Reading(NamedTuple):
    """A note as one run, or the gold, has it. Each concept comes with "right", "wrong" or no verdict."""

    name: str
    marked: Markup
    concepts: list[tuple[str, str]]
    answers: Sequence[str] = ()


def note_texts(store: Store, gold_run: Run, notes: Sequence[Note] | None) -> dict[str, str]:
    """By ID, the texts that the store kept, or those of `notes` or the gold file that are still what was linked."""
    stored = list(store.stored_notes(gold_run.run_id))
    if gold_run.keep_text:
        return {note.id: note.text or "" for note in stored}
    if notes is None:
        with suppress(InputError, KeyError):
            notes = read_gold(gold_run.description["source"]["paths"], **gold_run.description["source"]["options"])
    texts = {note.id: note.text for note in notes or ()}
    return {note.id: texts[note.id] for note in stored if note.id in texts and text_hash(texts[note.id]) == note.sha256}


def readings(
    store: Store, gold_run: Run, runs: Mapping[str, Run], texts: Mapping[str, str], limit: int
) -> dict[str, list[Reading]]:
    """For each of the first notes whose text is at hand, the gold's reading and then each run's."""
    gold = {
        note.id: note.mentions for note in islice((n for n in store.notes(gold_run.run_id) if n.id in texts), limit)
    }
    shown = {note_id: [_reading("gold", texts[note_id], mentions, {})] for note_id, mentions in gold.items()}
    counted = list if gold_run.description["count"] == "all" else not_absent
    for name, run in runs.items() if gold else ():
        answers = defaultdict(list)
        for answer in store.free_answers(run.run_id):
            if answer.note_id in gold:
                answers[answer.note_id].append(raw_answer(answer, texts[answer.note_id]))
        for note in islice((note for note in store.notes(run.run_id) if note.id in gold), len(gold)):
            judged = list(note.mentions) if run.description["task"] == "spans" else counted(note.mentions)
            right = hits(Pair(counted(gold[note.id]), judged, [], []))
            verdicts = {id(mention): "right" if at in right else "wrong" for at, mention in enumerate(judged)}
            shown[note.id].append(
                _reading(name, texts[note.id], note.mentions, verdicts)._replace(answers=answers[note.id])
            )
    return shown


def _reading(name: str, text: str, mentions: Sequence[Mention], verdicts: Mapping[int, str]) -> Reading:
    concepts = [(_describe(mention), verdicts.get(id(mention), "")) for mention in mentions]
    return Reading(name, Markup(highlight(text, mentions, numbered=True)), concepts)


def _describe(mention: Mention) -> str:
    if mention.concept_id:
        concept = f"{mention.concept_id} {mention.label}"
    else:
        concept = f"ID: {words(mention.label)}" if mention.label else "no ID"
    remarks = [mention.status] * (mention.status != "present") + ["no span"] * (not mention.spans)
    return concept + (f" ({', '.join(remarks)})" if remarks else "")
