"""Corpus runs: notes are linked in batches, kept in the store as they finish, and resumed after a break.

`run.link_corpus` is the entry point.
"""
