"""A setting's outcome as it goes into the store, and comes back.

An ID that a model wrote freely reaches the `mentions` table only if it is a concept of the index.
"""

from collections.abc import Sequence
from dataclasses import replace

from ontolink.eval.baselines import Outcome
from ontolink.eval.experiments.sealing import seal, unseal
from ontolink.eval.ids import IdReader
from ontolink.indexer.index import Index
from ontolink.records import Mention, Note
from ontolink.store import FreeAnswer


def checked_notes(notes: Sequence[Note], index: Index, reader: IdReader) -> list[Note]:
    """The notes with each concept's label. Any other ID is emptied, and its label says what was wrong with it."""

    def checked(mention: Mention) -> Mention:
        if not mention.concept_id:
            return mention
        if mention.concept_id in index.numbers:
            return replace(mention, label=index.labels[index.numbers[mention.concept_id]])
        kind = reader.kind(mention.concept_id)
        return replace(mention, concept_id=None, label="outside_index" if kind == "live" else kind)

    return [replace(note, mentions=tuple(map(checked, note.mentions))) for note in notes]


def free_answers(outcome: Outcome, reader: IdReader, keep_text: bool) -> list[FreeAnswer]:
    """Each answer, whole. Unless text may be kept it is sealed, and an ID that may be from the note is left out."""
    places = {note.id: place for place, note in enumerate(outcome.notes)}
    rows = []
    for answer in outcome.answers:
        text = outcome.notes[places[answer.note_id]].text
        ids = [{"id": written, "kind": reader.kind(written)} for written in answer.ids]
        details = {
            "step": answer.step,
            "parsed": answer.parsed,
            "bad_lines": answer.bad_lines,
            "sealed": not keep_text,
            "ids": [row if keep_text or _is_safe(row, text) else {"kind": row["kind"]} for row in ids],
        }
        raw = answer.raw if keep_text else seal(answer.raw, text)
        rows.append(FreeAnswer(places[answer.note_id], answer.note_id, raw, details))
    return rows


def raw_answer(answer: FreeAnswer, text: str) -> str:
    """A stored answer as the model wrote it, given the text of its note."""
    return unseal(answer.answer, text) if answer.details["sealed"] else answer.answer


def _is_safe(row: dict[str, str], text: str) -> bool:
    """Whether an ID has the ontology's own form, and its digits are not a number of the note, such as a record's."""
    digits = ["".join(filter(str.isdigit, each)).lstrip("0") for each in (row["id"], text)]
    return row["kind"] not in ("malformed", "other_ontology") and digits[0] not in digits[1]
