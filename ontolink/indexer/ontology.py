"""An ontology as plain records, whatever file it came from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

Scope = Literal["EXACT", "RELATED", "BROAD", "NARROW"]


class Synonym(NamedTuple):
    """`type` is the ontology's own word for it ("layperson", "abbreviation"), or "local" for a user's wording."""

    text: str
    scope: Scope = "EXACT"
    type: str | None = None
    case_sensitive: bool = False


class Concept(NamedTuple):
    """`tag` is SNOMED's semantic tag. `consider` holds suggested successors, which are never followed."""

    id: str
    label: str
    synonyms: tuple[Synonym, ...] = ()
    definition: str = ""
    parents: tuple[str, ...] = ()
    alt_ids: tuple[str, ...] = ()
    obsolete: bool = False
    replaced_by: tuple[str, ...] = ()
    consider: tuple[str, ...] = ()
    tag: str = ""


@dataclass
class Ontology:
    """One release of an ontology, obsolete concepts included. Parents are live concepts, and form no cycle.

    `name` is its short lower-case name ("hp", "snomedct"), and `sha256` the hash of its source.
    """

    name: str
    release: str
    sha256: str
    concepts: dict[str, Concept] = field(repr=False)

    def is_live(self, concept_id: str) -> bool:
        concept = self.concepts.get(concept_id)
        return concept is not None and not concept.obsolete

    def resolve(self, concept_id: str) -> str | None:
        """The live concept that an ID stands for today, through alt IDs and replacements, or None."""
        seen = set()
        while not self.is_live(concept_id):
            if concept_id in seen or concept_id not in self._successors:
                return None
            seen.add(concept_id)
            concept_id = self._successors[concept_id]
        return concept_id

    def ancestors(self, concept_id: str) -> set[str]:
        """The concepts above one, itself left out."""
        return _reach(self.concepts[concept_id].parents, lambda found: self.concepts[found].parents)

    def descendants(self, concept_id: str) -> set[str]:
        """The live concepts below one, itself left out."""
        return _reach(self.children.get(concept_id, ()), lambda found: self.children.get(found, ()))

    @cached_property
    def children(self) -> dict[str, list[str]]:
        children = defaultdict(list)
        for concept in self.concepts.values():
            if not concept.obsolete:
                for parent in concept.parents:
                    children[parent].append(concept.id)
        return dict(children)

    @cached_property
    def _successors(self) -> dict[str, str]:
        concepts = self.concepts.values()
        replaced = {c.id: c.replaced_by[0] for c in concepts if c.obsolete and c.replaced_by}
        return replaced | {old: c.id for c in concepts if not c.obsolete for old in c.alt_ids}


def _reach(start: Iterable[str], step: Callable[[str], Sequence[str]]) -> set[str]:
    found = set(start)
    pending = list(found)
    while pending:
        for other in step(pending.pop()):
            if other not in found:
                found.add(other)
                pending.append(other)
    return found
