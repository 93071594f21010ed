"""Works around the defects that published ontologies have, and reports each kind once."""

import re
import warnings
from collections import defaultdict
from collections.abc import Mapping

from ontolink.errors import OntologyWarning
from ontolink.indexer.ontology import Concept


class Defects:
    """Collects examples by kind of defect. A kind says what was wrong and what was done about it."""

    def __init__(self) -> None:
        self._examples: dict[str, dict[str, None]] = defaultdict(dict)

    def add(self, kind: str, example: str) -> None:
        self._examples[kind][example] = None

    def warn(self, source: str) -> None:
        for kind, examples in self._examples.items():
            shown = ", ".join(list(examples)[:3]) + (f" and {len(examples) - 3:,} more" if len(examples) > 3 else "")
            warnings.warn(f"{source}: {kind} ({shown})", OntologyWarning, stacklevel=3)


def mend(concepts: Mapping[str, Concept], defects: Defects) -> dict[str, Concept]:
    """The concepts with what `Ontology` promises: parents are live and form no cycle, and no alt ID is live."""
    live = {concept.id for concept in concepts.values() if not concept.obsolete}
    known = {*concepts, *(alt_id for concept in concepts.values() for alt_id in concept.alt_ids)}
    mended = {}
    for concept in concepts.values():
        if not known.issuperset((*concept.parents, *concept.replaced_by, *concept.consider)):
            concept = _respelt(concept, known)
        for target in concept.replaced_by:
            if target not in known:
                defects.add("cannot follow replacements that are outside the file", f"{concept.id} to {target}")
        if concept.obsolete:
            concept = concept._replace(parents=())
        elif not live.issuperset(concept.parents) or not live.isdisjoint(concept.alt_ids):
            for parent in concept.parents:
                if parent not in live:
                    kind = "are obsolete" if parent in concepts else "are outside the file"
                    defects.add(f"ignored parents that {kind}", parent)
            for alt_id in concept.alt_ids:
                if alt_id in live:
                    kind = "the term's own ID" if alt_id == concept.id else "another live term's ID"
                    defects.add(f"ignored alt IDs that are {kind}", alt_id)
            concept = concept._replace(
                parents=tuple(parent for parent in concept.parents if parent in live),
                alt_ids=tuple(alt_id for alt_id in concept.alt_ids if alt_id not in live),
            )
        mended[concept.id] = concept
    _cut_cycles(mended, defects)
    return mended


def spellings(text: str) -> list[str]:
    """An ID as written, and as it may be meant: hp:0001250, HP_0001250, an IRI, SNOMEDCT:22298006."""
    curie = re.sub(r"\s*[:_]\s*", ":", text.rsplit("/", 1)[-1].removeprefix("obo:"), count=1)
    return [text, curie, curie.upper(), re.sub(r"(?i)^(?:sctid|sct|snomed\w*)(?::us)?:", "", curie)]


def _respelt(concept: Concept, known: set[str]) -> Concept:
    """The concept with the IDs that it refers to spelt as the ontology has them."""

    def respelt(ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(next((form for form in spellings(id) if form in known), id) for id in ids))

    return concept._replace(
        parents=respelt(concept.parents), replaced_by=respelt(concept.replaced_by), consider=respelt(concept.consider)
    )


def _cut_cycles(concepts: dict[str, Concept], defects: Defects) -> None:
    """Walks down from the roots and cuts each link that leads back up, so a cycle stays attached to its root."""
    children = defaultdict(list)
    for concept in concepts.values():
        for parent in concept.parents:
            children[parent].append(concept.id)
    seen: set[str] = set()
    for start in sorted(concepts, key=lambda concept_id: bool(concepts[concept_id].parents)):
        if start in seen:
            continue
        seen.add(start)
        path = {start: iter(children.get(start, ()))}
        while path:
            parent = next(reversed(path))
            child = next(path[parent], None)
            if child is None:
                path.popitem()
            elif child in path:
                defects.add("cut is-a links that close a cycle", f"{child} is_a {parent}")
                kept = tuple(other for other in concepts[child].parents if other != parent)
                concepts[child] = concepts[child]._replace(parents=kept)
            elif child not in seen:
                seen.add(child)
                path[child] = iter(children.get(child, ()))
