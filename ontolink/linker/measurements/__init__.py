"""Turns growth measurements given as centiles or standard deviations into findings."""

from ontolink.linker.measurements.find import Measurement, find_measurements
from ontolink.linker.measurements.rules import MeasurementRules, load_rules

__all__ = ["Measurement", "MeasurementRules", "find_measurements", "load_rules"]
