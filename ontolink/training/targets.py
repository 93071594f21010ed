"""What the labels of some notes say of the candidates in them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ontolink.arrays import take
from ontolink.linker.assessment import Assessment
from ontolink.linker.classifier import LEAST_SCORE
from ontolink.linker.statements import Statements
from ontolink.records import STATUSES, SUBJECTS, Mention, Note
from ontolink.scoring.batch import ScoredBatch
from ontolink.scoring.cascade import Cascade
from ontolink.text.alignment import extents_of

UNKNOWN = -1
_OPTIONAL, _ALSO_RIGHT, _TOO_GENERAL = 0.4, 0.6, 0.3


class Targets(NamedTuple):
    """A row for each candidate. `status` and `subject` are positions in their lists, or UNKNOWN."""

    meant: np.ndarray
    weight: np.ndarray
    status: np.ndarray
    subject: np.ndarray


def assessed(cascade: Cascade, notes: Sequence[Note]) -> ScoredBatch:
    """Some notes as the classifier gets them."""
    return Assessment(LEAST_SCORE)(Statements(cascade.index)(cascade.score(notes)))


def targets_of(batch: ScoredBatch, rows: np.ndarray, count_absent: bool) -> Targets:
    """The notes' labels are the batch's own, with resolved IDs.

    A candidate without a label is wrong, unless the labels may have passed over it: a repeat, a more general term, or,
    without `count_absent`, what the rules say that the patient does not have. Labels that are all of the patient's
    present findings may come from a format without statuses, and teach none.
    """
    index, context = batch.index, batch.context
    statuses = not all(_is_plain(mention) for note in batch.notes for mention in note.mentions)
    plain = (context.status[rows].argmax(axis=1) == 0) & (context.subject[rows].argmax(axis=1) == 0)
    extents = extents_of(batch.tokens, batch.masks.first[rows], take(batch.candidates.members, rows))
    places = list(zip(*(column.tolist() for column in (*extents, batch.masks.concept[rows])), strict=True))
    above = {
        mention.concept_id: index.ontology.ancestors(mention.concept_id)
        for note in batch.notes
        for mention in note.mentions
        if mention.concept_id
    }
    here = [
        [m for m in batch.notes[note].mentions if any(a < end and start < b for a, b in m.spans)]
        for note, start, end, _ in places
    ]
    right = [[m for m in own if _accepts(m, index.ids[place[3]])] for own, place in zip(here, places, strict=True)]
    offered = {id(mention) for own in right for mention in own}
    out = np.zeros((len(rows), 4))
    for at, (note, _, _, concept) in enumerate(places):
        concept_id, labels = index.ids[concept], batch.notes[note].mentions
        if right[at]:
            label = max(right[at], key=lambda m: (_is_plain(m), m.concept_id == concept_id))
            weight = _OPTIONAL if label.optional else 1 if label.concept_id == concept_id else _ALSO_RIGHT
            verdict = (STATUSES.index(label.status), SUBJECTS.index(label.subject)) if statuses else (UNKNOWN, UNKNOWN)
            out[at] = 1, weight, *verdict
            continue
        if narrower := [m for m in here[at] if concept_id in above[m.concept_id or ""]]:
            weight = _TOO_GENERAL * any(id(m) in offered for m in narrower)
        elif here[at]:  # a value often gives a narrower concept than its label
            weight = batch.statement[rows[at]] < 0 or index.ontology.ancestors(concept_id).isdisjoint(
                m.concept_id for m in here[at]
            )
        else:
            implied = any(_accepts(m, concept_id) or concept_id in above[m.concept_id or ""] for m in labels)
            weight = (count_absent or plain[at]) and not implied
        out[at] = 0, weight, UNKNOWN, UNKNOWN
    return Targets(out[:, 0], out[:, 1], out[:, 2].astype(int), out[:, 3].astype(int))


def _accepts(label: Mention, concept_id: str) -> bool:
    return concept_id == label.concept_id or concept_id in label.also_ok


def _is_plain(label: Mention) -> bool:
    return label.status == "present" and label.subject == "patient"
