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

# Synonym types that the OBO Metadata Ontology names for all ontologies, which often use them without a label.
_SHARED_TYPES = {
    "OMO:0003000": "abbreviation",
    "OMO:0003003": "layperson",
    "OMO:0003004": "plural_form",
    "OMO:0003005": "uk_spelling",
    "OMO:0003012": "abbreviation",
}
# Most syntax errors of published OBO files lie in cross-references and in clauses that no concept keeps.
_KEPT_TAGS = (
    b"id|name|def|synonym|is_a|alt_id|is_obsolete|replaced_by|consider"
    b"|format-version|data-version|ontology|import|synonymtypedef"
)
_UNUSED_CLAUSE = re.compile(rb"^(?!(?:" + _KEPT_TAGS + rb"):)[\w-]+:.*", re.MULTILINE)
_UP_TO_XREFS = re.compile(rb'^((?:synonym|def): *"(?:[^"\\\n]++|\\.)*"[^\[{!\r\n]*).*', re.MULTILINE)
_OBO_IRI = re.compile(r"https?://purl\.obolibrary\.org/obo/([^/#_]+)_([^/#]+)")


def read_obo(data: bytes, file: str, defects: Defects) -> Ontology:
    """The named terms of one UTF-8 document, unmended and with no hash. Imports are never followed."""
    data = data.lstrip()
    parsed = _parse(data, file, defects)
    declared = {kind.id: kind.description for kind in parsed.metadata.synonymtypedefs}
    json_types = _json_synonym_types(data) if data.startswith(b"{") else {}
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
            _ids(term.consider),
        )
    return Ontology(_name(parsed.metadata.ontology or file), _release(parsed.metadata.data_version or ""), "", concepts)


def _parse(data: bytes, file: str, defects: Defects) -> pronto.Ontology:
    parsed = pronto.Ontology(import_depth=0)
    parser: Any = {b"<": RdfXMLParser, b"{": OboJSONParser}.get(data[:1], OboParser)(parsed)
    parser.symmetrize_lineage = lambda: None
    if isinstance(parser, OboParser):
        data = _UP_TO_XREFS.sub(rb"\1 []", _UNUSED_CLAUSE.sub(b"", data)) + b"\n"
    try:
        with warnings.catch_warnings(action="ignore"):
            parser.parse_from(io.BytesIO(data), threads=1)
    except (KeyboardInterrupt, SystemExit, MemoryError):
        raise
    except BaseException as error:  # A panic in fastobo's Rust code is no Exception.
        raise OntologyError(f"{file} cannot be read as OBO, OWL (RDF/XML) or OBO-JSON: {error}") from error
    for reference in sorted(parsed.metadata.imports):
        defects.add("did not follow imports; name a local copy as a further source to include one", reference)
    return parsed


def _json_synonym_types(data: bytes) -> dict[tuple[str, str], str]:
    """The type of each (term, synonym), which pronto loses in OBO-JSON."""
    return {
        (_compact(node["id"]), synonym["val"]): _compact(synonym["synonymType"])
        for graph in json.loads(data)["graphs"]
        for node in graph.get("nodes", ())
        for synonym in (node.get("meta") or {}).get("synonyms", ())
        if synonym.get("synonymType")
    }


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
