"""The prompts of the baselines. One that asks for an ID names the ontology and shows what an answer looks like."""

import heapq
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ontolink.eval.passages import around
from ontolink.indexer.ontology import Concept, Ontology
from ontolink.records import Candidate, Mention

Form = Literal["offsets", "occurrence"]
"""How a line of a whole-note answer says where its words are."""

CONTEXT_CHARS = 300

_FIELDS = {
    "offsets": ("WORDS | START | END | ID", "START and END count characters from 0; END is just past the last one."),
    "occurrence": (
        "WORDS | OCCURRENCE | ID",
        "OCCURRENCE is 1 for the first time those words appear in the note, 2 for the second, and so on.",
    ),
}
_SCOPE = {
    "present": "Leave out findings that are normal or denied.",
    "all": "Include findings that are denied.",
}


def title(ontology: Ontology) -> str:
    titles = tomllib.loads(Path(__file__).with_name("titles.toml").read_text(encoding="utf-8"))
    return str(titles.get(ontology.name, f"the {ontology.name.upper()} ontology"))


class Prompts:
    """Prompts for one index. The worked examples are its short-named concepts with the most synonyms."""

    def __init__(self, ontology: Ontology, ids: Sequence[str], count: str = "present") -> None:
        self._title = title(ontology)
        self._scope = _SCOPE[count]
        concepts = (ontology.concepts[concept_id] for concept_id in ids)
        self.examples = heapq.nsmallest(2, concepts, key=lambda c: (len(c.label) > 20, -len(c.synonyms), c.id))

    def whole_note(self, text: str, form: Form) -> str:
        columns, meaning = _FIELDS[form]
        example = _example_note(self.examples)
        lines = "\n".join(_example_line(example, concept, form) for concept in self.examples)
        return (
            f"List every clinical finding in the note, with its ID in {self._title}. {self._scope}\n"
            f"Write one line for each finding and nothing else, in the form {columns}. "
            f"WORDS are copied exactly from the note. {meaning} If there is no finding, write NONE.\n\n"
            f"Example note: {example}\nExample answer:\n{lines}\n\n"
            f"Now answer for this note.\nNote: {text}\nAnswer:"
        )

    def extract(self, text: str) -> str:
        """Asks for the findings' words alone. Small models copy a worked example here, so it has none."""
        return f"Note: {text}\n\nList the clinical findings in this note, one a line, in its own words. {self._scope}"

    def recall(self, text: str, mention: Mention) -> str:
        """Asks for a mention's ID from memory."""
        example = self.examples[0]
        return (
            f"Give the ID in {self._title} of a finding in a clinical note. "
            "Reply with the ID alone, or with NONE if no concept fits.\n\n"
            f"Example finding: {example.label.lower()}\nExample answer: {example.id}\n\n"
            f"Note: {around(text, mention.spans, CONTEXT_CHARS)}\nFinding: {mention.text}\nAnswer:"
        )

    def select(self, text: str, mention: Mention, candidates: Sequence[Candidate]) -> str:
        """Asks for a mention's ID, given the concepts that were retrieved."""
        options = "\n".join(f'The ID of "{each.label}" is {each.concept_id}.' for each in candidates)
        return (
            f"Note: {around(text, mention.spans, CONTEXT_CHARS)}\n\nIn {self._title}:\n{options}\n\n"
            f'What is the ID of "{mention.text}"? Reply with one of these IDs, or with NONE if none fits.'
        )


def _example_note(concepts: Sequence[Concept]) -> str:
    return f"Examination shows {' and '.join(concept.label.lower() for concept in concepts)}."


def _example_line(note: str, concept: Concept, form: Form) -> str:
    words = concept.label.lower()
    start = note.index(words)
    place = f"{start} | {start + len(words)}" if form == "offsets" else "1"
    return f"{words} | {place} | {concept.id}"
