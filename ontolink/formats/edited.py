"""Results that somebody may have corrected, sorted or added to, made fit to be written again."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING, Any

from ontolink.errors import InputError
from ontolink.formats.reading import Paths, joined, read_labelled
from ontolink.grouping import Groups
from ontolink.records import LIFE_STAGES, SEVERITIES, SIDES, Mention, Note, is_age

if TYPE_CHECKING:
    from ontolink.indexer.ontology import Ontology

_Facts = tuple[str | None, ...]
"""A note's patient, date and text."""

_LIKE_AN_ID = re.compile(r"[A-Za-z_]{0,20}[: ]{0,2}[\w.]{0,8}\d{1,20}")


def read_edited(paths: Paths, **options: Any) -> Iterator[Note]:
    """The notes of labelled files, in bounded memory. `options` are those of `read_gold`.

    Records with one ID are one note wherever they stand, unless they differ in patient, date or text.
    """
    with Groups(Note) as groups:
        for record in read_labelled(paths, **options):
            groups.add(record.id, record)
        for _, group in groups:
            yield from _notes(group)


def _notes(records: list[Note]) -> Iterator[Note]:
    """Records with one ID. One that leaves its patient, date or text blank belongs to a note that has the rest."""
    by_facts: dict[_Facts, list[Note]] = defaultdict(list)
    for record in records:
        by_facts[record.patient_id, record.date, record.text or None].append(record)
    if all(len(set(values) - {None}) <= 1 for values in zip(*by_facts, strict=True)):
        yield joined(*records)
        return
    fuller: dict[_Facts, list[_Facts]] = defaultdict(list)
    for facts in sorted(by_facts, key=lambda facts: facts.count(None)):
        if len({patient for patient, *_ in fuller[facts]}) > 1:
            raise InputError(f"several patients have a note {records[0].id!r}; give each of its rows a patient")
        if fuller[facts]:
            by_facts[fuller[facts][0]] += by_facts.pop(facts)
        else:
            for blanked in product(*({fact, None} for fact in facts)):
                fuller[blanked].append(facts)
    for same in by_facts.values():
        yield joined(*same)


def _with_known_details(mention: Mention, note_id: str) -> Mention:
    for name, words in (("onset", LIFE_STAGES), ("severity", SEVERITIES), ("side", SIDES)):
        if (given := getattr(mention, name)) is None or given in words:
            continue
        value = given.upper() if name == "onset" and is_age(given.upper()) else given.lower()
        if value not in words and not is_age(value):
            choices = ", ".join(words) + " or an age such as P2Y6M" * (name == "onset")
            raise InputError(f"in note {note_id!r}, a finding's {name} is not one of {choices}")
        mention = replace(mention, **{name: value})
    return mention


class LabelCheck:
    """Gives each mention a live ID and that concept's own label, or refuses it.

    Attributes:
        notes, mentions: How many have passed.
        unfinished: How many of the notes are not reviewed to their end.
        replaced: The successor that each retired ID became.
        relabelled: The concepts that came with another label than their own.
    """

    def __init__(self, ontology: "Ontology", needs_text: bool) -> None:
        self._ontology, self._needs_text = ontology, needs_text
        self.notes = self.mentions = self.unfinished = 0
        self.replaced: dict[str, str] = {}
        self.relabelled: dict[str, None] = {}

    def __call__(self, note: Note) -> Note:
        if self._needs_text and note.mentions and not note.text:
            raise InputError(f"note {note.id!r} has no text to keep; name the file of notes beside the labels")
        self.notes += 1
        self.unfinished += note.unfinished
        self.mentions += len(note.mentions)
        return replace(
            note,
            mentions=tuple(self._checked(_with_known_details(mention, note.id), note.id) for mention in note.mentions),
        )

    def _checked(self, mention: Mention, note_id: str) -> Mention:
        if (given := mention.concept_id) is None:
            return replace(mention, label=None)
        ontology = self._ontology
        spellings = (given, given.upper(), given.upper().removeprefix(f"{ontology.name.upper()}:"))
        live = next(filter(None, map(ontology.resolve, spellings)), None)
        if live is None:
            named = given if _LIKE_AN_ID.fullmatch(given) else "an ID"  # Any other cell may hold the note's words.
            raise InputError(
                f"note {note_id!r} has {named}, which is no live concept of {ontology.name} {ontology.release}; "
                "correct it, or name the labels' ontology with --index or --ontology"
            )
        label = ontology.concepts[live].label
        if live not in spellings:
            self.replaced[given] = live
        elif mention.label and mention.label.strip().casefold() != label.casefold():
            self.relabelled[live] = None
        return mention if (live, label) == (given, mention.label) else replace(mention, concept_id=live, label=label)
