"""Phenopackets v2, one for each note."""

import datetime
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from ontolink import __version__
from ontolink.formats import curies
from ontolink.formats.jsonl_out import json_line
from ontolink.formats.labels import is_patients
from ontolink.formats.target import WriteOptions, create, free_name
from ontolink.records import Note


def _features(note: Note, options: WriteOptions) -> list[dict[str, Any]]:
    """One entry for each term that the patient has or lacks. A present term outweighs an absent one at or above it."""
    present = {str(mention.concept_id) for mention in note.mentions if is_patients(mention)}
    implied = present.union(*map(options.ancestors, present)) if options.ancestors else present
    features: dict[str, dict[str, Any]] = {}
    for mention in note.mentions:
        id = str(mention.concept_id)
        if is_patients(mention) or (is_patients(mention, "absent") and id not in implied):
            term = {"id": curies.curie(id, options), "label": mention.label or id}
            features.setdefault(id, {"type": term} if id in present else {"type": term, "excluded": True})
    return list(features.values())


def _resource(prefix: str, options: WriteOptions) -> dict[str, str]:
    iri = curies.iri_prefix(prefix)
    return {
        "id": prefix.lower(),
        "name": "Human Phenotype Ontology" if prefix == "HP" else prefix,
        "url": f"http://purl.obolibrary.org/obo/{prefix.lower()}.owl" if "/obo/" in iri else iri,
        "version": options.release or "unknown",
        "namespacePrefix": prefix,
        "iriPrefix": iri,
    }


def _packets(notes: Iterable[Note], options: WriteOptions) -> Iterator[dict[str, Any]]:
    curies.require_ontology(options, "Phenopacket")
    created = f"{datetime.datetime.now(datetime.UTC):%Y-%m-%dT%H:%M:%SZ}"
    for note in notes:
        features = _features(note, options)
        prefixes = sorted({curies.prefix_of(feature["type"]["id"]) for feature in features})
        yield {
            "id": note.id,
            "subject": {"id": note.id},
            "phenotypicFeatures": features,
            "metaData": {
                "created": created,
                "createdBy": f"ontolink {__version__}",
                "resources": [_resource(prefix, options) for prefix in prefixes or [options.ontology.upper()]],
                "phenopacketSchemaVersion": "2.0",
            },
        }


def write(notes: Iterable[Note], folder: Path, options: WriteOptions) -> None:
    for number, packet in enumerate(_packets(notes, options), 1):
        with create(free_name(folder, packet["id"], number, ".json")) as file:
            file.write(json.dumps(packet, indent=2).encode() + b"\n")


def write_lines(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    out.writelines(map(json_line, _packets(notes, options)))
