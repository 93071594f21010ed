"""Spelling repair: from a word that the ontology lacks to the words that its writer may have meant."""

from ontolink.retriever.spelling.speller import METHODS, Repair, Speller

__all__ = ["METHODS", "Repair", "Speller"]
