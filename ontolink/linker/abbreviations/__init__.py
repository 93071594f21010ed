"""Expands abbreviations: those that a note defines, and common clinical ones."""

from ontolink.linker.abbreviations.defined import LONGEST_SHORT_FORM, defined_in
from ontolink.linker.abbreviations.table import Table, load_table

__all__ = ["LONGEST_SHORT_FORM", "Table", "defined_in", "load_table"]
