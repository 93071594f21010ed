"""FHIR Observations, one a line as in Bulk FHIR: one for each term that a note says its patient has or lacks."""

import re
import uuid
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

from ontolink import __version__
from ontolink.formats import curies
from ontolink.formats.jsonl_out import json_line
from ontolink.formats.target import WriteOptions
from ontolink.patients import Term, patient_terms
from ontolink.records import JSON, LIFE_STAGES, Note, age_parts

Json = dict[str, Any]

_RESOURCE_ID = re.compile(r"[A-Za-z0-9.-]{1,64}")
_ZONED_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:\d\d)")
_NAMESPACE = uuid.uuid5(uuid.NAMESPACE_URL, "urn:ontolink:observation")


def _concept(curie: str, label: str, version: str = "") -> Json:
    prefix, _, bare = curie.partition(":")
    vocabulary = curies.vocabulary(prefix)
    coding = {"system": vocabulary.fhir, "code": bare if vocabulary.bare_codes else curie, "display": label}
    return {"coding": [coding | ({"version": version} if version and not vocabulary.bare_codes else {})]}


def _reference(kind: str, id: str) -> Json:
    """Any ID can be an identifier, but only some can be part of an address."""
    address = {"reference": f"{kind}/{id}"} if _RESOURCE_ID.fullmatch(id) else {}
    return {**address, "type": kind, "identifier": {"value": id}}


def _age(onset: str) -> Json:
    """In the largest unit that keeps it whole."""
    years, months, weeks, days = age_parts(onset)
    if weeks or days:
        days += 7 * weeks + round(365.25 * (years + months / 12))
        value, unit, code = (days, "days", "d") if days % 7 else (days // 7, "weeks", "wk")
    else:
        value, unit, code = (12 * years + months, "months", "mo") if months else (years, "years", "a")
    return {"value": value, "unit": unit, "system": "http://unitsofmeasure.org", "code": code}


def _components(term: Term) -> Iterator[Json]:
    for name, word in (("onset", term.onset), ("severity", term.severity), ("side", term.side)):
        if word and name == "onset" and word not in LIFE_STAGES:
            yield {"code": _concept(*curies.code(name)), "valueQuantity": _age(word)}
        elif word:
            yield {"code": _concept(*curies.code(name)), "valueCodeableConcept": _concept(*curies.code(word))}


def _observation(note: Note, term: Term, options: WriteOptions) -> Json:
    """Its ID follows from what it says, so that loading the same results again adds nothing."""
    spans = [each.mention.spans for each in term.evidence]
    said = JSON.encode([note.patient_id, note.id, note.date, term.concept_id, term.status, spans])
    label = options.label(term.concept_id, term.label)
    observation = {
        "resourceType": "Observation",
        "id": str(uuid.uuid5(_NAMESPACE, said.decode())),
        "status": "final",
        "code": _concept(curies.curie(term.concept_id, options), label, options.release),
        "subject": _reference("Patient", note.patient_id or note.id),
        # FHIR takes a time of day only with its zone.
        "effectiveDateTime": note.date and (note.date if _ZONED_TIME.fullmatch(note.date) else note.date[:10]),
        "valueCodeableConcept": _concept(*curies.code(term.status)),
        "note": term.past and [{"text": "Past finding"}],
        "method": {"text": f"Found in a clinical note by ontolink {__version__}"},
        "derivedFrom": [{"type": "DocumentReference", "identifier": {"value": note.id}}],
        "component": list(_components(term)),
    }
    return {name: value for name, value in observation.items() if value}


def write(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    for note in notes:
        for term in patient_terms([note], options.ancestors):
            if term.status != "uncertain":
                out.write(json_line(_observation(note, term, options)))
