"""Running the same notes under several settings, and keeping each as a run."""
