"""Notes as arrays of content words, with what stands between them. The compiled stages read only these."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.indexer.bloom import SAME_NAME, contains

# Bits of `Tokens.gap`: what lies between a word and the one before it.
NOTE = 1
STOP = 2  # the end of a sentence, or of a table's cell
LINE = 4
BLANK_LINE = 8
COMMA = 16
COLON = 32
BRACKET = 64
HYPHEN = 128
SLASH = 256
POINT = 512  # a full stop, whether or not it ends a sentence
CONJUNCTION = 1024
PREPOSITION = 2048
WITH = 4096
COPULA = 8192
ARTICLE = 16384
CLAUSE = 32768
SYMBOL = 65536

# Bits of `Tokens.mark`: how a word was written.
CAPITALS = 1
TITLE = 2
DIGITS = 4
EXPANDED = 8  # it stands for part of an abbreviation
DOUBTED = 16  # an abbreviation that its context does not support
HEADING = 32
CONTINUED = 64  # it shares its characters with the word before
SIDE = 128  # it only says on which side a finding is
TITLE_LINE = 256  # it stands in a short line of its own, which may be a title
STUDY = 512  # it names an examination
TOPIC = 1024  # it stands beside one, as "renal" does in "renal ultrasound"
DENIAL = 2048  # "no"
STEP = 4096  # as a heading, it names a step of an examination, and leaves the heading above it in force

CHOICES = 4
"""A misspelt word is one of this many readings."""

LONGEST_STRETCH = 50_000
"""About this many words of one note are scored together, which bounds the memory that their features take."""

_LONGEST_HEADING = 4
_HEADING_REACH = 80
_NEIGHBOUR_ODDS = 12.0


class Tokens(NamedTuple):
    """A row for each content word of some notes.

    Attributes:
        word: Its row in the lexicon.
        start, end: Its code points in its note.
        trust: Below 1 where it was repaired.
        note: Its note's position in the batch.
        sentence: The position of its sentence's first word.
        heading: The position of the first word of the heading that it falls under, or -1.
    """

    word: np.ndarray
    start: np.ndarray
    end: np.ndarray
    gap: np.ndarray
    mark: np.ndarray
    trust: np.ndarray
    note: np.ndarray
    sentence: np.ndarray
    heading: np.ndarray

    def between(self, first: int, last: int) -> "Tokens":
        """Some of the rows, with positions counted from the first of them."""
        part = Tokens(*(column[first:last] for column in self))
        return part._replace(
            sentence=np.maximum(part.sentence - first, 0), heading=np.maximum(part.heading - first, -1)
        )


class FormTable(NamedTuple):
    """What each distinct token or separator stands for. `rows`, `gaps` and `marks` are lists, by `offsets`."""

    trailing_gap: np.ndarray
    offsets: np.ndarray
    rows: np.ndarray
    gaps: np.ndarray
    marks: np.ndarray
    choices: np.ndarray
    odds: np.ndarray


def stretches(tokens: Tokens) -> Iterator[tuple[int, int]]:
    """Ranges that cover the tokens. Only a very long note is cut, in places that its batch does not affect."""
    cuts = [0]
    starts = [*np.flatnonzero(tokens.gap & NOTE).tolist(), len(tokens.word)]
    for first, last in pairwise(starts):
        for at in range(first + LONGEST_STRETCH, last, LONGEST_STRETCH):
            opening = int(tokens.sentence[at])
            cuts.append(opening if at - opening < LONGEST_STRETCH // 2 else at)
    return pairwise([*cuts, len(tokens.word)])


@njit(cache=True)
def lay_out(
    forms: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    sentence_offsets: np.ndarray,
    sentence_starts: np.ndarray,
    table: FormTable,
    stems: np.ndarray,
    bloom: np.ndarray,
) -> Tokens:
    """The tokens of a sequence of forms, in which -1 begins a note. Each note has a list of its sentences' starts."""
    count = 0
    for form in forms:
        if form >= 0:
            count += table.offsets[form + 1] - table.offsets[form]
    ints = np.zeros((9, count), np.int32)
    word, start, end, gap, mark, origin = ints[0], ints[1], ints[2], ints[3], ints[4], ints[8]
    tokens = Tokens(word, start, end, gap, mark, np.ones(count, np.float32), ints[5], ints[6], ints[7])
    n, note, pending, coming = 0, -1, 0, 0
    for at, form in enumerate(forms):
        if form < 0:
            note, pending, coming = note + 1, NOTE | STOP, sentence_offsets[note + 1]
            continue
        for piece in range(table.offsets[form], table.offsets[form + 1]):
            while coming < sentence_offsets[note + 1] and sentence_starts[coming] <= starts[at]:
                pending, coming = pending | STOP, coming + 1
            word[n], start[n], end[n], origin[n] = table.rows[piece], starts[at], ends[at], form
            gap[n], mark[n], tokens.note[n] = pending | table.gaps[piece], table.marks[piece], note
            n, pending = n + 1, 0
        pending |= table.trailing_gap[form]
    _mark_sentences(tokens)
    _mark_topics(tokens)
    _choose_repairs(tokens, origin, table, stems, bloom)
    return tokens


