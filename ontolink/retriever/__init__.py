"""A phrase in, its nearest concepts out."""
