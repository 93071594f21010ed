"""Decides whether a result is from blood, urine or another specimen."""

import re
from functools import cache

from ontolink.linker.measurements.words import SENTENCE_END, any_of, plain, word_lists
from ontolink.records import Span

BLOOD, URINE = "blood", "urine"
_NEAR, _FAR = 32, 400
_REST_OF_HEADING = re.compile(r"[^\d.]{0,24}")
_SECTION_END = re.compile(r"\n\s*\n|^[^\d\n]{1,30}:\s*$", re.MULTILINE)


def named_specimen(text: str, name: Span) -> tuple[str, Span] | None:
    """The specimen that stands next to a name, as in "urine calcium", and the span of both."""
    match = _patterns()[0].search(text, max(name[0] - _NEAR, 0), name[0])
    if match and not ("\n" in match[0] and text[name[0]].isupper()):
        return _kinds("specimen")[plain(match[1])], (match.start(), name[1])
    specimen, end = specimen_after(text, name[1])
    return (specimen, (name[0], end)) if specimen else None


def specimen_after(text: str, position: int) -> tuple[str | None, int]:
    """The specimen of words such as "in the urine" at a position, and where they end."""
    match = _patterns()[1].match(text, position)
    return (_kinds("specimen")[plain(match[1])], match.end()) if match else (None, position)


def specimen_in_force(text: str, position: int) -> str:
    """The specimen that was last named in this sentence and line, or in a heading of this paragraph."""
    samples = list(_patterns()[2].finditer(text, max(position - _FAR, 0), position))
    if not samples:
        return BLOOD
    since = text[samples[-1].end() : position]
    line, line_end, rest = since.partition("\n")
    opening = text[max(samples[-1].start() - 16, 0) : samples[-1].start()].rpartition("\n")[2]
    is_heading = line_end and len(opening) < 16 and _REST_OF_HEADING.fullmatch(line)
    ended = _SECTION_END.search(rest) if is_heading else line_end or SENTENCE_END.search(line)
    return BLOOD if ended else _kinds("sample")[plain(samples[-1][0])]


@cache
def _kinds(group: str) -> dict[str, str]:
    lists = word_lists()
    return {word: title.split()[1] for title in lists if title.startswith(group + " ") for word in lists[title]}


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    specimen, sample = (
        any_of(*(title for title in word_lists() if title.startswith(g))) for g in ("specimen ", "sample ")
    )
    patterns = (
        rf"\b({specimen})(?:[ -]{any_of('in-a-specimen')})?(?:[ \xa0-]|\ ?\r?\n)\Z",
        rf"(?:\s{any_of('amounts')})?(?:\s(?={any_of('specimen-after')})|\s{any_of('in')}\s|\s?\(|,\s(?=\w+[\s:]+[<>]?\d))({specimen})\)?",
        rf"\b{sample}",
    )
    return tuple(re.compile(pattern, re.IGNORECASE | re.ASCII) for pattern in patterns)
