"""Scores of predicted mentions against gold ones."""

from ontolink.eval.metrics.pairs import Rules
from ontolink.eval.metrics.scores import compare, evaluate

__all__ = ["Rules", "compare", "evaluate"]
