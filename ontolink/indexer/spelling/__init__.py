"""The tables that spelling repair reads, made when an index is built."""
