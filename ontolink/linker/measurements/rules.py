"""An ontology's rules for measurements: what is measured, and which concept an abnormal value means."""

from functools import cache
from typing import NamedTuple

from ontolink.files import DATA
from ontolink.language.word_lists import TOKEN


class Measure(NamedTuple):
    """The concepts for the sides "low" and "high", in general and for a measurement made at birth."""

    concepts: dict[str, str]
    at_birth: dict[str, str]
    score: float = 0.0


class MeasurementRules(NamedTuple):
    """A value is abnormal from `sd` standard deviations on, or beyond `centile` on either side.

    `clues` has one word of every name that leads to a concept.
    """

    measures: dict[tuple[str, ...], Measure]
    first_words: frozenset[str]
    clues: frozenset[bytes]
    sd: float
    centile: float


@cache
def load_rules(ontology_name: str) -> MeasurementRules | None:
    """The rules that ship for an ontology, or None if there are none."""
    paths = {path.parent.name: path for path in DATA.glob("*/measurements.toml")}
    if ontology_name not in paths:
        return None
    import tomllib

    table = tomllib.loads(paths[ontology_name].read_text(encoding="utf-8"))
    measures = {}
    for entry in table["measure"]:
        concepts = {side: entry[side] for side in ("low", "high") if side in entry}
        score = entry.get("score", table["score"])
        for name in entry["names"]:
            measures[tuple(TOKEN.findall(name))] = Measure(concepts, entry.get("at_birth", concepts), score)
    clues = frozenset(max(name, key=len).encode() for name, measure in measures.items() if measure.concepts)
    return MeasurementRules(measures, frozenset(name[0] for name in measures), clues, table["sd"], table["centile"])
