"""Decides from the words around a mention whether it is present, and in whom."""

from ontolink.linker.context.assess import Context, assess
from ontolink.linker.context.sections import section_name, section_names

__all__ = ["Context", "assess", "section_name", "section_names"]
