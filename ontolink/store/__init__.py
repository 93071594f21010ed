"""Runs in DuckDB."""
