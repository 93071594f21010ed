"""Ontologies in, an index folder out."""
