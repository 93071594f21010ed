"""A sentence as a row of units. A unit is one token or one phrase of the lexicon, and has a field for each role.

The rules call the row `s`. Its first unit and its last few have the role `edge`, so a neighbour can always be looked
at. The first edge tells how the sentence stands on its line. The one after the words has the roles of the closing
sign, and tells how the next sentence stands.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

rule = register_jitable(_nrt=False)
"""For a function that the compiled pass calls. It allocates nothing, and Python can call it too."""

Sentence = np.recarray
Record = Any
Verdict = tuple[int, int]
"""A status or a subject, and the unit that gave it. Unit 0 means that there is none."""

NONE = (0, 0)
PRESENT, ABSENT, UNCERTAIN, HYPOTHETICAL, NORMAL = range(5)
"""Positions in `STATUSES`, and a part that is called normal."""

CUES, HEADINGS = 1, 2
"""The automaton's two roots."""

MAX_TOKENS, EDGES = 400, 5
PLACE = [
    *((field, np.int64) for field in ("token", "beyond", "start", "end")),  # in tokens, and in characters
    ("number", np.float32),
    *((field, np.uint8) for field in ("breaks", "indent", "bullet", "section")),
    *((field, np.bool_) for field in ("word", "digit", "capital", "shouted", "glued", "phrase", "disorder", "inside")),
]
"""A unit's fields besides its roles. `inside` marks the mention that is being judged."""


class Lexicon(NamedTuple):
    """The word lists, compiled.

    Attributes:
        edges: A hash table of (state, token's key, next state).
        kinds: Each state's row in `units`, or 0 if no phrase ends there.
        units: A unit for each set of roles. The first has none, and the last is an edge.
        endings: The tail and the mask of each ending that names a disorder.
        sections: What each kind of section means. Row 0 stands for none.
    """

    edges: np.ndarray
    kinds: np.ndarray
    units: np.recarray
    endings: np.ndarray
    sections: np.recarray
    letterhead: int
    copies: int


@rule
def slot_of(state: Any, key: Any, size: int) -> Any:
    return (key * 40_503 + state * 2_654_435_761 >> 7) & (size - 1)


@rule
def longest_phrase(tokens: np.recarray, first: int, last: int, root: int, lexicon: Lexicon) -> tuple[int, int]:
    """The row in `lexicon.units` of the longest phrase that starts at a token, and the token after it."""
    edges = lexicon.edges
    state, kind, beyond = root, 0, first + 1
    for at in range(first, last):
        key = tokens[at].key
        slot = slot_of(state, key, len(edges))
        while edges[slot, 2] and (edges[slot, 0] != state or edges[slot, 1] != key):
            slot = (slot + 1) & (len(edges) - 1)
        state = edges[slot, 2]
        if not state or (at > first and tokens[at].cut):
            break
        if lexicon.kinds[state]:
            kind, beyond = lexicon.kinds[state], at + 1
    return kind, beyond


@rule
def read(tokens: np.recarray, first: int, last: int, lexicon: Lexicon, s: Sentence) -> int:
    """Write the units of some tokens into `s`, and return how many. Bullets and the closing sign are left out."""
    sign = lexicon.units[longest_phrase(tokens, last - 1, last, CUES, lexicon)[0]]
    at, count, stop = first, 1, last - int(sign.closes)
    while at < last and tokens[at].bullet:
        at += 1
    while at < stop:
        kind, beyond = longest_phrase(tokens, at, stop, CUES, lexicon)
        s[count] = lexicon.units[kind]
        unit, token = s[count], tokens[at]
        unit.token, unit.beyond, unit.start, unit.end = at, beyond, token.start, tokens[beyond - 1].end
        unit.word, unit.digit, unit.glued, unit.phrase = token.word, token.digit, token.glued, beyond > at + 1
        unit.capital, unit.shouted, unit.breaks = token.capital, token.shouted, token.breaks
        unit.number += token.number
        if not kind and token.end - token.start > 4:
            for ending in range(len(lexicon.endings)):
                unit.disorder |= token.tail & lexicon.endings[ending, 1] == lexicon.endings[ending, 0]
        at, count = beyond, count + 1
    for place in range(count - 1, count + EDGES):
        edge, line = (0, tokens[first]) if place < count else (place, tokens[last])
        s[edge] = lexicon.units[-1]
        s[edge].breaks, s[edge].indent, s[edge].bullet = line.breaks, line.indent, line.bullet
    s[0].beyond, s[count].closes, s[count].semicolon = first, sign.closes, sign.semicolon
    return count + EDGES


@rule
def end_of(s: Sentence) -> int:
    """The edge after the last word."""
    return len(s) - EDGES


@rule
def skip(role: np.ndarray, unit: int, step: int) -> int:
    """The first unit from this one on, in the direction of `step`, that lacks a role such as `s.filler`."""
    while role[unit]:
        unit += step
    return unit


@rule
def find(role: np.ndarray, start: int, stop: int) -> int:
    """The last unit in a range that has a role, or 0."""
    for unit in range(min(stop, len(role)) - 1, max(start, 1) - 1, -1):
        if role[unit]:
            return unit
    return 0


@rule
def past_brackets(s: Sentence, unit: int, step: int) -> int:
    """The bracket that matches the one at `unit`, or `unit` if there is none."""
    other, depth = unit, 0
    while not s[other].edge:
        depth += int(s[other].open) - int(s[other].close)
        if not depth:
            return other
        other += step
    return unit


@rule
def is_word(unit: Record) -> bool:
    """Whether the unit is a word that could be part of a finding's name."""
    return (unit.word or unit.digit) and not unit.grammar


@rule
def opens_jotting(s: Sentence, unit: int) -> bool:
    """Whether a line of unpunctuated notes starts here, which the splitter took for wrapped prose."""
    if not s[unit].breaks or s[unit].edge or unit < 2 or s[unit].grammar or s[unit - 1].grammar or s[unit - 1].before:
        return False
    return not (s[1].capital and s[end_of(s)].closes)


@rule
def phrase_start(s: Sentence, before: int) -> int:
    """The unit before a mention and the few words that describe it: "her" in "her severe daytime [cough]"."""
    unit = before
    while before - unit < 4 and (is_word(s[unit]) or s[unit].hyphen):
        it = s[unit]
        if it.possessive or it.article or it.before or it.frames or it.owns or it.patient or it.begins:
            break
        unit -= 1
    return unit


@rule
def is_owned(s: Sentence, before: int) -> bool:
    """Whether the mention is spoken of as something that a person is known to have: "her [cough]"."""
    start = phrase_start(s, before)
    return s[start].personal_possessive or find(s.known, start, before + 1) > 0
