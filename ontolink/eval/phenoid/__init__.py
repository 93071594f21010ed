"""PhenoID (Weissenbacher et al.), as a trained baseline: a token tagger, then a classifier over concepts."""
