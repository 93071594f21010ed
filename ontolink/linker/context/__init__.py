"""Decides from the words around a mention whether it is present, in whom, and where in the note it stands."""

from ontolink.linker.context.assess import Context, Contexts, assess, assess_batch, pieces_of, section_name
from ontolink.linker.context.cues import LIFE_STAGES, SEVERITIES, SIDES, section_names
from ontolink.linker.context.subject import SUBJECTS
from ontolink.linker.context.units import STATUSES

__all__ = [
    "LIFE_STAGES",
    "SEVERITIES",
    "SIDES",
    "STATUSES",
    "SUBJECTS",
    "Context",
    "Contexts",
    "assess",
    "assess_batch",
    "pieces_of",
    "section_name",
    "section_names",
]
