"""Reads what follows the name of a test: its value, unit, flag, reference range, and words such as "raised"."""

import re
from dataclasses import dataclass
from functools import cache

from ontolink.linker.measurements.words import any_of, plain, word_lists

_MOST_PARTS = 16
_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{2,3})*,[0-9]{3}(?![0-9])|[0-9]{1,9}(?:[.,][0-9]{1,4})?|\.[0-9]{1,4})"
_THOUSANDS = re.compile(r"(?<!^0),(?=\d{3}|\d\d,)")
_NEXT_WORD = re.compile(r"[ -]([^\W\d_]{1,30})")
_ROW_GOES_ON = re.compile(r"[\s:=]{1,3}[<>]?\d")
_FLAGS = {"H": "high", "↑": "high", "⬆": "high", "▲": "high", "L": "low", "↓": "low", "⬇": "low", "▼": "low"}


@dataclass(slots=True)
class Reading:
    """What the note says of one result. It reaches to `end`.

    Attributes:
        shown: Where a mention of it ends. That leaves out "normal <200", which would read as a denial.
        bound: "<" or ">" where the number is only a limit.
        second: The figure after a slash, as in a blood pressure.
        limits: The reference range. One end may be infinite.
        flag, word: "low", "high" or "normal". A word may also be "lower" or "higher".
        is_change: The word is followed by "to", "from" or "by".
        is_plural: A link such as "are" or "both" came before the word.
        grade: A dipstick's value, such as "2+".
    """

    end: int
    shown: int
    number: float | None = None
    bound: str = ""
    second: float | None = None
    unit: str = ""
    limits: tuple[float, float] | None = None
    flag: str = ""
    word: str = ""
    is_change: bool = False
    is_plural: bool = False
    grade: str = ""


def read(text: str, start: int, next_name: int, graded: bool) -> Reading:
    """Take one part after another from `start`, until something else comes. Another test is named at `next_name`.

    Plus signs are a result only if the test is `graded`.
    """
    reading, at, after_comma = Reading(start, start), start, False
    for _ in range(_MOST_PARTS):
        valued = reading.number is not None
        if not (part := _parts(valued).match(text, at)):
            break
        kind, at = part.lastgroup, part.end()
        if kind in ("value", "grade", "flag") and (after_comma or at == next_name) and not part[0].endswith(")"):
            break  # it belongs to the next result: "Hb 120, ↑ ALT"
        if kind == "value":
            if part.start("number") == next_name:
                break
            reading.number, reading.second = _number(part["number"]), _number(part["second"])
            reading.bound = _bound(part["bound"])
            reading.unit = plain(part["unit"] or "")
        elif kind == "range":
            if reading.limits or not (limits := _limits(part)):
                break
            reading.limits = limits
        elif kind == "grade":
            if not graded:
                continue
            reading.grade, reading.flag = part["grade"], "high"
        elif kind == "flag":
            reading.flag = reading.flag or _FLAGS[part["letter"][0]]
        elif kind == "times":
            reading.word = "high"
        elif kind == "word":
            if reading.word or _is_about_more(text, at, next_name, after_comma):
                break
            reading.word, reading.is_change = sides()[plain(part["side"])], bool(part["change"])
            after_comma = False
        else:
            after_comma |= kind == "comma"
            reading.is_plural |= kind == "link" and part["link"].lower() in word_lists()["plural"]
            continue
        says_normal = kind in ("range", "times") and _says_normal().search(part[0])
        if kind == "value" or (reading.shown == reading.end and not says_normal):
            reading.shown = at
        reading.end = at
    return reading


@cache
def sides() -> dict[str, str]:
    """The title of each word that tells how a result is."""
    return {word: title for title in ("high", "low", "higher", "lower", "normal") for word in word_lists()[title]}


@cache
def _says_normal() -> re.Pattern[str]:
    return re.compile(rf"\b{any_of('normal')}", re.IGNORECASE)


def _is_about_more(text: str, end: int, next_name: int, after_comma: bool) -> bool:
    """Whether the word that ends here belongs to what follows it, as in "Na 140, low potassium"."""
    if not (following := _NEXT_WORD.match(text, end)):
        return False
    word = following[1].lower()
    if following.start(1) == next_name:  # "Na 121 low K 6.2 high" is a row of results
        return after_comma or not _ROW_GOES_ON.match(text, following.end())
    if word in word_lists()["other-things"] or text[end] == "-":
        return True
    return after_comma and word not in word_lists()["after-a-name"]


def _number(written: str | None) -> float | None:
    return None if written is None else float(_THOUSANDS.sub("", written).replace(",", "."))


