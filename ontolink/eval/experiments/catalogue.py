"""The settings that an experiment compares."""

from typing import Literal, NamedTuple

Task = Literal["notes", "spans"]
"""Find and link the mentions of whole notes, or link the gold's own spans."""

TASKS: dict[Task, str] = {"notes": "Whole notes", "spans": "Given spans"}
_BOTH: tuple[Task, ...] = ("notes", "spans")


class Setting(NamedTuple):
    summary: str
    tasks: tuple[Task, ...] = _BOTH
    needs_model: bool = True


SETTINGS = {
    "oracle": Setting("The model writes the ID of each given span from memory.", ("spans",)),
    "end-to-end": Setting("The model writes each finding's words, offsets and ID.", ("notes",)),
    "mention": Setting("The model writes each finding's words, occurrence number and ID.", ("notes",)),
    "rag": Setting("The model extracts mentions, sees the top five concepts and writes an ID freely."),
    "grammar": Setting("The model extracts mentions and writes an ID under a grammar of every ID. No retrieval."),
    "retrieval": Setting("ontolink's retrieval and scorer, with no language model.", needs_model=False),
    "pick": Setting("ontolink, with the model's pick among the candidates taken as it is."),
    "shipped": Setting("ontolink as shipped: the model's vote on unsure mentions weighs what it has earned."),
    "phenoid": Setting("A token tagger and a classifier over concepts, trained on labelled notes.", needs_model=False),
}
