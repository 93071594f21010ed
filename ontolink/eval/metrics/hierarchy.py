"""Distances in the is-a hierarchy."""

from ontolink.indexer.ontology import Ontology


class Hierarchy:
    """Depths and paths between the live concepts of an ontology."""

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self._above: dict[str, dict[str, int]] = {}

    def steps_up(self, concept_id: str) -> dict[str, int]:
        """The fewest steps from a concept to each of its ancestors, and 0 to itself."""
        if concept_id not in self._above:
            steps = {concept_id: 0}
            queue = [concept_id]
            for current in queue:
                for parent in self.ontology.concepts[current].parents:
                    if parent not in steps:
                        steps[parent] = steps[current] + 1
                        queue.append(parent)
            self._above[concept_id] = steps
        return self._above[concept_id]

    def depth(self, concept_id: str) -> int:
        """The fewest steps to a concept that has no parent."""
        concepts = self.ontology.concepts
        return min(steps for above, steps in self.steps_up(concept_id).items() if not concepts[above].parents)

    def path_length(self, first: str, second: str) -> int | None:
        """The fewest steps up from one concept and down to the other, or None if they share no ancestor."""
        up, down = self.steps_up(first), self.steps_up(second)
        return min((up[shared] + down[shared] for shared in up.keys() & down.keys()), default=None)

    def relation(self, predicted: str, gold: str) -> str:
        """What a wrong concept is to the right one."""
        if steps := self.steps_up(gold).get(predicted):
            return "parent" if steps == 1 else "ancestor"
        if steps := self.steps_up(predicted).get(gold):
            return "child" if steps == 1 else "descendant"
        return "sibling" if self.path_length(predicted, gold) == 2 else "unrelated"
