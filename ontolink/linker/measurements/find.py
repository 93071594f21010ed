"""Finds the names in a note that may have a value, and hands each to the reader of its kind."""

from ontolink.linker.measurements.ages import read_gestation, read_milestone
from ontolink.linker.measurements.growth import read_growth
from ontolink.linker.measurements.results import read_results
from ontolink.linker.measurements.rules import Measurement, MeasurementRules, Name
from ontolink.records import Span


def find_measurements(text: str, rules: MeasurementRules) -> list[Measurement]:
    """The measurements of a note, in order."""
    analytes: list[tuple[Span, Name]] = []
    growth: list[Span] = []
    found: list[Measurement | None] = []
    for start, end, number in rules.scanner(text):
        name = rules.names[number]
        if name.analytes and (not name.spellings or text[start:end] in name.spellings):
            analytes.append(((start, end), name))
        if name.is_growth:
            growth.append((start, end))
        if name.milestone:
            found.append(read_milestone(text, (start, end), name.milestone))
        if name.is_birth:
            found.append(read_gestation(text, (start, end), rules.gestation))
    if analytes:
        found += read_results(text, analytes)
    if growth:
        found += read_growth(text, growth, rules.growth)
    # Two rules can give one finding: "BMI 34 (>99th centile)", or "delivery: born at 30 weeks".
    distinct: list[Measurement] = []
    ends: dict[str | None, int] = {}
    for new in sorted(filter(None, found), key=lambda measurement: measurement.spans):
        if new.concept_id is None or new.spans[0][0] >= ends.get(new.concept_id, 0):
            distinct.append(new)
            ends[new.concept_id] = new.spans[-1][1]
    return distinct
