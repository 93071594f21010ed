"""The prompts of the baselines. They describe what an ID looks like and show none, because a model would copy it."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from ontolink.eval.passages import around
from ontolink.indexer.ontology import Ontology
from ontolink.records import Candidate, Mention

Form = Literal["offsets", "occurrence"]
"""How a line of a whole-note answer says where its words are."""

CONTEXT_CHARS = 300
PREFIXES_NAMED = 3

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


class Prompts:
    """Prompts for the concepts of one index."""

    def __init__(self, ontology: Ontology, ids: Sequence[str], count: str = "present") -> None:
        titles = tomllib.loads(Path(__file__).with_name("titles.toml").read_text(encoding="utf-8"))
        self.title: str = titles.get(ontology.name, f"the {ontology.name.upper()} ontology")
        self._scope = _SCOPE[count]
        self._id, self._starting = _describe_ids(ids)

    def whole_note(self, text: str, form: Form) -> str:
        columns, meaning = _FIELDS[form]
        return (
            f"Note: {text}\n\nList every clinical finding in this note. {self._scope} "
            f"Write one line for each and nothing else, in the form {columns}. "
            f"WORDS are copied exactly from the note. {meaning} "
            f"ID is the {self._id} that {self.title} has for the finding{self._starting}. "
            "If there is no finding, write NONE."
        )

    def extract(self, text: str) -> str:
        """Asks for the findings' words alone."""
        return f"Note: {text}\n\nList the clinical findings in this note, one a line, in its own words. {self._scope}"

    def term(self, words: str) -> str:
        """Asks for the ID of a term from memory."""
        return f'Give the {self._id} that {self.title} has for "{words}". Reply with the ID alone{self._starting}.'

    def recall(self, text: str, mention: Mention) -> str:
        """Asks for a mention's ID from memory. The model may decline, so no invented ID is forced out of it."""
        note = around(text, mention.spans, CONTEXT_CHARS)
        return f"Reply NONE if no concept fits.\n\nNote: {note}\n\n{self.term(mention.text)}"

    def select(self, text: str, mention: Mention, candidates: Sequence[Candidate]) -> str:
        """Asks for a mention's ID, given the concepts that were retrieved."""
        options = "\n".join(f'The ID of "{each.label}" is {each.concept_id}.' for each in candidates)
        return (
            f"Note: {around(text, mention.spans, CONTEXT_CHARS)}\n\nIn {self.title}:\n{options}\n\n"
            f'What is the ID of "{mention.text}"? Reply with one of these IDs, or with NONE if none fits.'
        )


def _describe_ids(ids: Sequence[str]) -> tuple[str, str]:
    """What to call an ID, and a clause on how it starts: for HPO, `7-digit ID` and `, starting with "HP:"`."""
    stems = [concept_id.rstrip("0123456789") for concept_id in ids]
    lengths = {len(concept_id) - len(stem) for concept_id, stem in zip(ids, stems, strict=True)}
    name = f"{min(lengths)}-digit ID" if len(lengths) == 1 and min(lengths) else "ID" if any(stems) else "numeric ID"
    prefixes = Counter(concept_id[: concept_id.find(":") + 1] for concept_id in ids)
    named = " or ".join(f'"{prefix}"' for prefix, _ in prefixes.most_common(PREFIXES_NAMED) if prefix)
    return name, named and f", starting with {named}"
