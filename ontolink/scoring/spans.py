"""Propose the groups of words that could be a mention, and sift them cheaply for the fast setting."""

import numpy as np
from numba import njit

from ontolink.arrays import bit_count, inlined
from ontolink.indexer.bloom import SAME_CONCEPT, SAME_NAME, WHOLE_NAME, bag_key, contains
from ontolink.indexer.tables import BEST_SHARE, MEAN_SHARE
from ontolink.text import tokens as bits
from ontolink.text.tokens import Tokens

LONGEST = 12
"""Content words in one stretch."""

_PIECE, _SKIP = 3, 9
"""A split mention is two pieces of at most `_PIECE` words, with at most `_SKIP` words between."""

_WIDEST = _SKIP + 2 * _PIECE
_MOST_STRAYS = 2
_MOST_FOR_A_WORD = 48
_RECALL, _TITLE_RECALL = 24, 70
"""How many words back a word that completes a name may stand: in the same paragraph, and in a title."""

# A span's weight is the largest share of a name that any of its words carries, and the sum of their mean shares.
_LEAST_BEST_SHARE, _LEAST_WEIGHT = 0.5, 1.05
_FOR_A_STRAY, _FOR_A_SKIPPED_WORD = 0.4, 0.06
_MOST_SKIPPED = 5
_BARRIER = bits.BRACKET | bits.COLON | bits.SYMBOL | bits.CLAUSE


@njit(cache=True)
def propose(
    tokens: Tokens, stems: np.ndarray, cooccurrence: np.ndarray, bloom: np.ndarray, first: int, last: int
) -> tuple[np.ndarray, np.ndarray]:
    """Lists of token positions, for the spans that start from `first` up to `last`. Arrays are by token.

    A span is a stretch of one sentence, or two stretches whose words all occur with each other in the names of
    some concept, or a word of a heading and a stretch under it, or a stretch and an earlier word that completes a name.
    """
    offsets = np.empty((last - first) * _MOST_FOR_A_WORD + 1, np.int64)
    items = np.empty(len(offsets) * LONGEST, np.int32)
    n = offsets[0] = 0
    for i in range(first, last):
        full, sentence, heading = n + _MOST_FOR_A_WORD, tokens.sentence[i], tokens.heading[i]
        end = i + 1
        while end < min(len(stems), i + _WIDEST) and tokens.sentence[end] == sentence:
            end += 1
        strays = bag = 0
        for j in range(i + 1, min(end, i + LONGEST) + 1):
            linked = bit_count(cooccurrence[j - 1] & _back(j - 1, i, j - 1))
            strays += j > i + 1 and not linked
            if strays > _MOST_STRAYS or (j - i > 6 and 2 * linked < j - i - 1 and strays):
                break
            n = _add(offsets, items, n, i, j, j, j)
            if heading >= 0 and j - i <= _PIECE + 1:
                for h in range(heading, sentence):
                    if tokens.sentence[h] != heading:
                        break
                    if n < full - LONGEST and (j - i <= 2 or _is_linked(bloom, stems, h, i, j)):
                        n = _add(offsets, items, n, h, h + 1, i, j)
            bag = bag_key(bag, np.int64(stems[j - 1]))
            if j - i <= _PIECE and n < full - LONGEST and contains(bloom, WHOLE_NAME, 0, bag):
                earlier = _completing_word(tokens, stems, bloom, i, bag)
                if earlier >= 0:
                    n = _add(offsets, items, n, earlier, earlier + 1, i, j)
        for j in range(i + 1, min(end, i + _PIECE + 1)):
            if stems[j - 1] < 0 or _back(j - 1, i, j - 1) & ~cooccurrence[j - 1]:
                break
            for k in range(j + 1, min(end, j + _SKIP + 1)):
                for m in range(k + 1, min(end, k + _PIECE) + 1):
                    if n >= full or (_back(m - 1, i, j) | _back(m - 1, k, m - 1)) & ~cooccurrence[m - 1]:
                        break
                    n = _add(offsets, items, n, i, j, k, m)
    return offsets[: n + 1], items[: offsets[n]]


