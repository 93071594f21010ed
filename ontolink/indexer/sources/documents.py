"""An ontology from an OBO, OWL (RDF/XML) or OBO-JSON document."""

import re
from collections.abc import Iterable, Mapping

from ontolink.errors import OntologyError
from ontolink.indexer.ontology import Concept, Ontology, Synonym
from ontolink.indexer.sources.defects import Defects
from ontolink.indexer.sources.parsers import Document, Term, parse_json, parse_obo, parse_owl

# Synonym types that the OBO Metadata Ontology names for all ontologies, which often use them without a label.
_SHARED_TYPES = {
    "OMO:0003000": "abbreviation",
    "OMO:0003003": "layperson",
    "OMO:0003004": "plural_form",
    "OMO:0003005": "uk_spelling",
    "OMO:0003012": "abbreviation",
}
_OBO_IRI = re.compile(r"https?://purl\.obolibrary\.org/obo/([^/#_]+)_([^/#]+)")


def read_document(data: bytes, file: str, defects: Defects) -> Ontology:
    """The named terms of one UTF-8 document, unmended and with no hash. Imports are never followed."""
    parse = {b"<": parse_owl, b"{": parse_json}.get(data.lstrip()[:1], parse_obo)
    try:
        document = parse(data)
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in fastobo's Rust code is no Exception.
        raise OntologyError(f"{file} cannot be read as OBO, OWL (RDF/XML) or OBO-JSON: {error}") from error
    for reference in sorted(document.imports):
        defects.add("did not follow imports; name a local copy as a further source to include one", reference)
    found = (_concept(_compact(id), term, document, defects) for id, term in document.terms.items())
    concepts = {concept.id: concept for concept in found if concept}
    return Ontology(_name(document.title or file), _release(document.version), "", concepts)


def _concept(concept_id: str, term: Term, document: Document, defects: Defects) -> Concept | None:
    """None for a bare reference to a term of another ontology."""
    synonyms = []
    for written, scope, kind in sorted(set(term.synonyms)):
        if kind and kind not in document.synonym_types:
            defects.add("kept synonyms whose type is not declared", kind)
        if text := " ".join(written.split()):
            word = _type_word(kind, document.synonym_types) if kind else None
            synonyms.append(Synonym(text, scope or "RELATED", word))  # type: ignore[arg-type]
    label = " ".join(term.name.split())
    if not label and not term.obsolete:
        if not synonyms:
            if term.parents or term.definition:
                defects.add("left out terms that have no name", concept_id)
            return None
        defects.add("labelled terms that have no name with a synonym", concept_id)
        label = min(synonyms, key=lambda synonym: synonym.scope != "EXACT").text
    parents, alt_ids, replaced_by, consider = map(_ids, (term.parents, term.alt_ids, term.replaced_by, term.consider))
    return Concept(
        concept_id, label, tuple(synonyms), term.definition, parents, alt_ids, term.obsolete, replaced_by, consider
    )


def _type_word(kind: str, declared: Mapping[str, str]) -> str:
    """A type is named by a word ("layperson"), an IRI that ends in one, or an ID with a label."""
    word = _SHARED_TYPES.get(_compact(kind)) or re.split("[#/]", _compact(kind))[-1]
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
