"""Pairs the centiles and SD scores in a note with the measures of growth that they belong to."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ontolink.language.sentences import fold
from ontolink.language.word_lists import TOKEN
from ontolink.linker.measurements.centiles import UNIT_MARK, Value, read_values
from ontolink.linker.measurements.rules import GrowthRules, Measure, Measurement
from ontolink.linker.measurements.words import SENTENCE_END, word_lists
from ontolink.records import Span

_REACH = 160
"""Characters that a value can lie after the name of its measure."""

_LONGEST_NAME = 5
_BORDERLINE_SCORE = 0.6
_ASIDE = re.compile(r"\([a-z]{2,4}\)")
_JOINT = re.compile(r"\s*(?:[,/&]\s*)?(?:and\s+|as well as\s+)?(?:(?:his|her|the|birth)\s+)*")
_SAME_READING = re.compile(r"[\s,;(\[=:/]*(?:or\s|i\.e\.,?\s)?")
_FOR = re.compile(r"\s+for\s+(?:both\s+)?")
_BIRTH = re.compile(r"\b(?:birth(?!\s+to)|birthweight|born|delivered|delivery)\b")
_LATER = re.compile(r"\b(?:months?|years?|now|current(?:ly)?|today|later|since|age[ds]?\s+(?:of\s+)?\d)")


class _Name(NamedTuple):
    span: Span
    measure: Measure


def read_growth(text: str, names: Sequence[Span], rules: GrowthRules) -> Iterator[Measurement]:
    """The measurements near some places where a measure is named."""
    for start, end in _stretches(text, names):
        folded = fold(text[start:end])
        if not (values := read_values(folded)):
            continue
        for name, reading in _pairs(folded, _names(folded, rules), values):
            concepts = name.measure.at_birth if _at_birth(folded, name.span, reading[0].span) else name.measure.concepts
            # "3rd centile, -2.3 SD": a score in SD is the more exact.
            value = min(reading, key=lambda value: value.is_centile)
            spans = tuple((start + first, start + last) for first, last in sorted([name.span, value.span]))
            if (side := value.side(rules.sd, rules.centile)) in concepts:
                borderline = not value.is_centile and not value.bound and abs(value.number) < rules.sd + 0.5
                yield Measurement(
                    concepts[side], spans, min(name.measure.score, _BORDERLINE_SCORE if borderline else 1)
                )
            elif concepts and not side:
                yield Measurement(None, spans, 0.0)


def _stretches(text: str, names: Sequence[Span]) -> list[Span]:
    """The parts of a note around the names that have a unit near them."""
    stretches: list[Span] = []
    for start, end in names:
        if UNIT_MARK.search(text, max(start - 20, 0), end + _REACH):
            joined = stretches and start - _REACH <= stretches[-1][1]
            stretches.append((stretches.pop()[0] if joined else max(start - _REACH, 0), end + _REACH + 60))
    return stretches


def _names(folded: str, rules: GrowthRules) -> list[_Name]:
    tokens = list(TOKEN.finditer(folded))
    words = [token[0] for token in tokens]
    names: list[_Name] = []
    for first, word in enumerate(words):
        if word not in rules.first_words or (names and tokens[first].start() < names[-1].span[1]):
            continue
        for after in range(min(first + _LONGEST_NAME, len(words)), first, -1):
            if measure := rules.measures.get(tuple(words[first:after])):
                previous = words[first - 1] if first else ""
                same_line = "\n" not in folded[tokens[first - 1].end() : tokens[first].start()]
                qualified = previous.isalpha() and same_line and previous not in word_lists()["before-a-name"]
                if qualified and after == first + 1 and len(word) > 3:
                    measure = Measure({}, {})
                names.append(_Name((tokens[first].start(), tokens[after - 1].end()), measure))
                break
    return names


def _pairs(folded: str, names: list[_Name], values: list[Value]) -> Iterator[tuple[_Name, list[Value]]]:
    """Each name with its reading, which is a value or several that say the same thing in different units."""
    groups: list[list[_Name]] = []
    for name in names:
        between = folded[groups[-1][-1].span[1] : name.span[0]] if groups else "."
        if between.strip() in ("(", "[") and name.measure is groups[-1][-1].measure:
            continue  # "head circumference (OFC)"
        if between.strip() and _JOINT.fullmatch(_ASIDE.sub("", between)):
            groups[-1].append(name)
        else:
            groups.append([name])

    # "On the 2nd centile for height"
    leading = {link.end(): value for value in values if (link := _FOR.match(folded, value.span[1]))}
    led = {leading[group[0].span[0]] for group in groups if group[0].span[0] in leading}
    values = [value for value in values if value not in led]

    index = 0
    for number, group in enumerate(groups):
        if lead := leading.get(group[0].span[0]):
            yield from ((name, [lead]) for name in group)
            continue
        start = group[-1].span[1]
        limit = min(groups[number + 1][0].span[0] if number + 1 < len(groups) else len(folded), start + _REACH)
        if stop := SENTENCE_END.search(folded, start, limit):
            limit = stop.start() + 1
        readings: list[list[Value]] = []
        while index < len(values) and (value := values[index]).span[0] < limit:
            index += 1
            if value.span[0] < start:
                continue
            last = readings[-1][-1] if readings else None
            if (
                last
                and last.is_centile != value.is_centile
                and _SAME_READING.fullmatch(folded, last.span[1], value.span[0])
            ):
                readings[-1].append(value)
            else:
                readings.append([value])
        if len(group) == 1:
            yield from ((group[0], reading) for reading in _own_reading(folded, start, readings))
        elif len(readings) == len(group):
            yield from zip(group, readings, strict=True)
        elif len(readings) == 1 and _is_shared(folded, start, readings[0][0].span):
            yield from ((name, readings[0]) for name in group)


def _own_reading(folded: str, start: int, readings: list[list[Value]]) -> list[list[Value]]:
    """A lone name takes the first reading after it, unless that stands on a line of its own further down."""
    return [reading for reading in readings[:1] if folded.count("\n", start, reading[0].span[0]) <= 1]


def _is_shared(folded: str, start: int, value: Span) -> bool:
    """Whether one value holds for a list of names, and is not the bracket after one figure of several."""
    return "(" not in folded[start : value[0]] or not any(map(str.isdigit, folded[start : value[0]]))


def _at_birth(folded: str, name: Span, value: Span) -> bool:
    """Whether the last time that the sentence names before the value is birth."""
    sentence = SENTENCE_END.split(folded[max(name[0] - _REACH, 0) : value[0]])[-1]
    births = list(_BIRTH.finditer(sentence))
    if births:
        return not _LATER.search(sentence, births[-1].end())
    return folded[value[1] : value[1] + 12].lstrip(") ").startswith("at birth")
