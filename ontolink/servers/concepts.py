"""Looking a concept up by its ID."""

from collections.abc import Iterable
from dataclasses import dataclass

from ontolink.formats.labels import concept_id as usual_spelling
from ontolink.indexer.index import Index


@dataclass(frozen=True)
class Relative:
    concept_id: str
    label: str


@dataclass(frozen=True)
class ConceptDetails:
    """A live concept. It is not `linkable` if it lies outside the part of the ontology that the index covers."""

    concept_id: str
    label: str
    definition: str
    synonyms: list[str]
    parents: list[Relative]
    children: list[Relative]
    linkable: bool


def look_up(index: Index, concept_id: str) -> ConceptDetails | None:
    """The concept that an ID stands for today. An old ID gives its replacement."""
    ontology, spelt = index.ontology, usual_spelling(concept_id) or ""
    found = ontology.resolve(spelt) or ontology.resolve(spelt.upper())
    if found is None:
        return None

    def named(ids: Iterable[str]) -> list[Relative]:
        return sorted((Relative(id, ontology.concepts[id].label) for id in ids), key=lambda each: each.label.lower())

    concept = ontology.concepts[found]
    return ConceptDetails(
        found,
        concept.label,
        concept.definition,
        list(dict.fromkeys(synonym.text for synonym in concept.synonyms if synonym.text != concept.label)),
        named(concept.parents),
        named(ontology.children.get(found, ())),
        found in index.numbers,
    )
