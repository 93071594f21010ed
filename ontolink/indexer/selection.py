"""Which of an ontology's concepts an index links to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from ontolink.errors import OntologyError
from ontolink.indexer.ontology import Ontology
from ontolink.indexer.profile import default_roots


@dataclass(frozen=True)
class Selection:
    """A concept must meet every condition that is given.

    Attributes:
        roots: It is below one of these. With none, the ontology's default applies.
        tags: It has one of these semantic tags.
        allowed: It is one of these.
        excluded: It is none of these.
    """

    roots: Sequence[str] = ()
    tags: Sequence[str] = ()
    allowed: Collection[str] | None = None
    excluded: Collection[str] = ()

    @classmethod
    def of(cls, manifest: Mapping[str, Any]) -> "Selection":
        """The selection that an index was built with."""
        return cls(*(manifest[field.name] for field in fields(cls)))

    def resolved(self, ontology: Ontology) -> "Selection":
        """The same choice in this release's IDs."""

        def live(ids: Collection[str]) -> list[str]:
            return sorted({found for concept_id in ids if (found := ontology.resolve(concept_id))})

        for root in self.roots:
            if not ontology.resolve(root):
                raise OntologyError(f"the root {root} is not a live concept of {ontology.name}")
        known = {concept.tag for concept in ontology.concepts.values()}
        if unknown := [tag for tag in self.tags if tag not in known]:
            have = ", ".join(sorted(known - {""})) or "none"
            raise OntologyError(f"no concept has the semantic tag {unknown[0]!r}. The tags of this ontology: {have}.")
        allowed = None if self.allowed is None else live(self.allowed)
        return Selection(live(self.roots) or default_roots(ontology), list(self.tags), allowed, live(self.excluded))

    def ids(self, ontology: Ontology) -> list[str]:
        """The chosen concepts, sorted. A root is a heading for its branch, and is linked only if nothing is below."""
        chosen = {concept.id for concept in ontology.concepts.values() if not concept.obsolete}
        if self.roots:
            chosen &= set().union(*(ontology.descendants(root) or {root} for root in self.roots))
        if self.tags:
            chosen = {concept_id for concept_id in chosen if ontology.concepts[concept_id].tag in self.tags}
        if self.allowed is not None:
            chosen &= set(self.allowed)
        if not (chosen := chosen - set(self.excluded)):
            raise OntologyError("no concept is left to link to: check the roots, tags and lists of concepts")
        return sorted(chosen)
