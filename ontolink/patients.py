"""Each patient's list of terms, merged from all their notes.

The rule:

1. Only mentions about the patient count. A relative's findings and hypothetical ones are left out.
2. A present or uncertain mention counts for its concept and for those above it. A denial counts for its concept and
   for those below it.
3. A concept is present if any mention says so, since the patient has had it. Otherwise it is uncertain if it was ever
   suspected, unless a note of a later date denies it. Otherwise it is absent.
4. The list has the concepts that were mentioned, less those that say nothing more: it keeps the most specific present
   and uncertain terms, and the most general absent ones.
"""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

import msgspec

from ontolink.records import JSON, LIFE_STAGES, SEVERITIES, STATUSES, Mention, Note, Status

Ancestors = Callable[[str], Collection[str]]
"""Gives the concepts above one, as `Ontology.ancestors` does."""

_AGE = re.compile(r"P(?=\d)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)W)?(?:(\d+)D)?")
_DAYS_IN = (365.25, 30.44, 7, 1)
_STAGE_ENDS = dict(zip(LIFE_STAGES, (-1, 0, 28, 366, 5 * 366, 16 * 366, float("inf")), strict=True))
"""In days of age. A stage counts from its end, so that an exact age inside it comes first."""


class Evidence(NamedTuple):
    """A mention, with the ID and the date of its note."""

    note_id: str
    date: str | None
    mention: Mention


@dataclass(frozen=True, slots=True)
class Term:
    """An entry in a patient's list.

    Attributes:
        status: "present", "uncertain" or "absent".
        evidence: The mentions that give it this status, oldest first. There is at least one.
        against: The mentions that say the opposite, for a reviewer to look at.
        covers: The concepts that were mentioned too, and are left off the list because this term implies them.
        onset: The earliest that is given.
        severity: The last that is given. Where dates do not decide, the worst.
        side: Left in one place and right in another is "bilateral".
        past: Whether a present term is over: it is told only as past, or a later note calls it past or denies it.
    """

    concept_id: str
    label: str
    status: Status
    evidence: tuple[Evidence, ...]
    against: tuple[Evidence, ...] = ()
    covers: tuple[str, ...] = ()
    onset: str | None = None
    severity: str | None = None
    side: str | None = None
    past: bool = False

    @property
    def score(self) -> float:
        """The best score among the evidence."""
        return max(each.mention.score for each in self.evidence)


class Patient(NamedTuple):
    """`id` is the note's own ID where a note has no patient."""

    id: str
    terms: list[Term]


def patient_terms(notes: Iterable[Note], ancestors: Ancestors | None = None) -> list[Term]:
    """The list of the one patient whose notes these are: present terms, then uncertain, then absent.

    Without `ancestors`, each concept is judged by its own mentions alone.
    """
    return _merged([each for note in notes for each in _evidence(note)], ancestors)


def merge_patients(notes: Iterable[Note], ancestors: Ancestors | None = None) -> Iterator[Patient]:
    """Every patient's list, from notes in any order. Memory holds one patient at a time.

    A note without a patient is its own, and comes at once. The others wait in a nameless temporary file, and follow in
    the order of each patient's first note.
    """
    with closing(sqlite3.connect("", check_same_thread=False)) as waiting:
        waiting.execute("CREATE TABLE notes (patient TEXT, evidence BLOB)")
        for note in notes:
            if note.patient_id:
                waiting.execute("INSERT INTO notes VALUES (?, ?)", (note.patient_id, JSON.encode(_evidence(note))))
            else:
                yield Patient(note.id, patient_terms([note], ancestors))
        waiting.execute("CREATE INDEX by_patient ON notes (patient)")
        rows = waiting.execute(
            """SELECT patient, evidence FROM (SELECT patient, min(rowid) AS first FROM notes GROUP BY patient)
            CROSS JOIN notes USING (patient) ORDER BY first, notes.rowid"""
        )
        decoder = msgspec.json.Decoder(list[Evidence])
        for patient, group in groupby(rows, itemgetter(0)):
            yield Patient(patient, _merged([each for _, row in group for each in decoder.decode(row)], ancestors))


