"""The reader: a small cross-encoder that tells what a text says of a concept. It is the default model on a CPU."""
