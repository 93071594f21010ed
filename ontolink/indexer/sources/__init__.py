"""Readers that turn an ontology's files into an `Ontology`."""

from ontolink.indexer.sources.hpo import bundled_hpo
from ontolink.indexer.sources.read import read_ontology

__all__ = ["bundled_hpo", "read_ontology"]