@njit(cache=True)
def _mark_sentences(tokens: Tokens) -> None:
    """Find headings and how far they reach. A heading is a sentence of its own.

    One with words after it on its line reaches to that line's end. One on a line of its own opens a block, which
    lasts to the end of the paragraph below it.
    """
    gap, mark = tokens.gap, tokens.mark
    first, heading, block, line = 0, -1, -1, 0
    for i in range(len(gap)):
        new_line, short = gap[i] & LINE and gap[i] & STOP, not gap[i] & NOTE and 0 < i - line <= _LONGEST_HEADING
        if gap[i] & (NOTE | BLANK_LINE) or i - block > _HEADING_REACH:
            block = -1
        if new_line and short and not gap[i] & (POINT | COLON):
            set_apart = mark[line] & TITLE and gap[line] & (NOTE | BLANK_LINE)
            if (set_apart or mark[line] & CAPITALS) and tokens.sentence[i - 1] == line:
                mark[line:i] |= TITLE_LINE
                block = line
        if gap[i] & (NOTE | BLANK_LINE) or new_line or i - heading > _HEADING_REACH:
            heading = block
        if gap[i] & COLON and short and not mark[i - 1] & DIGITS:
            heading = block if block >= 0 and i - line == 1 and mark[line] & STEP else line
            first, block = i, heading if new_line else block
            mark[line:i] |= HEADING
            tokens.heading[line:i] = -1
            tokens.sentence[line:i] = line
            line = i if new_line else -_LONGEST_HEADING - 1
        elif gap[i] & STOP:
            first = i
        if gap[i] & NOTE or (gap[i] & (STOP | LINE) and not gap[i] & COLON):
            line = i
        tokens.sentence[i], tokens.heading[i] = first, heading


@njit(cache=True)
def _mark_topics(tokens: Tokens) -> None:
    gap, mark = tokens.gap, tokens.mark
    for i in range(len(mark)):
        if not mark[i] & STUDY:
            continue
        if not gap[i] & ~(HYPHEN | LINE):
            mark[i - 1] |= TOPIC
        for at in range(i + 1, min(i + 3, len(gap))):
            if gap[at] & ~(PREPOSITION | ARTICLE | LINE):
                break
            if not mark[at] & SIDE:
                mark[at] |= TOPIC
                break


@njit(cache=True)
def _choose_repairs(tokens: Tokens, origin: np.ndarray, table: FormTable, stems: np.ndarray, bloom: np.ndarray) -> None:
    """Of a misspelt word's readings, take the one that is likeliest beside its neighbours."""
    for i, form in enumerate(origin):
        if table.odds[form, 0] == 1:
            continue
        best = total = 0.0
        for choice in range(CHOICES):
            odds, row = np.float64(table.odds[form, choice]), table.choices[form, choice]
            if odds and row >= 0:
                for j in range(max(i - 2, tokens.sentence[i]), min(i + 3, len(origin))):
                    near = j != i and tokens.sentence[j] == tokens.sentence[i]
                    if near and contains(bloom, SAME_NAME, np.int64(stems[row]), np.int64(stems[tokens.word[j]])):
                        odds *= _NEIGHBOUR_ODDS
            total += odds
            if odds > best:
                best = odds
                tokens.word[i] = row if row >= 0 else tokens.word[i]
        tokens.trust[i] = 0.9 * best / total
