"""Concept IDs as CURIEs, and what Phenopackets, FHIR and SSSOM say about each prefix."""

import tomllib
from functools import cache
from typing import Any, NamedTuple

from ontolink.files import DATA
from ontolink.formats.target import WriteOptions

_OBO = "http://purl.obolibrary.org/obo/"


class Vocabulary(NamedTuple):
    """What a prefix stands for.

    Attributes:
        iri: What the prefix expands to.
        fhir: The code system in FHIR, whose codes lack the prefix if they are `bare_codes`.
        version: The release from which `code` takes its IDs.
    """

    name: str
    iri: str
    url: str
    fhir: str
    bare_codes: bool
    version: str


class Code(NamedTuple):
    id: str
    label: str


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads((DATA / "vocabularies.toml").read_text("utf-8"))


@cache
def vocabulary(prefix: str) -> Vocabulary:
    known = _data()["prefixes"].get(prefix, {})
    url = known.get("iri", f"{_OBO}{prefix.lower()}.owl")
    usual = Vocabulary(prefix, f"{_OBO}{prefix}_", url, url, bare_codes=False, version="unknown")
    return usual._replace(**known)


def code(word: str) -> Code:
    """The standard concept for a word such as "mild", "left" or "infantile"."""
    return Code(*_data()["codes"][word])


def curie(concept_id: str, options: WriteOptions) -> str:
    """A bare ID, such as an SCTID, takes the ontology's name as its prefix."""
    return concept_id if ":" in concept_id else f"{options.ontology.upper()}:{concept_id}"


def prefix_of(curie: str) -> str:
    return curie.partition(":")[0]
