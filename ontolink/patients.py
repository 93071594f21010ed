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

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ontolink.grouping import Groups
from ontolink.records import LIFE_STAGES, SEVERITIES, Mention, Note, Status, age_parts, is_age

Ancestors = Callable[[str], Collection[str]]
"""Gives the concepts above one, as `Ontology.ancestors` does."""

_LISTED: tuple[Status, ...] = ("present", "uncertain", "absent")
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
    """An entry in a patient's list. An absent one has a severity or a side only if all its denials are limited to it.

    Attributes:
        status: "present", "uncertain" or "absent".
        evidence: The mentions that give it this status, oldest first. There is at least one.
        against: The mentions that say the opposite, for a reviewer to look at.
        covers: The concepts that were mentioned too, and are left off the list because this term implies them.
        onset: The earliest that is given.
        severity: The last that is given. Where dates do not decide, the worst.
        side: Left in one place and right in another is "bilateral".
        past: Whether it is told only as past, or a later note calls it past or denies this very concept.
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


@dataclass(frozen=True, slots=True)
class Patient:
    """`id` is the note's own where a note has no patient. `columns` has the distinct values of each carried column."""

    id: str
    terms: list[Term]
    note_ids: list[str]
    columns: dict[str, list[str]]


class _Summary(NamedTuple):
    """All that the merge needs of a note."""

    note_id: str
    columns: dict[str, str]
    evidence: list[Evidence]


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
    with Groups(_Summary) as waiting:
        for note in notes:
            summary = _Summary(note.id, dict(note.columns), _evidence(note))
            if note.patient_id:
                waiting.add(note.patient_id, summary)
            else:
                yield _patient(note.id, [summary], ancestors)
        for patient_id, summaries in waiting:
            yield _patient(patient_id, summaries, ancestors)


def _patient(id: str, notes: list[_Summary], ancestors: Ancestors | None) -> Patient:
    columns: dict[str, list[str]] = defaultdict(list)
    for name, value in dict.fromkeys(cell for note in notes for cell in note.columns.items()):
        columns[name].append(value)
    terms = _merged([each for note in notes for each in note.evidence], ancestors)
    return Patient(id, terms, [note.note_id for note in notes], dict(columns))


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

    said = {concept: {status: saying(status, concept) for status in _LISTED} for concept in own}
    statuses = {concept: _status(said[concept]) for concept in own}
    terms = []
    for concept, status in statuses.items():
        stronger, weaker = (above, below) if status == "absent" else (below, above)
        if not any(statuses[other] == status for other in stronger[concept]):
            covers = tuple(other for other in weaker[concept] if statuses[other] == status)
            terms.append(_term(concept, own[concept][0].mention.label or concept, status, said[concept], covers))
    return sorted(terms, key=lambda term: _LISTED.index(term.status))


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
        severity = _shared({each.mention.severity for each in evidence}, SEVERITIES)
        side = _shared({each.mention.side for each in evidence}, ("left", "right"))
        return Term(concept, label, status, evidence, against, covers, severity=severity, side=side)
    onsets = [each.mention.onset for each in evidence if each.mention.onset]
    onsets = [onset for onset in onsets if onset in LIFE_STAGES or is_age(onset)]
    graded = [
        (e.date or "", SEVERITIES.index(e.mention.severity)) for e in evidence if e.mention.severity in SEVERITIES
    ]
    current = [each for each in evidence if not each.mention.past]
    ended = [each for each in evidence if each.mention.past]
    ended += [each for each in against if each.mention.concept_id == concept]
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
    if onset in _STAGE_ENDS:
        return _STAGE_ENDS[onset]
    return sum(number * days for number, days in zip(age_parts(onset), _DAYS_IN, strict=True))


def _shared(values: set[str | None], limiting: Collection[str]) -> str | None:
    """What every denial is limited to: "no severe headaches" does not rule out mild ones."""
    return next((value for value in limiting if values == {value}), None)


def _side(sides: set[str | None]) -> str | None:
    if {"left", "right"} <= sides:
        return "bilateral"
    return next((side for side in ("bilateral", "left", "right", "unilateral") if side in sides), None)
