"""Reads the age at which a milestone came, and the weeks of gestation at birth."""

import re
from functools import cache

from ontolink.linker.measurements.rules import Bands, Measurement, Milestone, concept_for
from ontolink.linker.measurements.words import any_of, word_before, word_lists
from ontolink.records import Span

_MILESTONE_SCORE, _GESTATION_SCORE = 0.8, 0.9
_OLDEST = 120
"""Months. At a greater age, "walked at" is about something else."""

_WEEKS_BEFORE = 16
"""Characters that the weeks can start before a word such as "preemie"."""


def read_milestone(text: str, name: Span, milestone: Milestone) -> Measurement | None:
    age = _age().match(text, name[1])
    if not age or word_before(text, name[0]) in word_lists()["not-gained"]:
        return None
    years, months = (_number(age[group]) for group in ("years", "months"))
    months += 12 * years + 6 * bool(age["half"] or age["half_after"]) + _number(age["more_months"])
    if months > _OLDEST:
        return None
    spans = ((name[0], age.end()),)
    return (
        Measurement(milestone.concept, spans, _MILESTONE_SCORE)
        if months >= milestone.late
        else Measurement(None, spans, 0.0)
    )


def read_gestation(text: str, name: Span, bands: Bands) -> Measurement | None:
    after, before = _gestations()
    spans: tuple[Span, ...]
    if match := before.search(text, max(name[0] - _WEEKS_BEFORE, 0), name[1]):
        spans = (match.span(),)
    elif text[slice(*name)].lower() in word_lists()["birth"] and (match := after.match(text, name[1])):
        spans = ((name[0], match.end()),) if len(match["between"]) < 12 else (name, (match.start("weeks"), match.end()))
    else:
        return None
    concept_id = concept_for(bands, int(match["weeks"]))
    return Measurement(concept_id, spans, _GESTATION_SCORE if concept_id else 0.0)


def _number(written: str | None) -> float:
    spelled = word_lists()["number-words"]
    return 0 if not written else float(written) if written[0].isdigit() else spelled.index(written.casefold()) + 1


@cache
def _age() -> re.Pattern[str]:
    number = rf"(?:[0-9]{{1,2}}(?:\.[0-9])?(?![0-9])|(?a:{any_of('number-words')}))"
    months, half = any_of("months"), any_of("and-a-half")
    return re.compile(
        rf"""(?:[\s:=~@-]{{1,3}}{any_of("age-links")}){{0,7}}[\s:=~@-]{{1,4}}
        (?> (?P<years>{number})(?:\s?(?P<half>{half}))?[\s-]?{any_of("years")}
            (?:\s(?P<half_after>{half})|[\s,]{{0,2}}(?:and\s)?(?P<more_months>{number})\s?(?:{months}|m\b))?
          | (?P<months>{number})(?:[\s-]?{months}|/12\b) )
        (?!\s{any_of("not-an-age")})""",
        re.VERBOSE | re.IGNORECASE,
    )


@cache
def _gestations() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Patterns for the weeks after a word for birth, and before a word such as "preemie"."""
    weeks, unit = r"(?<![\d.,/])(?P<weeks>[2-4][0-9])", rf"[\s-]?{any_of('weeks')}"
    days = r"(?:\s?\+\s?[0-6](?:/7)?|\s[0-6]/7|\.[0-9])(?!\d)"
    after = rf"""(?P<between>(?:(?!\b{any_of("not-the-birth")}|\.\s|\n\s*\n|\n[^\n:]{{0,30}}:)[^;]){{1,80}}?)
        {weeks}(?>(?:{days})?(?:{unit}|/40\b|(?:st|nd|rd|th)\s(?:gestational\s)?{any_of("weeks")})|\s?\+\s?[0-6](?!\d))
        (?!\s{any_of("not-an-age", "not-gestation")})"""
    before = rf"{weeks}(?:{days})?(?:{unit})?[\s-]?{any_of('born-early')}$"
    return re.compile(after, re.VERBOSE | re.IGNORECASE), re.compile(before, re.IGNORECASE)
