"""Metrics, baselines, experiments and reports."""
