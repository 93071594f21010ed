"""Turns laboratory results and vital signs into findings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ontolink.linker.measurements.readings import Reading, read, sides
from ontolink.linker.measurements.rules import ANY_SPECIMEN, Analyte, Measurement, Name, concept_for
from ontolink.linker.measurements.specimens import BLOOD, URINE, named_specimen, specimen_after, specimen_in_force
from ontolink.linker.measurements.words import any_of, plain, word_before, word_lists
from ontolink.records import Span

_FLAG_SCORE, _WORD_SCORE, _BAND_SCORE, _SHARED_SCORE, _CHANGE_SCORE = 0.9, 0.85, 0.8, 0.75, 0.6
_CHANGES = {"higher": "high", "lower": "low"}
_WORD_REACH, _LONGEST_LIST = 56, 8
_NEXT_WORD = re.compile(r"[ -]?([^\W\d_]+)")
_CODE = re.compile(r"\d\d?(?![.,]?\d)")
_GRADE_BEFORE = re.compile(r"(?<![\w+])(?:[1-4]\+|\+{2,4}) $")


@dataclass(slots=True, eq=False)
class _Result:
    """`word` is the span of a word that stands before the name, or that it shares with the rest of a list."""

    span: Span
    name: Name
    specimen: str | None
    reading: Reading
    word: Span | None = None
    is_shared: bool = False

    @property
    def says_nothing(self) -> bool:
        return not (self.reading.word or self.reading.flag or self.reading.limits)

    @property
    def is_bare(self) -> bool:
        return self.says_nothing and self.reading.number is None


def read_results(text: str, names: Sequence[tuple[Span, Name]]) -> Iterator[Measurement]:
    results: list[_Result] = []
    next_names = [*(span[0] for span, _ in names[1:]), -1]
    for (span, name), next_name in zip(names, next_names, strict=True):
        taken = results[-1].reading.end if results else 0
        if span[0] >= taken and not _is_part(text, span, taken):
            results.append(_read_result(text, span, name, taken, next_name))
    for members in list(_lists(text, results)):
        _share_word(text, members)
    for result in results:
        if (
            not result.is_bare
            and (analyte := _analyte(text, result))
            and (measurement := _judge(text, result, analyte))
        ):
            yield measurement


def _is_part(text: str, name: Span, taken: int) -> bool:
    """Whether a name is only a part of another, as in "TmP/GFR" and "T12"."""
    start, end = name
    return (start > taken + 1 and text[start - 1] == "/") or bool(_CODE.match(text, end))


def _read_result(text: str, span: Span, name: Name, taken: int, next_name: int) -> _Result:
    """`taken` is where the result before this one ends."""
    specimen, span = named_specimen(text, span) or (None, span)
    graded = URINE in name.analytes and "graded" in name.analytes[URINE].notes
    result = _Result(span, name, specimen, read(text, span[1], next_name, graded))
    if not specimen and result.reading.word and result.reading.number is None:
        result.specimen, result.reading.end = specimen_after(text, result.reading.end)
    if result.says_nothing:
        start = max(span[0] - _WORD_REACH, taken)
        if (word := _word_before().search(text, start, span[0])) and _ends_name(text, result):
            result.word = word.span(1)
            result.reading.word = _side_of(word[1])
        elif graded and (grade := _GRADE_BEFORE.search(text, start, span[0])) and _ends_name(text, result):
            result.word, result.reading.grade, result.reading.flag = grade.span(), grade[0], "high"
    return result


def _side_of(word: str) -> str:
    return {"↑": "high", "↓": "low"}.get(word[0]) or sides()[plain(word)]


def _ends_name(text: str, result: _Result) -> bool:
    """Whether the name is the whole of what is spoken of, unlike "sodium" in "low sodium diet"."""
    following = _NEXT_WORD.match(text, result.span[1], result.span[1] + 30)
    return not following or (following[1].lower() in word_lists()["after-a-name"] and following[0][0] == " ")


def _lists(text: str, results: Sequence[_Result]) -> Iterator[Sequence[_Result]]:
    """The runs of results that are joined as "A, B and C" or "A/B/C"."""
    first = 0
    for at in range(1, len(results)):
        joint = _joint().fullmatch(text, results[at - 1].reading.end, results[at].span[0])
        if joint and (joint["word"] or joint["sign"]):
            yield results[max(first, at - _LONGEST_LIST) : at + 1]
        if not joint or joint["word"] or not (joint["sign"] or results[at].is_bare):
            first = at


def _share_word(text: str, members: Sequence[_Result]) -> None:
    """Give a list's one word to all its members: "raised ALT and AST", "IgG, IgA and IgM are low"."""
    head, before, last = members[0], members[-2], members[-1]
    bare = [member for member in members if member.is_bare]
    if head.word or head.is_bare:
        for member in members:
            member.specimen = member.specimen or head.specimen
    if head.word and len(bare) == len(members) - 1 and _ends_name(text, last):
        _share(head.reading.word, head.word, bare)
    elif last.reading.word and not last.word and (before.specimen or not last.specimen):
        if last.reading.number is None:
            others = [member for member in bare if last.reading.is_plural or member is before]
        else:  # "FSH 96 and LH 31 are both high"
            others = [before] if last.reading.is_plural and before.says_nothing else []
        _share(last.reading.word, (last.span[1], last.reading.shown), others)


