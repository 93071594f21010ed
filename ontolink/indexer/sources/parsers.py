"""What an OBO, OWL or OBO-JSON document says of its terms, as plain records."""

import io
import json
import re
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from ontolink.indexer.sources.trim import trim_obo, trim_owl


@dataclass(slots=True)
class Term:
    """A synonym is its text, its scope and its type, with "" for what is not given."""

    name: str = ""
    definition: str = ""
    obsolete: bool = False
    synonyms: list[tuple[str, str, str]] = field(default_factory=list)
    parents: list[str] = field(default_factory=list)
    alt_ids: list[str] = field(default_factory=list)
    replaced_by: list[str] = field(default_factory=list)
    consider: list[str] = field(default_factory=list)


@dataclass
class Document:
    """`synonym_types` has the description of each type that is declared."""

    title: str = ""
    version: str = ""
    imports: list[str] = field(default_factory=list)
    synonym_types: dict[str, str] = field(default_factory=dict)
    terms: dict[str, Term] = field(default_factory=lambda: defaultdict(Term))


_OBO_LISTS = {"is_a": "parents", "replaced_by": "replaced_by", "consider": "consider"}
_JSON_LISTS = {"hasAlternativeId": "alt_ids", "IAO_0100001": "replaced_by", "consider": "consider"}
_NO_OBO_LINE = re.compile(rb"^(?![\w-]+:|\[(?:Term|Typedef|Instance)\]|$)|^\[\w+\].*\n+(?!id:|\n)", re.MULTILINE)


def parse_obo(data: bytes) -> Document:
    import fastobo

    if data.strip() and not re.search(rb"(?:^|\r)\s*(format-version:|\[Term\])", data, re.MULTILINE):
        raise ValueError("it is in another format. A table's name must end in .csv, .tsv, .txt or .xlsx")
    data, document = trim_obo(data), Document()
    if fault := _NO_OBO_LINE.search(data):  # fastobo panics at some of these, and names no line.
        line = data.count(b"\n", 0, fault.start()) + 1
        raise ValueError(f"line {line} is no `tag: value`, or opens a stanza that does not start with its id")
    try:
        frames = fastobo.iter(io.BytesIO(data), threads=1)
        for clause in frames.header():
            _add_to_header(document, clause)
        for frame in frames:
            if isinstance(frame, fastobo.term.TermFrame):
                term = document.terms[str(frame.id)]
                for clause in frame:
                    _add_to_term(term, clause)
    except SyntaxError as error:
        raise ValueError(f"line {error.lineno} is not valid: {error.msg}") from error
    return document


def _add_to_header(document: Document, clause: Any) -> None:
    match clause.raw_tag():
        case "ontology":
            document.title = clause.ontology
        case "data-version":
            document.version = clause.version
        case "import":
            document.imports.append(str(clause.reference))
        case "synonymtypedef":
            document.synonym_types[str(clause.typedef)] = clause.description


def _add_to_term(term: Term, clause: Any) -> None:
    match clause.raw_tag():
        case "name":
            term.name = clause.name
        case "def":
            term.definition = clause.definition
        case "is_obsolete":
            term.obsolete = clause.obsolete
        case "synonym":
            synonym = clause.synonym
            term.synonyms.append((synonym.desc, synonym.scope, str(synonym.type or "")))
        case "alt_id":
            term.alt_ids.append(str(clause.alt_id))
        case tag if tag in _OBO_LISTS:
            getattr(term, _OBO_LISTS[tag]).append(str(clause.term))


def parse_json(data: bytes) -> Document:
    """fastobo reads this format too, but loses synonym types and the terms to consider."""
    graphs = json.loads(data).get("graphs")
    if not graphs:
        raise ValueError('it has no "graphs"')
    document = Document(graphs[0].get("id") or "", (graphs[0].get("meta") or {}).get("version") or "")
    nodes = [node for graph in graphs for node in graph.get("nodes") or ()]
    labels = {node["id"]: node.get("lbl") or "" for node in nodes}
    for node in (node for node in nodes if node.get("type", "CLASS") == "CLASS"):
        term, meta = document.terms[node["id"]], node.get("meta") or {}
        term.name, term.obsolete = labels[node["id"]], bool(meta.get("deprecated"))
        term.definition = (meta.get("definition") or {}).get("val") or ""
        for synonym in meta.get("synonyms") or ():
            scope = re.search("Exact|Broad|Narrow|$", synonym.get("pred", ""))
            kind = synonym.get("synonymType") or ""
            term.synonyms.append((synonym["val"], scope[0].upper() if scope else "", kind))
            document.synonym_types[kind] = labels.get(kind, "")
        for value in meta.get("basicPropertyValues") or ():
            if name := _JSON_LISTS.get(re.split("[#/]", value["pred"])[-1]):
                getattr(term, name).append(value["val"])
    for edge in (edge for graph in graphs for edge in graph.get("edges") or ()):
        if edge["pred"] == "is_a" and edge["sub"] in document.terms:
            document.terms[edge["sub"]].parents.append(edge["obj"])
    return document


def parse_owl(data: bytes) -> Document:
    """The one place that uses pronto's private records.

    `pronto.Ontology(path)` refuses a parent outside the file, and its terms refuse an undeclared synonym type. So the
    parser is run without its last step, and the records that it fills are read directly.
    """
    import pronto
    from pronto.parsers import RdfXMLParser

    parsed = pronto.Ontology(import_depth=0)
    parser: Any = RdfXMLParser(parsed)
    parser.symmetrize_lineage = lambda: None
    with warnings.catch_warnings(action="ignore"):
        parser.parse_from(io.BytesIO(trim_owl(data.lstrip())), threads=1)
    about = parsed.metadata
    types = {kind.id: kind.description for kind in about.synonymtypedefs}
    document = Document(about.ontology or "", about.data_version or "", list(about.imports), types)
    for id, term in parsed._terms.entities.items():
        document.terms[id] = Term(
            term.name or "",
            str(term.definition or ""),
            bool(term.obsolete),
            [(synonym.description, synonym.scope or "", synonym.type or "") for synonym in term.synonyms],
            *map(list, (parsed._terms.lineage[id].sup, term.alternate_ids, term.replaced_by, term.consider)),
        )
    return document
