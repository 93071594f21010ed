"""From tokens to scored candidates: spans, their nearest concepts, and probabilities."""
