"""Expands abbreviations: those that a note defines, and common clinical ones."""

from ontolink.text.abbreviations.defined import LONGEST_SHORT_FORM, defined_in
from ontolink.text.abbreviations.table import AbbreviationTable, load_table

__all__ = ["LONGEST_SHORT_FORM", "AbbreviationTable", "defined_in", "load_table"]
