"""Learning from labelled notes: the shipped scorer, and `ontolink train`."""
