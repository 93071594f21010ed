"""A note in, its mentions out."""