def is_age(onset: str) -> bool:
    """Whether an onset is an ISO 8601 duration, and not a stage of life."""
    return _AGE.fullmatch(onset) is not None


def _evidence(note: Note) -> list[Evidence]:
    return [
        Evidence(note.id, note.date, mention)
        for mention in note.mentions
        if mention.concept_id and mention.subject == "patient" and mention.status != "hypothetical"
    ]


def _merged(evidence: list[Evidence], ancestors: Ancestors | None) -> list[Term]:
    own: dict[str, list[Evidence]] = defaultdict(list)
    for each in evidence:
        own[str(each.mention.concept_id)].append(each)
    above = {concept: sorted(own.keys() & ancestors(concept)) if ancestors else [] for concept in own}
    below: dict[str, list[str]] = {concept: [] for concept in own}
    for concept, others in above.items():
        for other in others:
            below[other].append(concept)

    def saying(status: Status, concept: str) -> list[Evidence]:
        related = (above if status == "absent" else below)[concept]
        found = [each for other in (concept, *related) for each in own[other] if each.mention.status == status]
        return sorted(found, key=lambda each: each.date or "")

    said = {concept: {status: saying(status, concept) for status in STATUSES[:3]} for concept in own}
    statuses = {concept: _status(said[concept]) for concept in own}
    terms = []
    for concept, status in statuses.items():
        stronger, weaker = (above, below) if status == "absent" else (below, above)
        if not any(statuses[other] == status for other in stronger[concept]):
            covers = tuple(other for other in weaker[concept] if statuses[other] == status)
            terms.append(_term(concept, own[concept][0].mention.label or concept, status, said[concept], covers))
    return sorted(terms, key=lambda term: ("present", "uncertain", "absent").index(term.status))


def _status(said: dict[Status, list[Evidence]]) -> Status:
    if said["present"]:
        return "present"
    return "absent" if _all_before(said["uncertain"], said["absent"]) else "uncertain"


def _all_before(some: Sequence[Evidence], others: Sequence[Evidence]) -> bool:
    """Whether each of `some` is dated before the last of the `others`. A note without a date is before nothing."""
    last = max((each.date or "" for each in others), default="")
    return all(each.date and each.date < last for each in some)


def _term(
    concept: str, label: str, status: Status, said: dict[Status, list[Evidence]], covers: tuple[str, ...]
) -> Term:
    evidence, against = tuple(said[status]), tuple(said["uncertain" if status == "absent" else "absent"])
    if status == "absent":
        return Term(concept, label, status, evidence, against, covers)
    onsets = [each.mention.onset for each in evidence if each.mention.onset]
    graded = [
        (e.date or "", SEVERITIES.index(e.mention.severity)) for e in evidence if e.mention.severity in SEVERITIES
    ]
    current = [each for each in evidence if not each.mention.past]
    ended = [*against, *(each for each in evidence if each.mention.past)]
    return Term(
        concept,
        label,
        status,
        evidence,
        against,
        covers,
        onset=min(onsets, key=_days, default=None),
        severity=SEVERITIES[max(graded)[1]] if graded else None,
        side=_side({each.mention.side for each in evidence}),
        past=_all_before(current, ended),
    )


def _days(onset: str) -> float:
    if age := _AGE.fullmatch(onset):
        return sum(int(number) * days for number, days in zip(age.groups("0"), _DAYS_IN, strict=True))
    return _STAGE_ENDS.get(onset, float("inf"))


def _side(sides: set[str | None]) -> str | None:
    if {"left", "right"} <= sides:
        return "bilateral"
    return next((side for side in ("bilateral", "left", "right", "unilateral") if side in sides), None)
