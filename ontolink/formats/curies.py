"""Concept IDs as CURIEs, which Phenopackets and SSSOM require."""

from ontolink.errors import InputError
from ontolink.formats.target import WriteOptions

_IRI_PREFIXES = {
    "SNOMEDCT": "http://snomed.info/id/",
    "MESH": "http://id.nlm.nih.gov/mesh/",
    "OMIM": "https://omim.org/entry/",
    "ORPHA": "http://www.orpha.net/ORDO/Orphanet_",
    "Orphanet": "http://www.orpha.net/ORDO/Orphanet_",
    "EFO": "http://www.ebi.ac.uk/efo/EFO_",
}


def require_ontology(options: WriteOptions, format: str) -> None:
    if not options.ontology:
        raise InputError(f"{format} output names the ontology and its release; pass ontology=(name, release)")


def curie(concept_id: str, options: WriteOptions) -> str:
    """A bare ID, such as an SCTID, takes the ontology's name as its prefix."""
    return concept_id if ":" in concept_id else f"{options.ontology.upper()}:{concept_id}"


def prefix_of(curie: str) -> str:
    return curie.partition(":")[0]


def iri_prefix(prefix: str) -> str:
    return _IRI_PREFIXES.get(prefix, f"http://purl.obolibrary.org/obo/{prefix}_")
