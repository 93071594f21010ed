"""Phenopackets v2, one for each patient."""

import datetime
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

import msgspec

from ontolink import __version__
from ontolink.formats import curies
from ontolink.formats.jsonl_out import json_line
from ontolink.formats.target import WriteOptions, create, free_name
from ontolink.patients import Patient, Term, merge_patients
from ontolink.records import JSON, LIFE_STAGES, Note

Json = dict[str, Any]


class _Packet:
    """Builds one packet, and lists the ontology of each ID that goes into it."""

    def __init__(self, options: WriteOptions) -> None:
        self._options = options
        self._versions: dict[str, str] = {}

    def of(self, patient: Patient, created: str) -> Json:
        cited = patient.note_ids != [patient.id]
        features = [self._feature(term, cited) for term in patient.terms if term.status != "uncertain"]
        versions = self._versions or {self._options.ontology.upper(): self._options.release or "unknown"}
        return {
            "id": patient.id,
            "subject": {"id": patient.id},
            "phenotypicFeatures": features,
            "metaData": {
                "created": created,
                "createdBy": f"ontolink {__version__}",
                "resources": [_resource(*entry) for entry in versions.items()],
                "phenopacketSchemaVersion": "2.0",
            },
        }

    def _feature(self, term: Term, cited: bool) -> Json:
        id = curies.curie(term.concept_id, self._options)
        self._versions[curies.prefix_of(id)] = self._options.release or "unknown"
        feature: Json = {"type": {"id": id, "label": self._options.label(term.concept_id, term.label)}}
        if term.status == "absent":
            feature["excluded"] = True
        if term.past:
            feature["description"] = "Past finding"  # `resolution` needs a time, which the text seldom gives.
        if term.onset in LIFE_STAGES:
            feature["onset"] = {"ontologyClass": self._class(term.onset)}
        elif term.onset:
            feature["onset"] = {"age": {"iso8601duration": term.onset}}
        if term.severity:
            feature["severity"] = self._class(term.severity)
        if term.side:
            feature["modifiers"] = [self._class(term.side)]
        if cited:
            notes = dict.fromkeys((each.note_id, each.date) for each in term.evidence)
            feature["evidence"] = [
                {
                    "evidenceCode": self._class("evidence"),
                    "reference": {"id": note_id, "description": f"Note of {date}" if date else "Note"},
                }
                for note_id, date in notes
            ]
        return feature

    def _class(self, word: str) -> Json:
        code = curies.code(word)
        self._versions.setdefault(prefix := curies.prefix_of(code.id), curies.vocabulary(prefix).version)
        return code._asdict()


def _resource(prefix: str, version: str) -> Json:
    vocabulary = curies.vocabulary(prefix)
    return {
        "id": prefix.lower(),
        "name": vocabulary.name,
        "url": vocabulary.url,
        "version": version,
        "namespacePrefix": prefix,
        "iriPrefix": vocabulary.iri,
    }


def _packets(notes: Iterable[Note], options: WriteOptions) -> Iterator[Json]:
    created = f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}"
    return (_Packet(options).of(patient, created) for patient in merge_patients(notes, options.ancestors))


def write(notes: Iterable[Note], folder: Path, options: WriteOptions) -> None:
    for number, packet in enumerate(_packets(notes, options), 1):
        with create(free_name(folder, packet["id"], number, ".json")) as file:
            file.write(msgspec.json.format(JSON.encode(packet)) + b"\n")


def write_lines(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    out.writelines(map(json_line, _packets(notes, options)))
