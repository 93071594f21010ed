"""Turns values into findings: laboratory results, vital signs, growth, milestones and the length of a pregnancy."""

from ontolink.linker.measurements.find import find_measurements
from ontolink.linker.measurements.rules import Measurement, MeasurementRules, load_rules

__all__ = ["Measurement", "MeasurementRules", "find_measurements", "load_rules"]
