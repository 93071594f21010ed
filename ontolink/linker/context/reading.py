"""The compiled pass over a batch: it reads each sentence once, in order, and judges the mentions in it."""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numba import njit

from ontolink.linker.context.after import cue_after
from ontolink.linker.context.before import cue_before
from ontolink.linker.context.checkboxes import form_answer
from ontolink.linker.context.details import is_past, onset, severity, side
from ontolink.linker.context.frames import frame, in_general, is_stated
from ontolink.linker.context.inside import cue_inside, is_neutral
from ontolink.linker.context.names import is_named
from ontolink.linker.context.sections import enter, is_lead_in, lead_status, next_heading, open_list
from ontolink.linker.context.subject import FAMILY
from ontolink.linker.context.topic import follow, whose
from ontolink.linker.context.units import (
    ABSENT,
    MAX_TOKENS,
    NONE,
    NORMAL,
    PRESENT,
    UNCERTAIN,
    Lexicon,
    Record,
    Sentence,
    Verdict,
    end_of,
    find,
    is_owned,
    is_word,
    read,
    rule,
)

RESULT = np.dtype(
    [
        *((field, np.int64, 2) for field in ("cue", "subject_cue", "heading")),
        ("age", np.float32, 4),
        *((field, np.uint8) for field in ("status", "subject", "section", "stage", "severity", "side")),
        ("named", np.bool_),
        ("past", np.bool_),
    ],
    align=True,
)
MENTION = np.dtype([(field, np.int64) for field in ("token", "reach", "piece", "beyond", "row")])
"""Where a mention's last piece starts and its sentence ends, in tokens; its rows of pieces; its row of results."""


_step = njit(inline="always")
"""For a part of the pass itself. Every level of calls would compile all the rules below it once more."""


@cache
def batch_reader() -> Callable[..., int]:
    """The compiled pass. Its closure holds a checksum of the rules, by which Numba tells a stale cache."""
    checksum = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))

    def read_batch(
        tokens: np.recarray,
        sentences: np.ndarray,
        mentions: np.recarray,
        pieces: np.ndarray,
        lexicon: Lexicon,
        rows: np.recarray,
        shapes: np.recarray,
        topics: np.recarray,
        out: np.recarray,
    ) -> int:
        """Fill `out` for the mentions, which are in the order of their tokens.

        `sentences` holds each one's first token, and `pieces` each one's first token and the token after its last.
        `rows` is room for two sentences. `shapes` and `topics` each hold a state to work in and a blank one.
        """
        shape, topic = shapes[0], topics[0]
        at = first = sentence = 0
        while first < len(tokens):
            sentence += sentences[sentence] == first
            if not tokens[first].key:
                shapes[0], topics[0], first = shapes[1], topics[1], first + 1
                continue
            last = next_heading(tokens, first, sentences[sentence], lexicon)
            s = rows[0, : read(tokens, first, min(last, first + MAX_TOKENS), lexicon, rows[0])]
            _enter(s, tokens, lexicon, shape, topic)
            while at < len(mentions) and mentions[at].token < last:
                mention = mentions[at]
                if mention.token >= first:
                    own = pieces[mention.piece : mention.beyond]
                    reach = last if own[-1, 1] <= last else mention.reach
                    around = s
                    if reach - first > MAX_TOKENS or reach > last or _splits_phrase(s, own):
                        around = rows[1, : _read_around(tokens, first, reach, own, lexicon, rows[1])]
                    _judge(around, own, lexicon, shape, topic, out[mention.row])
                at += 1
            _leave(s, lexicon, shape, topic)
            first = last
        return checksum

    return njit(cache=True, _nrt=False)(read_batch)


@_step
def _enter(s: Sentence, tokens: np.recarray, lexicon: Lexicon, shape: Record, topic: Record) -> None:
    """A new paragraph or section ends the talk of a relative or of a disease."""
    section = shape.section
    enter(s, tokens, lexicon, shape)
    if s[0].breaks > 1 or shape.section != section or shape.body > 1:
        topic.general, topic.patient_named, topic.hold = False, False, 0
        if shape.section or not topic.to_patient:  # a letter to the patient calls only others "he" or "she"
            topic.person = 0


@_step
def _leave(s: Sentence, lexicon: Lexicon, shape: Record, topic: Record) -> None:
    """Note what a sentence passes on to the next."""
    end = end_of(s)
    leads = shape.body == 1 and (is_lead_in(s) or not shape.items)
    if (leads or s[end].semicolon) and not (shape.list_end and (shape.list_status or not leads)):
        status, cue = lead_status(s)
        person, start, stop = whose(s, end - 1, end, topic, False) if leads else (0, 0, 0)
        if cue or (person == FAMILY and s[end - 1].colon):
            open_list(s, shape, 0, status, s[cue].start if cue else start, s[cue].end if cue else stop)
            shape.list_family, shape.list_inline = person == FAMILY and s[end - 1].colon, not leads
    if leads and end > 1 + int(s[end - 1].colon):
        shape.title_start, shape.title_end = s[1].start, s[end - 1 - s[end - 1].colon].end
    shape.list_goes_on = s[end].semicolon
    follow(s, topic, lexicon.sections[shape.section].family)
    topic.general = in_general(s, end - 1, topic.general) > 0


@rule
def _splits_phrase(s: Sentence, pieces: np.ndarray) -> bool:
    """Whether a phrase lies partly inside the mention, as "no speech" does in "no [speech delay]"."""
    for unit in range(1, end_of(s)):
        it = s[unit]
        if it.phrase and not it.whole:
            for piece in range(len(pieces)):
                if it.token < pieces[piece, 0] < it.beyond or it.token < pieces[piece, 1] < it.beyond:
                    return True
    return False