def _bound(written: str | None) -> str:
    if not written:
        return ""
    return "<" if written[0] in "<≤" or plain(written) in word_lists()["up-to"] else ">"


def _limits(part: re.Match[str]) -> tuple[float, float] | None:
    """None for what only looks like a range, such as a date or a span of years."""
    if (limit := _number(part["limit"])) is not None:
        return (-float("inf"), limit) if _bound(part["limit_bound"]) != ">" else (limit, float("inf"))
    least, most = _number(part["least"]), _number(part["most"])
    assert least is not None and most is not None
    is_date = re.match(r"0\d", part["least"]) or re.fullmatch(
        r"(?:19|20)\d\d(?:19|20)\d\d", part["least"] + part["most"]
    )
    return (least, most) if least < most and not is_date else None


@cache
def _parts(valued: bool) -> re.Pattern[str]:
    """The pattern for the next part, before the value has been read or after."""
    power = r"(?:[x×*]\s?)?10(?:[\^*eE]{1,2}\d{1,2}|[³⁶⁹]|¹²|(?:3|6|9|12)(?=/))"
    ratio = r"[a-zµμ]{0,8}(?:\s?/\s?(?:1\.73\s?|24\s?)?[a-zµμ]{1,8}(?:\^?[23²³](?!\d))?){1,3}"
    unit = rf"(?:{power}\s?(?:{ratio})?|{ratio}|{any_of('units', 'doses')})"
    bound = rf"(?:[<>]=?|[≤≥]|{any_of('up-to', 'from')})"
    label = rf"(?:{any_of('range')}[\s.:=,]{{0,3}}){{1,4}}"
    # Without a bracket or a label, a range must stand apart like a column of a table, or follow a unit or a flag.
    limits = rf"""(?P<range>(?:(?P<open>[(\[]\s?)|(?<=\s\s)|(?<=[\t|])|(?<=[^\d\s]\s)|(?={label}))(?P<label>{label})?
        (?: (?P<least>{_NUMBER})\s?(?:{unit}\s?)?(?:[-–—−~]|to)\s?(?P<most>{_NUMBER})
          | (?:(?P<limit_bound>{bound})\s?|(?<=uln[\s:]))(?P<limit>{_NUMBER}) )
        (?![\d/.,-]?\d)(?>\s?{unit})?(?(open)(?:\s?[)\]]|(?=[,;]))|(?(label)|(?![ ][a-z]{{3}}))))"""
    value = rf"""(?P<value>(?:(?P<bound>{bound})\s?)?(?>(?P<number>{_NUMBER})(?:/(?P<second>[0-9]{{2,3}}))?)
        (?![-–/:.]\d|-[a-z])(?:\s{{0,20}}(?<!\n)(?P<unit>{unit})|(?![^\W\d_])|(?=(?-i:[HL])\b)))"""
    flag = r"""(?P<flag>[(\[*]{0,2}(?P<letter>(?-i:HH?|LL?)(?![\w/'’-])|[↑⬆▲]+|[↓⬇▼]+)[)\]*!]{0,2})"""
    word = rf"""(?P<word>(?P<side>(?a:{any_of("high", "low", "higher", "lower", "normal")}))
        (?:\s(?P<change>{any_of("change")})|[)\]*])?)"""
    times = rf"""(?P<times>(?:(?:>\s?)?(?:{_NUMBER}|{any_of("number-words")})[\s-]?)?{any_of("multiples")}
        \s?{any_of("upper-limit")})"""
    grade = r"(?P<grade>[1-4]\s?\+(?![\d/-])|\+{1,4}(?![\w/-]))"
    link = rf"""(?P<link>{any_of("links")})|(?P<comma>[,;])|(?P<sign>[:=|*!~@(\[)\]–-]|\.{{2,}})"""
    if valued:
        parts = [limits, times, flag, word, rf"(?P<late_unit>{unit})", link]
    else:
        aside = r"(?P<aside>\([a-z][\w -]{0,24}\))"
        parts = [rf"(?=[(\[]){limits}", times, grade, value, rf"(?:(?=[(\[↑⬆▲↓⬇▼])|(?=[HL]{{1,2}}\s+\d)){flag}"]
        parts += [rf"\(?{word}", aside, link]
    # A line may end inside a result only where it was wrapped, before the value or a bracket.
    gap = r"[ \t\xa0]{0,60}" + (r"(?:\r?\n(?=\())?" if valued else r"(?:\r?\n(?=[0-9]+(?![0-9]*[.)]\s)|(?-i:[a-z])))?")
    return re.compile(gap + "(?:" + "|".join(parts) + ")", re.VERBOSE | re.IGNORECASE)
