"""The settings that an experiment compares."""

from typing import Literal, NamedTuple

Task = Literal["notes", "spans"]
"""Find and link the mentions of whole notes, or link the gold's own spans."""

TASKS: dict[Task, str] = {"notes": "Whole notes", "spans": "Given spans"}
_BOTH: tuple[Task, ...] = ("notes", "spans")


class Setting(NamedTuple):
    """`title` names the setting within a sentence, and `summary` explains it. In a `free` one, IDs can be invented."""

    title: str
    summary: str
    tasks: tuple[Task, ...] = _BOTH
    needs_model: bool = True
    free: bool = False


SETTINGS = {
    "oracle": Setting(
        "the model writing from memory",
        "The language model is shown a finding in its note, and writes the ID from memory.",
        ("spans",),
        free=True,
    ),
    "end-to-end": Setting(
        "the model alone with offsets",
        "The language model reads the note, and writes each finding's words, character offsets and ID from memory.",
        ("notes",),
        free=True,
    ),
    "mention": Setting(
        "the model alone with quotations",
        "The language model reads the note, and writes each finding's words, which occurrence it means, and the ID.",
        ("notes",),
        free=True,
    ),
    "rag": Setting(
        "the model shown search results",
        "The language model sees the nearest concepts that a search found, and then writes any ID that it likes. "
        "On whole notes it first lists the findings itself.",
        free=True,
    ),
    "grammar": Setting(
        "the model held to real IDs",
        "The language model writes the ID from memory, under a grammar that allows only IDs that exist. "
        "On whole notes it first lists the findings itself.",
    ),
    "retrieval": Setting(
        "ontolink with no model", "ontolink's search and scorer decide alone, as with --model none.", needs_model=False
    ),
    "pick": Setting(
        "ontolink obeying the model",
        "ontolink finds the candidates, and the language model picks one under a grammar. Its pick is always taken.",
    ),
    "shipped": Setting(
        "ontolink itself",
        "What the link command does with the same options. A language model's vote has only the weight it has earned.",
    ),
    "phenoid": Setting(
        "PhenoID",
        "A published method that is trained on labelled notes: one network marks findings, and another names them.",
        needs_model=False,
    ),
}
OURS = ("shipped", "retrieval", "pick")
"""The settings that are ontolink's own linker."""


def setting_named(name: str | None) -> Setting:
    """The setting of a run. PhenoID's runs add their schema to its name."""
    return SETTINGS.get(name or "") or SETTINGS["phenoid"]