def _share(word: str, span: Span, members: Sequence[_Result]) -> None:
    for member in members:
        member.reading.word, member.word, member.is_shared = word, span, True


def _analyte(text: str, result: _Result) -> Analyte | None:
    analytes = result.name.analytes
    if result.reading.grade:  # one plus sign may only mean "and"
        specimen = result.specimen or specimen_in_force(text, result.span[0])
        return analytes[URINE] if specimen == URINE or result.reading.grade != "+" else None
    if ANY_SPECIMEN in analytes:
        return analytes[ANY_SPECIMEN]
    if result.specimen:
        return analytes.get(result.specimen)
    if analytes.keys() == {BLOOD}:
        return analytes[BLOOD]
    return analytes.get(specimen_in_force(text, result.span[0])) or analytes.get(BLOOD)


def _judge(text: str, result: _Result, analyte: Analyte) -> Measurement | None:
    """A flag decides, or else the range, a word, and the analyte's own bands, in that order."""
    reading = result.reading
    if reading.flag:
        side, score = reading.flag, _FLAG_SCORE
    elif reading.limits and reading.number is not None:
        side, score = _against_range(reading, "count" in analyte.notes), _FLAG_SCORE
    elif reading.unit in word_lists()["doses"]:
        return None
    else:
        side, score = _by_word(result, analyte)
    concept_id = analyte.concepts.get(side)
    if not concept_id and side != "normal" and analyte.bands:
        concept_id, score = _by_bands(text, result, analyte), _BAND_SCORE
    if concept_id:
        return Measurement(concept_id, _spans(text, result), score)
    if side == "normal" or (reading.number is not None and not side and not (reading.bound and analyte.bands)):
        return Measurement(None, ((result.span[0], reading.end),), 0.0)
    return None


def _against_range(reading: Reading, is_count: bool) -> str:
    assert reading.limits and reading.number is not None
    (least, most), number = reading.limits, reading.number
    if is_count and number >= 1000 > most and number > 20 * most:
        number /= 1000
    if reading.bound != ">" and (number < least or (number == least and reading.bound and least > 0)):
        return "low"
    if reading.bound != "<" and (number > most or (number == most and reading.bound)):
        return "high"
    return "normal"


def _by_word(result: _Result, analyte: Analyte) -> tuple[str, float]:
    reading = result.reading
    score = _SHARED_SCORE if result.is_shared else _WORD_SCORE if reading.number is None else _FLAG_SCORE
    if not (side := _CHANGES.get(reading.word)):
        return reading.word, score
    if reading.is_change:  # where both sides are findings, a change may as well be a recovery
        return side * (
            {"low", "high"}.intersection(analyte.notes) == {side} and reading.number is not None
        ), _CHANGE_SCORE
    return side * (side in analyte.notes), min(score, _SHARED_SCORE)


def _by_bands(text: str, result: _Result, analyte: Analyte) -> str | None:
    reading = result.reading
    if reading.number is None or reading.bound or reading.unit not in analyte.units:
        return None
    if (reading.second is None) == bool(analyte.second) or word_before(text, result.span[0]) in word_lists()["aims"]:
        return None
    return concept_for(analyte.bands, reading.number) or concept_for(analyte.second, reading.second or 0)


def _spans(text: str, result: _Result) -> tuple[Span, ...]:
    start, end = result.span[0], result.reading.shown
    own = (start, end + (text.count("(", start, end) > text.count(")", start, end) and text.startswith(")", end)))
    if not result.word or result.word[0] == result.word[1]:
        return (own,)
    start, end = result.word
    if not result.is_shared:
        return ((start, own[1]),)
    return tuple(sorted([own, (end - len(text[start:end].split()[-1]), end)]))


@cache
def _joint() -> re.Pattern[str]:
    return re.compile(rf"\s?(?:,?\s?(?P<word>{any_of('and')})\s|(?P<sign>[/&+])\s?|,\s?)", re.IGNORECASE)


@cache
def _word_before() -> re.Pattern[str]:
    word = any_of("high", "low", "higher", "lower", "normal")
    return re.compile(
        rf"(?<![\w-])({word}|[↑↓]+)(?:\s{any_of('qualifiers')}){{0,3}}(?:\s|(?<=[↑↓]))$", re.IGNORECASE | re.ASCII
    )
