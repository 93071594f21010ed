"""What ontolink knows of a language: its words, sentences and word lists."""
