"""Readers that turn an ontology's files into an `Ontology`, and a user's lists into additions to one."""

from ontolink.indexer.sources.hpo import bundled_hpo
from ontolink.indexer.sources.local import add_synonyms, read_concept_list
from ontolink.indexer.sources.read import read_ontology

__all__ = ["add_synonyms", "bundled_hpo", "read_concept_list", "read_ontology"]
