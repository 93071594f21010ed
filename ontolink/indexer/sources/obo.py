"""OBO, OWL (RDF/XML) and OBO-JSON, through pronto's parsers.

`pronto.Ontology(path)` refuses a parent outside the file, and its terms refuse an undeclared synonym type. So the
parsers are run here without their last step, and the records that they fill are read directly.
"""

import io
import json
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

import pronto
from pronto.parsers import OboJSONParser, OboParser, RdfXMLParser

from ontolink.errors import OntologyError
from ontolink.indexer.ontology import Concept, Ontology, Synonym
from ontolink.indexer.sources.defects import Defects
from ontolink.indexer.sources.trim import trim_obo, trim_owl

# Synonym types that the OBO Metadata Ontology names for all ontologies, which often use them without a label.
_SHARED_TYPES = {
    "OMO:0003000": "abbreviation",
    "OMO:0003003": "layperson",
    "OMO:0003004": "plural_form",
    "OMO:0003005": "uk_spelling",
    "OMO:0003012": "abbreviation",
}
_OBO_IRI = re.compile(r"https?://purl\.obolibrary\.org/obo/([^/#_]+)_([^/#]+)")


def read_obo(data: bytes, file: str, defects: Defects) -> Ontology:
    """The named terms of one UTF-8 document, unmended and with no hash. Imports are never followed."""
    data = data.lstrip()
    parsed = _parse(data, file, defects)
    declared = {kind.id: kind.description for kind in parsed.metadata.synonymtypedefs}
    json_types, json_consider = _lost_in_json(data) if data.startswith(b"{") else ({}, {})
    declared = dict.fromkeys(json_types.values(), "") | declared
    concepts = {}
    for term in parsed._terms.entities.values():
        concept_id = _compact(term.id)
        parents = parsed._terms.lineage[term.id].sup
        synonyms = []
        for synonym in sorted(term.synonyms, key=lambda synonym: (synonym.description, synonym.scope or "")):
            kind = synonym.type or json_types.get((concept_id, synonym.description))
            if kind and kind not in declared:
                defects.add("kept synonyms whose type is not declared", kind)
            if text := " ".join(synonym.description.split()):
                word = _type_word(kind, declared) if kind else None
                synonyms.append(Synonym(text, synonym.scope or "RELATED", word))  # type: ignore[arg-type]
        label = " ".join((term.name or "").split())
        if not label and not term.obsolete:
            if not synonyms:
                continue  # A bare reference to a term of another ontology.
            defects.add("labelled terms that have no name with a synonym", concept_id)
            label = min(synonyms, key=lambda synonym: synonym.scope != "EXACT").text
        concepts[concept_id] = Concept(
            concept_id,
            label,
            tuple(synonyms),
            str(term.definition or ""),
            _ids(parents),
            _ids(term.alternate_ids),
            bool(term.obsolete),
            _ids(term.replaced_by),
            _ids((*term.consider, *json_consider.get(concept_id, ()))),
        )
    return Ontology(_name(parsed.metadata.ontology or file), _release(parsed.metadata.data_version or ""), "", concepts)


def _parse(data: bytes, file: str, defects: Defects) -> pronto.Ontology:
    parsed = pronto.Ontology(import_depth=0)
    readers: dict[bytes, tuple[Any, Any]] = {b"<": (RdfXMLParser, trim_owl), b"{": (OboJSONParser, bytes)}
    reader, trim = readers.get(data[:1], (OboParser, trim_obo))
    parser = reader(parsed)
    parser.symmetrize_lineage = lambda: None
    try:
        if reader is OboParser and data and not re.search(rb"^(format-version:|\[Term\])", data, re.MULTILINE):
            raise ValueError("it is in another format. A table's name must end in .csv, .tsv, .txt or .xlsx")
        with warnings.catch_warnings(action="ignore"):
            parser.parse_from(io.BytesIO(trim(data)), threads=1)
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in fastobo's Rust code is no Exception.
        raise OntologyError(f"{file} cannot be read as OBO, OWL (RDF/XML) or OBO-JSON: {error}") from error
    for reference in sorted(parsed.metadata.imports):
        defects.add("did not follow imports; name a local copy as a further source to include one", reference)
    return parsed


def _lost_in_json(data: bytes) -> tuple[dict[tuple[str, str], str], dict[str, list[str]]]:
    """What pronto loses in OBO-JSON: the type of each (term, synonym), and the terms to consider for each term."""
    types, consider = {}, {}
    for node in (node for graph in json.loads(data)["graphs"] for node in graph.get("nodes", ())):
        concept_id, meta = _compact(node["id"]), node.get("meta") or {}
        for synonym in meta.get("synonyms", ()):
            if synonym.get("synonymType"):
                types[concept_id, synonym["val"]] = _compact(synonym["synonymType"])
        values = meta.get("basicPropertyValues", ())
        consider[concept_id] = [value["val"] for value in values if value["pred"].endswith("#consider")]
    return types, consider


def _type_word(kind: str, declared: Mapping[str, str]) -> str:
    """A type is named by a word ("layperson"), an IRI that ends in one, or an ID with a label."""
    word = _SHARED_TYPES.get(kind) or re.split("[#/]", kind)[-1]
    if re.fullmatch(r"\w+:\d+", word):
        word = declared.get(kind) or word
    return word if ":" in word else word.lower().replace(" ", "_")


def _compact(identifier: str) -> str:
    match = _OBO_IRI.fullmatch(identifier)
    return f"{match[1]}:{match[2]}" if match else identifier


def _ids(identifiers: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted({_compact(identifier) for identifier in identifiers} - {"owl:Thing"}))


def _name(title: str) -> str:
    """The short name in a title such as hp.obo, hp/hp-base or http://purl.obolibrary.org/obo/hp.owl."""
    path = title.lower().rstrip("/#")
    part = path.rsplit("/", 1)[-1] if "://" in path and "/obo/" not in path else path.split("/obo/")[-1].split("/")[0]
    return part.split(".")[0]


def _release(version: str) -> str:
    date = re.search(r"\d{4}-\d\d-\d\d", version)
    return date[0] if date else version
