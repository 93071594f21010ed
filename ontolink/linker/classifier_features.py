"""What the context classifier sees of a candidate: hashed words around it, its concept, and the rules' verdict."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.arrays import inlined
from ontolink.indexer.bloom import mix
from ontolink.text import tokens as bits
from ontolink.text.tokens import Tokens

_NEAR, _LEFT_REACH, _RIGHT_REACH, _MOST_OWN, _MOST_HEADING = 3, 20, 8, 8, 6
_MOST = 30 + 3 * (_LEFT_REACH + _RIGHT_REACH) + 2 * _MOST_OWN + 2 * _MOST_HEADING
_JOINTS = ~(bits.NOTE | bits.LINE | bits.BLANK_LINE | bits.POINT | bits.ARTICLE)
KIND_BITS = 5


class Kind(IntEnum):
    """The sorts of feature. The lowest bits of a feature's key are its sort."""

    VERDICT = 0
    SECTION = 1
    CONCEPT = 2
    OWN_WORD = 3
    PHRASE = 4
    PHRASE_AND_CONCEPT = 5
    NEIGHBOUR = 6
    NEIGHBOUR_AND_CONCEPT = 7
    NEAR_WORD = 8
    FAR_WORD = 9
    WORD_PAIR = 10
    HEADING_WORD = 11
    SURROUNDINGS_AND_CONCEPT = 12
    WORD_AND_CONCEPT = 13
    JOINT = 14
    SHAPE = 15


class Seen(NamedTuple):
    """A row for each candidate.

    Attributes:
        offsets, items: Its token positions.
        concept, section: Lasting hashes of its concept's ID and its section's name.
        verdict: The rules' status and subject, and whether a measurement gave it, as one number. 0 is a plain finding.
        heading_first, heading_last: The range of its heading's tokens.
    """

    offsets: np.ndarray
    items: np.ndarray
    concept: np.ndarray
    section: np.ndarray
    verdict: np.ndarray
    heading_first: np.ndarray
    heading_last: np.ndarray


@njit(cache=True)
def feature_keys(seen: Seen, tokens: Tokens, roots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A list of keys for each candidate. `roots` has a hash for each token. Only its sentence and heading count."""
    offsets, keys = np.zeros(len(seen.offsets), np.int64), np.empty(_MOST * len(seen.concept), np.int64)
    sentence, gap, n = tokens.sentence, tokens.gap, 0
    for row, concept in enumerate(seen.concept):
        lo, hi, verdict = seen.offsets[row], seen.offsets[row + 1], seen.verdict[row]
        last, plain, phrase = seen.items[hi - 1], np.int64(verdict == 0), 0
        first = last
        for at in seen.items[lo : min(hi, lo + _MOST_OWN)]:
            recalled = sentence[at] != sentence[last]
            first, phrase = first if recalled else min(first, at), phrase + (mix(roots[at]) >> 8)
            n = _add(keys, n, Kind.OWN_WORD, roots[at], np.int64(recalled))
        inner, skipped = 0, min(last - first + 1 - (hi - lo), _NEAR)  # it is -1 with a word of an earlier sentence
        for at in range(first + 1, last + 1):
            inner |= gap[at] & _JOINTS
        phrase += skipped != 0 or inner & bits.COMMA > 0
        start, stop = max(sentence[last], first - _LEFT_REACH), last + 1
        while stop < min(len(roots), last + 1 + _RIGHT_REACH) and (
            sentence[stop] == sentence[last]
            or (tokens.heading[stop] == sentence[last] and tokens.mark[last] & bits.HEADING)
        ):
            stop += 1
        before = (roots[first - 1] if first > start else 1) + (np.int64(gap[first] & _JOINTS) << 32)
        after = roots[last + 1] + (np.int64(gap[last + 1] & _JOINTS) << 32) if stop > last + 1 else 1
        n = _add(keys, n, Kind.VERDICT, -1, 0)
        n = _add(keys, n, Kind.VERDICT, verdict, 1)
        n = _add(keys, n, Kind.SECTION, seen.section[row], verdict)
        n = _add(keys, n, Kind.CONCEPT, concept, 0)
        n = _add(keys, n, Kind.PHRASE, phrase, 0)
        n = _add(keys, n, Kind.PHRASE_AND_CONCEPT, phrase, concept)
        n = _add(keys, n, Kind.NEIGHBOUR_AND_CONCEPT, seen.section[row], concept)
        n = _add(keys, n, Kind.SHAPE, skipped, -1)
        n = _add(keys, n, Kind.SHAPE, inner, np.int64(skipped > 0))
        n = _add(keys, n, Kind.JOINT, before >> 32, 4 * verdict)
        n = _add(keys, n, Kind.JOINT, after >> 32, 4 * verdict + 1)
        n = _add(keys, n, Kind.NEIGHBOUR, before, plain)
        n = _add(keys, n, Kind.NEIGHBOUR, after, 2 + plain)
        n = _add(keys, n, Kind.NEIGHBOUR, roots[sentence[last]] if first > start else 1, 4 + plain)
        n = _add(keys, n, Kind.NEIGHBOUR_AND_CONCEPT, before, concept + 1)
        n = _add(keys, n, Kind.NEIGHBOUR_AND_CONCEPT, after, concept + 2)
        surroundings = phrase
        for at in range(start, stop):
            if first <= at <= last:
                if hi - lo <= last - first and at - first < _MOST_OWN and at not in seen.items[lo:hi]:  # it is skipped
                    n = _add(keys, n, Kind.OWN_WORD, roots[at], 2)
                continue
            side, distance = 2 * (at > last) + plain, max(first - at, at - last)
            n = _add(keys, n, Kind.NEAR_WORD if distance <= _NEAR else Kind.FAR_WORD, roots[at], side)
            if at + 1 < stop and at + 1 != first:
                n = _add(
                    keys,
                    n,
                    Kind.WORD_PAIR,
                    roots[at] + (np.int64(gap[at + 1] & _JOINTS) << 32),
                    4 * roots[at + 1] + side,
                )
            if distance <= _NEAR:
                n, surroundings = (
                    _add(keys, n, Kind.WORD_AND_CONCEPT, roots[at], concept),
                    mix(surroundings ^ roots[at]),
                )
        n = _add(keys, n, Kind.SURROUNDINGS_AND_CONCEPT, surroundings, concept)
        for at in range(max(seen.heading_first[row], seen.heading_last[row] - _MOST_HEADING), seen.heading_last[row]):
            n = _add(keys, n, Kind.HEADING_WORD, roots[at], plain)
        offsets[row + 1] = n
    return offsets, keys[:n]


@inlined
def _add(keys: np.ndarray, n: int, kind: Kind, a: int, b: int) -> int:
    keys[n] = (mix(mix(np.int64(a)) ^ (np.int64(b) * 32 + kind.value)) >> 16 | 1) << KIND_BITS | kind.value
    return n + 1
