"""A user's own synonyms and lists of concepts, checked against an ontology."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ontolink.errors import OntologyError
from ontolink.indexer.ontology import Ontology, Synonym
from ontolink.indexer.sources.defects import Defects, spellings
from ontolink.indexer.sources.rows import read_ids, read_records, split_list
from ontolink.indexer.sources.table import NAME_COLUMNS, SYNONYM_COLUMNS

_WORDING = (*SYNONYM_COLUMNS, "phrase", "wording", "localterm", "localname", "mention", "text", "term", *NAME_COLUMNS)


def add_synonyms(ontology: Ontology, path: str | os.PathLike[str]) -> Ontology:
    """A copy of the ontology with the synonyms in a table of IDs and wording, which get the type "local"."""
    defects = Defects()
    records = read_records(Path(path), {"text": _WORDING}, defects)
    ids = _resolve([(line, record["id"]) for line, record in records], ontology, Path(path), defects)
    added: dict[str, list[Synonym]] = defaultdict(list)
    for concept_id, (_, record) in zip(ids, records, strict=True):
        if concept_id:
            added[concept_id] += (Synonym(text, "EXACT", "local") for text in split_list(record["text"]))
    if not any(added.values()):
        raise OntologyError(f"{path} holds no synonym for a live concept.")
    concepts = dict(ontology.concepts)
    for concept_id, synonyms in added.items():
        concept = concepts[concept_id]
        concepts[concept_id] = concept._replace(synonyms=tuple(dict.fromkeys((*concept.synonyms, *synonyms))))
    return replace(ontology, concepts=concepts)


def read_concept_list(path: str | os.PathLike[str], ontology: Ontology) -> set[str]:
    """The live concepts that a list or table of IDs names."""
    defects = Defects()
    ids = set(filter(None, _resolve(read_ids(Path(path), defects), ontology, Path(path), defects)))
    if not ids:
        raise OntologyError(f"{path} names no live concept of {ontology.name}.")
    return ids


def _resolve(written: Sequence[tuple[int, str]], ontology: Ontology, path: Path, defects: Defects) -> list[str | None]:
    """Today's ID for each one. An unknown ID is an error; an obsolete one with no replacement gives None."""
    unknown = []
    resolved = []
    for line, text in written:
        known = next((form for form in spellings(text) if form in ontology.concepts or ontology.resolve(form)), None)
        current = ontology.resolve(known) if known else None
        if known is None:
            unknown.append(f"{text[:40]} (line {line})")
        elif current is None:
            defects.add("left out obsolete IDs that have no replacement", known)
        elif current != known:
            defects.add("followed old IDs to today's", f"{known} to {current}")
        resolved.append(current)
    if unknown:
        more = f" and {len(unknown) - 5:,} more" if len(unknown) > 5 else ""
        raise OntologyError(
            f"{path} has IDs that {ontology.name} {ontology.release} lacks: {', '.join(unknown[:5])}{more}."
        )
    defects.warn(path.name)
    return resolved
