"""An ontology's rules for measurements: what is measured, and which concept an abnormal value means."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ontolink.files import DATA
from ontolink.language.word_lists import TOKEN
from ontolink.linker.measurements.scanner import Scanner, build_scanner
from ontolink.linker.measurements.words import word_lists
from ontolink.records import Span

ANY_SPECIMEN = "any"

Bands = Sequence[tuple[float, float, str]]
"""The least and the greatest value that mean a concept, and that concept."""

_CLUES = ("high", "low", "normal", "higher", "lower", "multiples", "number-words", "centiles")
_LINKS = (
    *("links", "qualifiers", "age-links", "joints", "range", "up-to", "from"),
    *("specimen blood", "specimen urine", "specimen csf", "specimen other"),
)
_NO_LETTER = re.compile(r"[\W_]+")


class Measurement(NamedTuple):
    """A value and the finding that it shows. A normal or unflagged one has no concept: its words name no finding."""

    concept_id: str | None
    spans: tuple[Span, ...]
    score: float


class Measure(NamedTuple):
    """A measure of growth: the concepts for the sides "low" and "high", in general and at birth."""

    concepts: dict[str, str]
    at_birth: dict[str, str]
    score: float = 0.0


class Analyte(NamedTuple):
    """A laboratory test or a vital sign. The data files explain the fields."""

    concepts: dict[str, str]
    notes: Sequence[str] = ()
    units: Sequence[str] = ()
    bands: Bands = ()
    second: Bands = ()


class Milestone(NamedTuple):
    late: float
    concept: str


@dataclass
class Name:
    """What a name stands for. `analytes` go by specimen. If there are `spellings`, an analyte needs one of them."""

    analytes: dict[str, Analyte] = field(default_factory=dict)
    spellings: set[str] = field(default_factory=set)
    milestone: Milestone | None = None
    is_growth: bool = False
    is_birth: bool = False


class GrowthRules(NamedTuple):
    """A value is abnormal from `sd` standard deviations on, or beyond `centile` on either side."""

    measures: dict[tuple[str, ...], Measure]
    first_words: frozenset[str]
    sd: float
    centile: float


class MeasurementRules(NamedTuple):
    """The `scanner` finds names, and gives their positions in `names`."""

    scanner: Scanner
    names: list[Name]
    growth: GrowthRules
    gestation: Bands


def concept_for(bands: Bands, value: float) -> str | None:
    return next((concept for least, greatest, concept in bands if least <= value <= greatest), None)


@cache
def load_rules(ontology_name: str) -> MeasurementRules | None:
    """The rules that ship for an ontology, or None if there are none."""
    paths = {path.parent.name: path for path in DATA.glob("*/measurements.toml")}
    if ontology_name not in paths:
        return None
    table = tomllib.loads(paths[ontology_name].read_text("utf-8"))
    names: dict[str, Name] = defaultdict(Name)
    phrases: dict[str, str] = {}

    def named(phrase: str) -> Name:
        return names[phrases.setdefault(phrase, _NO_LETTER.sub("", phrase.lower()))]

    analytes = _read_analytes(paths[ontology_name].with_name("analytes.tsv"))
    for entry in table.get("sign", ()):
        limits = {key: entry[key] for key in ("units", "bands", "second") if key in entry}
        analytes.append((ANY_SPECIMEN, entry["names"], Analyte(_sides(entry), **limits)))
        analytes.append((ANY_SPECIMEN, entry.get("value_names", []), Analyte({}, **limits)))
    for specimen, own, analyte in analytes:
        for phrase in (*own, *(phrase.replace("-", "") for phrase in own if "-" in phrase)):
            named(phrase).analytes[specimen] = analyte
            if phrase != phrase.lower():
                named(phrase).spellings.add(phrase)
    for entry in table.get("milestone", ()):
        for phrase in entry["names"]:
            named(phrase).milestone = Milestone(entry["late"], entry["concept"])
    measures = {}
    for entry in table["measure"]:
        measure = Measure(_sides(entry), entry.get("at_birth", _sides(entry)), entry.get("score", table["score"]))
        for phrase in entry["names"]:
            measures[tuple(TOKEN.findall(phrase))] = measure
            if measure.concepts:
                named(phrase).is_growth = True
    for phrase in word_lists()["birth"] + word_lists()["born-early"]:
        named(phrase).is_birth = True
    numbers = {key: number for number, key in enumerate(names)}
    far = [name.is_growth or name.is_birth for name in names.values()]
    clues, links = ([entry for title in titles for entry in word_lists()[title]] for titles in (_CLUES, _LINKS))
    return MeasurementRules(
        build_scanner({phrase: numbers[key] for phrase, key in phrases.items()}, far, clues, links),
        list(names.values()),
        GrowthRules(measures, frozenset(name[0] for name in measures), table["sd"], table["centile"]),
        table.get("gestation", {}).get("bands", ()),
    )


def _sides(entry: dict[str, Any]) -> dict[str, str]:
    return {side: entry[side] for side in ("low", "high") if entry.get(side)}


def _read_analytes(path: Path) -> list[tuple[str, list[str], Analyte]]:
    analytes = []
    for line in path.read_text("utf-8").splitlines() if path.exists() else ():
        if line and not line.startswith("#"):
            specimen, names, low, high, notes = [*line.split("\t"), "", ""][:5]
            concepts = _sides({"low": low.partition(" ")[0], "high": high.partition(" ")[0]})
            analytes.append((specimen, names.split("|"), Analyte(concepts, notes.replace("both", "low high").split())))
    return analytes
