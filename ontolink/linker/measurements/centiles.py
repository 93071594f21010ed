"""Reads centiles and standard deviation scores from folded text."""

import re
from functools import cache
from typing import NamedTuple

from ontolink.linker.measurements.words import any_of, word_lists
from ontolink.records import Span

UNIT_MARK = re.compile(r"(?i:centile|%|sds?\b|s\.d|standard\s+dev|z[- ]?score|z ?[-+=:<>]|p\d)|\d(?:st|nd|rd|th)")
"""Every value holds one of these."""


class Value(NamedTuple):
    """A centile or a score in SD. A range is given by its end nearest the mean, as a bound."""

    span: Span
    is_centile: bool
    number: float
    bound: str  # "<", ">" or ""

    def side(self, sd: float, centile: float) -> str | None:
        """ "low" or "high" if the value is certain to be abnormal."""
        number, bound = self.number, self.bound
        if not self.is_centile:
            return None if abs(number) < sd else "low" if number < 0 else "high"
        if number > 100:
            return None
        if bound != ">" and (number < centile or (number == centile and bound == "<")):
            return "low"
        if bound != "<" and (number > 100 - centile or (number == 100 - centile and bound == ">")):
            return "high"
        return None


@cache
def _grammar() -> tuple[re.Pattern[str], dict[str, str], dict[str, float]]:
    words = word_lists()
    bounds = dict.fromkeys([*words["below"], "<", "≤", "<="], "<") | dict.fromkeys(
        [*words["above"], ">", "≥", ">="], ">"
    )
    spelled = {word: float(n) for kind in ("ordinals", "numbers") for n, word in enumerate(words[kind], 1)}
    side = "|".join(words["below"] + words["above"])
    number = rf"(?:\d{{1,3}}(?:[.,]\d{{1,2}})?|{'|'.join(spelled)})"
    rank = r"(?:\s?(?:st|nd|rd|th))?"
    signed = rf"(?:[-–+]\s?)?{number}"
    pattern = rf"""
        (?:(?P<bound>[<>]=?|[≤≥]|\b(?:{side})\b)(?:\s{{1,3}}than)?(?:\s{{1,3}}the)?[<>\s]{{0,3}})?
        (?: (?<![\w.,])(?P<centile>{number}){rank}(?:\s?(?:-|–|to|and)\s?(?:the\s)?(?P<centile_to>{number}){rank})?
            (?: [-\s]{{0,3}}(?:{any_of("centiles")}|%-?t?iles?|(?P<percent>%))
              | (?<=[a-z])(?<![a-z]{{3}})(?(bound)(?=\s?(?:[),;.\n]|$))|(?!)) )
          | \bp(?P<p>\d\d?(?:\.\d)?)(?:-p(?P<p_to>\d\d?))?\b
          | (?<![\w.,±])(?<!±\s)(?<!/)(?P<sd>{signed})(?:\s?(?:to|and|/)\s?(?P<sd_to>{signed}))?\s{{0,3}}
            (?:sds?\b|s\.d\b\.?|standard\s{{1,3}}deviations?|z[-\s]?scores?)(?:\s(?P<toward>{side})\b)?
          | \b(?:z(?:[-\s]?scores?)?|sds?(?:\sscore)?)(?:\s?[=:]|\s(?:of|was|is))?\s?(?P<z_bound>[<>≤≥])?\s?
            (?P<z>{signed})(?![\w%]|\.\d)
        )"""
    return re.compile(pattern, re.VERBOSE), bounds, spelled


def read_values(folded: str) -> list[Value]:
    """The values in a stretch of text, in order."""
    pattern, bounds, spelled = _grammar()

    def number(written: str) -> float:
        digits = written.lstrip("+-– \n")
        return (spelled.get(digits) or float(digits.replace(",", "."))) * (-1 if written[0] in "-–" else 1)

    values = []
    for match in pattern.finditer(folded):
        bound = bounds.get(match["bound"] or match["z_bound"], "")
        if first := match["centile"] or match["p"]:
            # A bare percentage is a centile only as growth charts write it: "(2%)", "<3%", "3rd %".
            written = folded[match.start() - 1 : match.end()]
            if match["percent"] and not (bound or written[0] == "(" or any(map(str.isalpha, written[1:]))):
                continue
            ends = [number(first), number(match["centile_to"] or match["p_to"] or first)]
            if ends[0] != ends[1]:
                bound = "<" if max(ends) < 50 else ">"
            values.append(Value(match.span(), True, min(ends, key=lambda end: abs(end - 50)), bound))
            continue
        first = (match["sd"] or match["z"]).replace("–", "-")
        if match["z"] and first[0] not in "+-" and not bound and not match[0].startswith(("z", "sds")):
            continue  # "mean 50, SD 3"
        score = min(number(first), number(match["sd_to"] or first), key=abs)
        toward = bounds.get(match["toward"], "")
        if match["sd"] and first[0] not in "+-" and not bound and not toward and "z" not in match[0]:
            score = 0.0  # "3 SD" does not say on which side
        if toward == "<" or (bound == "<" and first[0] not in "+-" and not toward):
            score = -abs(score)
        if (bound == ">" and first[0] == "-") or (bound == "<" and (first[0] == "+" or toward)):
            score = 0.0  # "above -2 SD" and "less than 2 SD below" say nothing abnormal
        values.append(Value(match.span(), False, score, bound))
    return values
