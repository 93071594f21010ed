"""Checks on the mentions that come with a note: gold labels, given spans and earlier results."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, get_args

from ontolink.errors import InputError
from ontolink.records import Mention, Span, Status, Subject, text_at

EMPTY = {"", "-", "-1", "na", "n/a", "none", "null", "nan"}
_IRI = re.compile(r"(?:https?://\S+/obo/)?([A-Za-z]+)_(\d+)|https?://snomed\.info/id/(\d+)")


class LineError(InputError):
    """A fault in labels that are on a line of their own, or in another file than their note."""

    def __init__(self, line: int, reason: object, file: str | None = None) -> None:
        super().__init__(str(reason))
        self.line, self.file = line, file


def by_line(lines: Iterable[tuple[int, Any]], parse: Callable[[Any], Iterable[Mention]]) -> Iterator[Mention]:
    """The mentions that `parse` finds in each numbered line. A fault names the line."""
    for number, line in lines:
        try:
            yield from parse(line)
        except InputError as error:
            raise LineError(number, error) from None


def concept_id(value: str) -> str | None:
    """An ID as the index spells it: "HP:0000118" for "HP_0000118" and for its IRI. None for "NA" and the like."""
    value = value.strip()
    if match := _IRI.fullmatch(value):
        return match[3] or f"{match[1]}:{match[2]}"
    return None if value.lower() in EMPTY else value


def concept_ids(value: str) -> list[str | None]:
    """The IDs of a composite mention, such as "D001943|D010051". Never empty."""
    return [concept_id(part) for part in re.split(r"[|+;,]", value) if part.strip()] or [None]


def corpus_ids(value: str) -> list[str | None]:
    """The same for PubTator, BioC and brat, whose corpora write MeSH IDs bare or as "MeSH:"."""
    return [id and re.sub(r"^(?i:mesh:)?(?=[CD]\d{6,9}$)", "MESH:", id) for id in concept_ids(value)]


def mention_at(
    text: str | None,
    concept: str | None,
    spans: Iterable[Span],
    quoted: str = "",
    status: str | None = None,
    subject: str | None = None,
    **fields: Any,
) -> Mention:
    """A mention whose spans lie in the note and hold the `quoted` words. `text` is None where the note has none."""
    spans = tuple(spans)
    for start, end in spans:
        if not 0 <= start < end or (text is not None and end > len(text)):
            raise InputError(f"the span {start}-{end} is empty or lies outside the note")
    if text is not None and spans:
        if quoted and not same_words(quoted, text_at(text, spans)) and not _near_quote(text, spans, quoted):
            raise InputError(
                f"the mention at {spans[0][0]}-{spans[-1][1]} quotes other words than the note has there; "
                "offsets count characters from 0, and a Windows line end counts as two"
            )
        quoted = text_at(text, spans)
    status, subject = _one_of(status, Status, "status"), _one_of(subject, Subject, "subject")
    return Mention(concept, spans=spans, text=quoted, status=status, subject=subject, **fields)  # type: ignore[arg-type]


def same_words(one: str, other: str) -> bool:
    """Corpora quote loosely: in another case, or with other spaces and punctuation."""
    return one == other or re.sub(r"\W+", "", one.casefold()) == re.sub(r"\W+", "", other.casefold())


def _near_quote(text: str, spans: tuple[Span, ...], quoted: str) -> bool:
    """Whether the spans hold whole words, one of them quoted: "skin tag" for "skin tags". Shifted offsets cut words."""
    for start, end in spans:
        cut = any(edge and re.fullmatch(r"\w\w", text[edge - 1 : edge + 1]) for edge in (start, end))
        if cut or text[start].isspace() or text[end - 1].isspace():
            return False
    one, other = (set(re.findall(r"\b\w{3,4}", words.casefold())) for words in (quoted, text_at(text, spans)))
    return bool(one & other)


def _one_of(value: str | None, kind: Any, name: str) -> str:
    choices = get_args(kind)
    value = (value or "").strip().lower() or choices[0]
    if value not in choices:
        raise InputError(f"a mention's {name} is not one of {', '.join(choices)}")
    return value


def is_patients(mention: Mention, status: Status = "present") -> bool:
    """Whether the mention says that the patient has this concept, or with "absent", lacks it."""
    return mention.concept_id is not None and mention.subject == "patient" and mention.status == status


def one_line(text: str) -> str:
    """The text at the same length, with a space for each tab and each kind of line break."""
    return re.sub("[\t-\r\x1c-\x1e\x85\u2028\u2029]", " ", text)
