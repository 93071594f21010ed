"""Linkers in which a model writes the IDs. They are for comparison: their IDs are never checked or repaired."""

from ontolink.eval.baselines.answers import Answer, Outcome
from ontolink.eval.baselines.prompted import Baselines

__all__ = ["Answer", "Baselines", "Outcome"]