@rule
def _read_around(
    tokens: np.recarray, first: int, last: int, pieces: np.ndarray, lexicon: Lexicon, row: Sentence
) -> int:
    """Read the stretch of a sentence around a mention, with no phrase across the mention's edges."""
    first = max(first, pieces[-1, 0] - MAX_TOKENS * 2 // 3)
    for piece in range(len(pieces)):
        tokens[pieces[piece, 0]].cut = tokens[pieces[piece, 1]].cut = True
    size = read(tokens, first, min(last, first + MAX_TOKENS), lexicon, row)
    for piece in range(len(pieces)):
        tokens[pieces[piece, 0]].cut = tokens[pieces[piece, 1]].cut = False
    return size


@rule
def _locate(s: Sentence, first: int, beyond: int) -> tuple[int, int]:
    """The last unit before some tokens, and the first after them. Those between are marked as inside."""
    before, end = 0, end_of(s)
    while before + 1 < end and s[before + 1].beyond <= first:
        before += 1
    after = before + 1
    while after < end and s[after].token < beyond:
        s[after].inside, after = True, after + 1
    return before, after


@_step
def _judge(s: Sentence, pieces: np.ndarray, lexicon: Lexicon, shape: Record, topic: Record, out: Record) -> None:
    # A piece in an earlier sentence is a heading that supplies the organ.
    first = first_after = before = after = -1
    for piece in range(len(pieces)):
        if pieces[piece, 1] > s[0].beyond or piece == len(pieces) - 1:
            before, after = _locate(s, pieces[piece, 0], pieces[piece, 1])
            first, first_after = (before, after) if first < 0 else (first, first_after)
    section = lexicon.sections[shape.section]
    status, cue = _status(s, first, first_after, before, after, section.signs)
    listed = shape.list_end > 0 and s[before + 1].start >= shape.list_end
    if not cue:
        status, cue = frame(s, first, after, topic.general)
    if cue:
        out.status = ABSENT if status == NORMAL else status
        out.cue[0], out.cue[1] = s[cue].start, s[cue].end
    elif not (is_owned(s, first) or (is_stated(s, shape.body, first) and not shape.list_conditional)):
        if listed and shape.list_status:
            out.status, out.cue[0], out.cue[1] = shape.list_status, shape.list_start, shape.list_end
        elif section.status and s[before + 1].start >= shape.section_end:
            out.status, out.cue[0], out.cue[1] = section.status, shape.section_start, shape.section_end

    person, start, end = whose(s, first, after, topic, section.family or (listed and shape.list_family))
    if person and not end:
        start, end = (shape.section_start, shape.section_end) if section.family else (shape.list_start, shape.list_end)
    out.subject, out.subject_cue[0], out.subject_cue[1] = person, start, end
    out.section = shape.list_section or shape.section
    out.heading[0], out.heading[1] = _heading(s, before, shape)
    out.named = shape.named or (not (cue and s[cue].answer and cue > before) and is_named(s, first, after))
    out.severity, out.side = severity(s, first, after), side(s, first, after)
    if out.status in (PRESENT, UNCERTAIN):
        out.past = is_past(s, first, after)
        onset(s, first, after, out)
    for unit in range(first, after):
        s[unit].inside = False


@rule
def _heading(s: Sentence, before: int, shape: Record) -> tuple[int, int]:
    """The nearest label, lead-in or heading before a unit."""
    colon = find(s.colon, 2, before + 1)
    if colon and not s[colon - 1].digit and s[colon].start > max(shape.label_end, shape.title_end) + 1:
        unit = colon - 1
        while colon - unit < 4 and is_word(s[unit - 1]) and not s[unit].capital:
            unit -= 1
        return s[unit].start, s[colon - 1].end
    if shape.label_end and shape.label_end <= s[before + 1].start:
        return shape.label_start, shape.label_end
    if shape.title_end <= s[before + 1].start:
        return shape.title_start, shape.title_end
    return (shape.section_start, shape.section_end) if shape.section else (0, 0)


@_step
def _status(s: Sentence, first: int, first_after: int, before: int, after: int, signs: bool) -> Verdict:
    """The cue for a mention whose first and last pieces lie between these pairs of units. The last decides first."""
    verdict = form_answer(s, before, after, signs)
    if verdict[1] or not find(s.cue, 0, len(s)):
        return verdict
    neutral = is_neutral(s, first, after)
    verdict = cue_inside(s, first, after, neutral)
    if not verdict[1]:
        verdict = cue_before(s, before, after, neutral)
        if s[after].reversible and s[after].adjacent and (verdict[0] == ABSENT or s[before].negator):
            return PRESENT, after  # "not [seizure]-free"
        if verdict[0] == ABSENT and s[after].until and find(s.past, 0, after):
            return PRESENT, after  # "had no [seizures] until May"
    if not verdict[1]:
        verdict = cue_after(s, first, after, neutral)
    if verdict[1] or first == before:
        return verdict
    # A cue beside the first piece: "no [short] or wide [neck]", "[contractures] are not seen at the [knees]".
    if not find(s.new_statement, first_after, before + 1):
        verdict = cue_before(s, first, first_after, neutral)
    if not (verdict[1] or find(s.separator, first_after, before + 1) or find(s.stop, first_after, before + 1)):
        verdict = cue_after(s, first, first_after, neutral)
        if before < verdict[1] < after:
            return NONE
    return verdict if neutral or verdict[0] != NORMAL else NONE
