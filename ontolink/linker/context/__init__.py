"""Decides from the words around a mention whether it is present, in whom, and where in the note it stands."""

from ontolink.linker.context.assess import Context, Contexts, assess, assess_batch, pieces_of, section_name
from ontolink.linker.context.cues import section_names

__all__ = ["Context", "Contexts", "assess", "assess_batch", "pieces_of", "section_name", "section_names"]