@njit(cache=True)
def _completing_word(tokens: Tokens, stems: np.ndarray, bloom: np.ndarray, first: int, bag: int) -> int:
    """The nearest word of an earlier sentence that makes a longer name of the stretch from `first`, or -1.

    It is "knee" for "swelling" in a paragraph about a knee, or "renal" for "cortical atrophy" in a renal ultrasound.
    """
    apart = False
    for at in range(tokens.sentence[first] - 1, max(first - _TITLE_RECALL, -1), -1):
        if tokens.gap[at + 1] & bits.NOTE:
            break
        apart |= tokens.gap[at + 1] & bits.BLANK_LINE > 0
        near = tokens.mark[at] & (bits.HEADING | bits.TITLE_LINE | bits.TOPIC) or (first - at <= _RECALL and not apart)
        if near and stems[at] >= 0 and tokens.sentence[at] != tokens.heading[first]:
            longer = contains(bloom, WHOLE_NAME, 0, bag_key(bag, np.int64(stems[at])))
            if longer and contains(bloom, SAME_NAME, np.int64(stems[at]), np.int64(stems[first])):
                return at
    return -1


@njit(cache=True)
def cooccurrence_of(sentence: np.ndarray, stems: np.ndarray, bloom: np.ndarray) -> np.ndarray:
    """For each word, bit `d` says whether it shares a concept with the word `d` places before it in its sentence."""
    cooccurrence = np.zeros(len(stems), np.int16)
    opening = 0
    for at in range(len(stems)):
        opening = opening if sentence[at] == sentence[opening] else at
        for other in range(max(opening, at - _WIDEST + 1), at if stems[at] >= 0 else 0):
            cooccurrence[at] |= contains(bloom, SAME_CONCEPT, np.int64(stems[at]), np.int64(stems[other])) << (
                at - other
            )
    return cooccurrence


@inlined
def _back(at: int, first: int, last: int) -> int:
    """The bits of a word's cooccurrence that stand for the words from `first` up to `last`."""
    return ((1 << (last - first)) - 1) << (at - last + 1)


@inlined
def _is_linked(bloom: np.ndarray, stems: np.ndarray, at: int, first: int, last: int) -> bool:
    """Whether the word `at` shares a concept with any of the words from `first` up to `last`."""
    linked = False
    for other in range(first, last):
        linked |= contains(bloom, SAME_CONCEPT, np.int64(stems[at]), np.int64(stems[other]))
    return linked


@inlined
def _add(offsets: np.ndarray, items: np.ndarray, n: int, a: int, b: int, c: int, d: int) -> int:
    at = offsets[n]
    for position in range(a, b):
        items[at + position - a] = position
    for position in range(c, d):
        items[at + b - a + position - c] = position
    offsets[n + 1] = at + b - a + d - c
    return n + 1


@njit(cache=True)
def promising(
    offsets: np.ndarray,
    items: np.ndarray,
    tokens: Tokens,
    stems: np.ndarray,
    cooccurrence: np.ndarray,
    traits: np.ndarray,
    bloom: np.ndarray,
) -> np.ndarray:
    """Whether each span is a name, or else several words that weigh much in names and mostly share concepts."""
    kept = np.zeros(len(offsets) - 1, np.bool_)
    gap, sentence = tokens.gap, tokens.sentence
    for s in range(len(kept)):
        lo, hi = offsets[s], offsets[s + 1]
        headed = sentence[items[lo]] != sentence[items[hi - 1]]
        members = tied = skipped = barred = 0  # the masks count back from the latest word, as its cooccurrence does
        best = shares = np.float32(0)
        for a in range(lo, hi):
            at = items[a]
            if a > lo + headed:
                step = at - items[a - 1]
                members, tied, skipped = (members | 1) << step, tied << step, skipped + step - 1
                partners = cooccurrence[at] & members
                tied |= partners | (partners > 0)
                barred |= gap[at] & (_BARRIER | bits.COMMA * (step == 1))
            if stems[at] >= 0:
                best, shares = max(best, traits[stems[at], BEST_SHARE]), shares + traits[stems[at], MEAN_SHARE]
        strays = hi - lo - headed - max(bit_count(tied), 1)
        weight = best + shares - _FOR_A_STRAY * strays - _FOR_A_SKIPPED_WORD * skipped
        heavy = best >= _LEAST_BEST_SHARE and weight >= _LEAST_WEIGHT
        if heavy and (tied or headed) and not barred and skipped <= _MOST_SKIPPED:
            kept[s] = True
        elif not strays:
            bag = 0
            for a in range(lo, hi):
                bag = bag_key(bag, np.int64(stems[items[a]]))
            kept[s] = contains(bloom, WHOLE_NAME, 0, bag)
    return kept
