"""A store's experiments as one HTML file that needs nothing else."""
