"""Picks the reader for a source, and joins several sources into one ontology."""

import gzip
import hashlib
import os
import zlib
from collections.abc import Sequence
from pathlib import Path

from ontolink.errors import OntologyError
from ontolink.indexer.ontology import Concept, Ontology
from ontolink.indexer.sources.defects import Defects, mend


def read_ontology(
    source: str | os.PathLike[str], *more: str | os.PathLike[str], language: str | None = None
) -> Ontology:
    """Reads OBO, OWL or OBO-JSON, gzipped or not. Further sources add to the first.

    Each kind of defect that was worked around gives one `OntologyWarning`.
    """
    paths = [Path(path) for path in (source, *more)]
    defects = Defects()
    ontology = _read_files(paths, defects)
    ontology.concepts = mend(ontology.concepts, defects)
    if all(concept.obsolete for concept in ontology.concepts.values()):
        raise OntologyError(f"{paths[0]} holds no live concept with a name.")
    defects.warn(paths[0].name)
    return ontology


def _read_files(paths: Sequence[Path], defects: Defects) -> Ontology:
    from ontolink.indexer.sources.obo import read_obo

    digest = hashlib.sha256()
    parts = []
    for path in paths:
        try:
            data = gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
            digest.update(data)
            parts.append(read_obo(data.decode("utf-8-sig").encode(), path.name, defects))
        except UnicodeDecodeError as error:
            raise OntologyError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
        except (OSError, EOFError, zlib.error) as error:
            raise OntologyError(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from error
    concepts: dict[str, Concept] = {}
    for part in parts:
        concepts |= part.concepts
    whole = Ontology(parts[0].name, parts[0].release or "unversioned", digest.hexdigest(), concepts)
    _drop_imported(whole, set().union(*map(_own_ids, parts)), defects)
    return whole


def _own_ids(part: Ontology) -> set[str]:
    """The IDs whose prefix is the ontology's name, or all where none is (MEDIC has MESH and OMIM IDs)."""
    names = {part.name, part.name.split("-")[0]}
    own = {concept_id for concept_id in part.concepts if concept_id.partition(":")[0].lower() in names}
    return own or set(part.concepts)


def _drop_imported(ontology: Ontology, own: set[str], defects: Defects) -> None:
    """Leaves out the terms copied in from other ontologies, unless they are filed below one of its own."""
    imported = ontology.concepts.keys() - own
    concepts = ontology.concepts
    pending = list(own) if imported else []
    while pending:
        adopted = imported.intersection(ontology.children.get(pending.pop(), ()))
        imported -= adopted
        pending += adopted
    for concept_id in sorted(imported):
        defects.add("left out terms imported from other ontologies", concept_id)
    ontology.__dict__.pop("children", None)
    ontology.concepts = {
        concept.id: concept._replace(parents=tuple(parent for parent in concept.parents if parent not in imported))
        for concept in concepts.values()
        if concept.id not in imported
    }
