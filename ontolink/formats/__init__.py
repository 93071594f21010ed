"""Notes in, results out."""
