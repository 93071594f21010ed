"""Picks the reader for a source, and joins several sources into one ontology."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ontolink.errors import OntologyError
from ontolink.indexer.ontology import Concept, Ontology
from ontolink.indexer.sources.defects import Defects, mend
from ontolink.indexer.sources.documents import read_document
from ontolink.indexer.sources.files import content, inner_suffix, text_of
from ontolink.indexer.sources.hpo import download_hpo
from ontolink.indexer.sources.table import read_table

Source = str | os.PathLike[str]

_TABLES = (".csv", ".tsv", ".tab", ".txt", ".xlsx")


def read_ontology(source: Source, *more: Source, language: str | None = None) -> Ontology:
    """Reads OBO, OWL or OBO-JSON, a table of IDs and names, a SNOMED CT RF2 folder or zip, or "hp", a download.

    Further sources add to the first. `language` picks RF2's language reference sets, as in "en-GB".
    Each kind of defect that was worked around gives one `OntologyWarning`.
    """
    defects = Defects()
    with TemporaryDirectory(prefix="ontolink-") as scratch:
        paths = [_locate(each, Path(scratch)) for each in (source, *more)]
        releases = [path.is_dir() or path.suffix.lower() == ".zip" for path in paths]
        if all(releases):
            from ontolink.indexer.sources.rf2 import read_rf2

            ontology = read_rf2(paths, language, Path(scratch), defects)
        elif any(releases):
            raise OntologyError(
                "An RF2 release can be joined only with other RF2 releases. Add wording with --synonyms."
            )
        elif language:
            raise OntologyError(f"A language can be chosen only for a SNOMED CT RF2 release, not for {paths[0].name}.")
        else:
            ontology = _read_files(paths, defects)
    ontology.concepts = mend(ontology.concepts, defects)
    if all(concept.obsolete for concept in ontology.concepts.values()):
        raise OntologyError(f"{source} holds no live concept with a name.")
    defects.warn(paths[0].name)
    return ontology


def _locate(source: Source, scratch: Path) -> Path:
    path = Path(source)
    if source == "hp" or (path == Path("hp") and not path.exists()):
        return download_hpo(scratch)
    if not path.exists():
        advice = " Download it and name the file." if ":/" in os.fspath(source) else ""
        raise OntologyError(f"There is no file or folder {source}.{advice}")
    if path.name.removeprefix("x").startswith(("sct2_", "der2_")) and path.is_file():
        raise OntologyError(f"{path} is one file of an RF2 release. Name the release's folder or zip.")
    return path


def _read_files(paths: Sequence[Path], defects: Defects) -> Ontology:
    digest = hashlib.sha256()
    parts = []
    own: set[str] = set()
    concepts: dict[str, Concept] = {}
    for path in paths:
        data = content(path)
        digest.update(data)
        if inner_suffix(path) in _TABLES and b"\n[Term]" not in data:
            parts.append(read_table(path, defects))
            theirs = set(parts[-1].concepts)
        else:
            parts.append(read_document(text_of(data, path).encode(), path.name, defects))
            theirs = _own_ids(parts[-1])
        own |= theirs
        # An imported copy of a term never replaces the term as its own ontology gives it.
        concepts |= {key: term for key, term in parts[-1].concepts.items() if key in theirs or key not in concepts}
    whole = Ontology(parts[0].name, parts[0].release or "unversioned", digest.hexdigest(), concepts)
    _drop_imported(whole, own, defects)
    return whole


def _own_ids(part: Ontology) -> set[str]:
    """The IDs whose prefix is the ontology's name, or all where none is (MEDIC has MESH and OMIM IDs)."""
    names = {part.name, part.name.split("-")[0]}
    own = {concept_id for concept_id in part.concepts if concept_id.partition(":")[0].lower() in names}
    return own or set(part.concepts)


def _drop_imported(ontology: Ontology, own: set[str], defects: Defects) -> None:
    """Leaves out the terms copied in from other ontologies, unless they are filed below one of its own."""
    imported = ontology.concepts.keys() - own
    if not imported:
        return
    concepts = ontology.concepts
    children = replace(ontology).children  # On a copy, as the property is cached.
    pending = list(own)
    while pending:
        adopted = imported.intersection(children.get(pending.pop(), ()))
        imported -= adopted
        pending += adopted
    for concept_id in sorted(imported):
        defects.add("left out terms imported from other ontologies", concept_id)
    ontology.concepts = {
        concept.id: concept._replace(parents=tuple(parent for parent in concept.parents if parent not in imported))
        for concept in concepts.values()
        if concept.id not in imported
    }
