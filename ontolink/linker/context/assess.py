"""Judges the mentions of a batch of notes, or of one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ontolink.arrays import Ragged
from ontolink.language.sentences import load_splitter
from ontolink.linker.context.cues import load_cues, section_names
from ontolink.linker.context.reading import MENTION, RESULT, batch_reader
from ontolink.linker.context.sections import SHAPE
from ontolink.linker.context.tokens import batch_points, tokenize
from ontolink.linker.context.topic import TOPIC
from ontolink.linker.context.units import EDGES, MAX_TOKENS
from ontolink.records import LIFE_STAGES, SEVERITIES, SIDES, STATUSES, SUBJECTS, Span, Status, Subject


@dataclass(frozen=True, slots=True)
class Context:
    """What the words around a mention say of it. It unpacks to its first four fields.

    Attributes:
        cue, subject_cue: The words that set the status and the subject.
        section: The name of its section, such as "family history".
        heading: The nearest heading or lead-in above it, known or not.
        named: Whether the words are no finding, but only part of a name, as of a test or a clinic.
        onset: The age at onset as an ISO 8601 duration, such as "P2Y6M", or one of `LIFE_STAGES`.
        severity, side: One of `SEVERITIES`, and one of `SIDES`.
        past: Whether it is told as history, or as over.
    """

    status: Status = "present"
    subject: Subject = "patient"
    cue: Span | None = None
    subject_cue: Span | None = None
    section: str | None = None
    heading: Span | None = None
    named: bool = False
    onset: str | None = None
    severity: str | None = None
    side: str | None = None
    past: bool = False

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])

    def __getitem__(self, at: int | slice) -> Any:
        return (self.status, self.subject, self.cue, self.subject_cue)[at]


class Contexts(NamedTuple):
    """The fields of `Context` as arrays, with a row for each mention.

    Attributes:
        status, subject: Positions in `STATUSES` and `SUBJECTS`.
        cue, subject_cue, heading: Start and end in the mention's note, or two zeros.
        section, stage, severity, side: 0 for none, or one more than the position in `section_names()`, `LIFE_STAGES`,
            `SEVERITIES` and `SIDES`.
        age: Years, months, weeks and days at onset, or four zeros.
    """

    status: np.ndarray
    subject: np.ndarray
    cue: np.ndarray
    subject_cue: np.ndarray
    section: np.ndarray
    heading: np.ndarray
    named: np.ndarray
    stage: np.ndarray
    age: np.ndarray
    severity: np.ndarray
    side: np.ndarray
    past: np.ndarray

    def values(self) -> dict[str, list[Any]]:
        """Each field of `Context`, in its order, as a list of plain values."""
        onsets = _named(self.stage, (None, *LIFE_STAGES))
        for row in np.flatnonzero(self.age.any(axis=1)).tolist():
            onsets[row] = _duration(*self.age[row].tolist())
        return {
            "status": _named(self.status, STATUSES),
            "subject": _named(self.subject, SUBJECTS),
            "cue": _spans(self.cue),
            "subject_cue": _spans(self.subject_cue),
            "section": _named(self.section, (None, *section_names())),
            "heading": _spans(self.heading),
            "named": self.named.tolist(),
            "onset": onsets,
            "severity": _named(self.severity, (None, *SEVERITIES)),
            "side": _named(self.side, (None, *SIDES)),
            "past": self.past.tolist(),
        }

    def rows(self) -> list[Context]:
        return list(map(Context, *self.values().values()))


def assess(text: str, mentions: Sequence[tuple[Span, ...]]) -> list[Context]:
    """The context of each mention. It depends on the text and the mention's own spans, never on other mentions."""
    return assess_batch([text], np.zeros(len(mentions), np.int64), pieces_of(mentions)).rows() if mentions else []


