"""Takes out of a document what no concept keeps, before it is parsed.

Most syntax errors of published ontologies lie in cross-references, dates and relations, and would stop the parser.
"""

import re
from xml.etree import ElementTree

_OBO_TAGS = (
    b"id|name|def|synonym|is_a|alt_id|is_obsolete|replaced_by|consider"
    b"|format-version|data-version|ontology|import|synonymtypedef"
)
_INDENT = re.compile(rb"^[ \t]+", re.MULTILINE)
_UNUSED_LINE = re.compile(rb"^(?:!|(?!(?:" + _OBO_TAGS + rb") *:)[\w-]+ *:).*", re.MULTILINE)
_UP_TO_XREFS = re.compile(rb'^((?:synonym|def): *"(?:[^"\\\n]++|\\.)*"[^\[{!\r\n]*).*', re.MULTILINE)

_SYNONYMS = {f"has{scope}Synonym" for scope in ("Exact", "Related", "Broad", "Narrow")}
_OWL_CHILDREN = {
    "Ontology": {"versionIRI", "imports"},
    "AnnotationProperty": {"label", "subPropertyOf"},
    "Axiom": {"annotatedSource", "annotatedProperty", "annotatedTarget", "hasSynonymType"},
    "Class": _SYNONYMS
    | {"id", "label", "IAO_0000115", "subClassOf", "hasAlternativeId", "deprecated", "IAO_0100001", "consider"},
}
_RESOURCE = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}resource"
_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


def trim_obo(data: bytes) -> bytes:
    """Lines keep their numbers. Comment lines go too, since fastobo takes them for errors."""
    lines = _INDENT.sub(b"", data.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    return _UP_TO_XREFS.sub(rb"\1 []", _UNUSED_LINE.sub(b"", lines)) + b"\n"


def trim_owl(data: bytes) -> bytes:
    """Also puts English labels first, as the parser takes the first."""
    root = ElementTree.fromstring(data)
    if _tag(root) != "RDF":
        raise ValueError("it is XML of another kind")
    root[:] = [element for element in root if _is_needed(element)]
    for element in root:
        kept = (child for child in element if _tag(child) in _OWL_CHILDREN[_tag(element)] and not len(child))
        element[:] = sorted(kept, key=lambda child: not child.get(_LANGUAGE, "en").startswith("en"))
    return ElementTree.tostring(root, encoding="utf-8")


def _is_needed(element: ElementTree.Element) -> bool:
    if _tag(element) == "Axiom":
        return any(child.get(_RESOURCE, "").rpartition("#")[2] in _SYNONYMS for child in element)
    return _tag(element) in _OWL_CHILDREN


def _tag(element: ElementTree.Element) -> str:
    return element.tag.rpartition("}")[2]