def pieces_of(mentions: Sequence[tuple[Span, ...]]) -> Ragged:
    """Mentions as `assess_batch` takes them."""
    spans = np.array([span for spans in mentions for span in spans], np.int64).reshape(-1, 2)
    return Ragged(np.cumsum([0, *map(len, mentions)]), spans)


def assess_batch(texts: Sequence[str], notes: np.ndarray, pieces: Ragged) -> Contexts:
    """The contexts of mentions in any order.

    Args:
        notes: Each mention's position in `texts`.
        pieces: Each mention's pieces, as rows of a start and an end in its note.
    """
    points, origins = batch_points(texts)
    tokens, lexicon = tokenize(points, origins), load_cues()
    starts, ends = np.ascontiguousarray(tokens["start"]), np.ascontiguousarray(tokens["end"])
    sentences = np.unique(np.searchsorted(starts, _sentence_starts(points, origins)))

    counts = np.diff(pieces.offsets)
    owner, note = np.repeat(np.arange(len(notes)), counts), np.repeat(notes, counts)
    spans = np.minimum(np.maximum(pieces.items, 0) + origins[note, None], origins[note + 1, None] - 1)
    spans = spans[np.lexsort((spans[:, 1], spans[:, 0], owner))]
    places = np.column_stack([np.searchsorted(ends, spans[:, 0], "right"), np.searchsorted(starts, spans[:, 1])])
    rows = np.flatnonzero(counts)
    last = places[pieces.offsets[rows + 1] - 1]
    reach = sentences[np.searchsorted(sentences, last.max(axis=1))]
    columns = (last[:, 0], reach, pieces.offsets[rows], pieces.offsets[rows + 1], rows)
    mentions = np.rec.fromarrays(columns, MENTION)[np.argsort(last[:, 0])]

    room = _blank((2, MAX_TOKENS + EDGES + 1), lexicon.units.dtype), _blank(2, SHAPE), _blank(2, TOPIC)
    out = _blank(len(notes), RESULT)
    batch_reader()(tokens, sentences, mentions, places, lexicon, *room, out)
    for field in ("cue", "subject_cue", "heading"):
        out[field] -= np.where(out[field][:, 1:] > 0, origins[notes, None], 0)
    return Contexts(*(np.array(out[field]) for field in Contexts._fields))


def section_name(heading: str) -> str | None:
    """The name of the section under a heading as someone typed it, such as "FHx:". None if it is not known."""
    typed = " ".join(heading.lower().replace("-", " ").replace("_", " ").split()).strip(" :#*")
    if typed in section_names():
        return typed
    text = heading.strip(" :\n") + ":\n."
    return assess(text + "..", [((len(text), len(text) + 1),)])[0].section


def _sentence_starts(points: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """Where each sentence starts in the batch. The character that closes a note counts as a sentence."""
    offsets, starts = load_splitter().starts(points, origins)
    note = np.repeat(np.arange(len(origins) - 1), np.diff(offsets))
    closings = origins[1:] - 1
    return np.concatenate([np.minimum(starts + origins[note], closings[note]), closings, origins])


def _blank(shape: int | tuple[int, int], dtype: np.dtype) -> np.recarray:
    return np.zeros(shape, dtype).view(np.recarray)


def _named(codes: np.ndarray, names: Sequence[str | None]) -> list[Any]:
    return [names[code] for code in codes.tolist()]


def _spans(column: np.ndarray) -> list[Span | None]:
    return [(start, end) if end else None for start, end in column.tolist()]


def _duration(years: float, months: float, weeks: float, days: float) -> str:
    """In whole units. Weeks become days beside other units, as ISO 8601 asks."""
    months, days = months + years % 1 * 12, days + weeks % 1 * 7 + months % 1 * 30
    if years or months or days:
        weeks, days = 0, days + int(weeks) * 7
    parts = zip((int(years), int(months + 0.01), int(weeks), round(days)), "YMWD", strict=True)
    return "P" + ("".join(f"{count}{unit}" for count, unit in parts if count) or "0D")
