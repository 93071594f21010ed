"""Propose the groups of words that could be a mention, and describe each by its shape alone."""

import numpy as np
from numba import njit

from ontolink.indexer.facts import SAME_CONCEPT, SAME_NAME, WHOLE_NAME, bag_key, holds
from ontolink.indexer.tables import BEST_SHARE, HEADNESS, INSIDE, MEAN_SHARE, SPREAD
from ontolink.linker import tokens as bits
from ontolink.linker.compiled import bit_count, inlined, put
from ontolink.linker.tokens import Tokens
from ontolink.retriever.lexicon import MODIFIER, NEGATION, NUMBER, WordTable

LONGEST = 12
"""Content words in one stretch."""

_PIECE, _SKIP = 3, 9
"""A split mention is two pieces of at most `_PIECE` words, with at most `_SKIP` words between."""

_WIDEST = _SKIP + 2 * _PIECE
_MOST_STRAYS = 2
_MOST_FOR_A_WORD = 48
_PAUSE = bits.STOP | bits.COMMA | bits.COLON | bits.BRACKET | bits.SLASH | bits.SYMBOL
_JOINT = bits.PREPOSITION | bits.WITH | bits.COPULA | bits.CLAUSE | bits.ARTICLE

SHAPE_FEATURES = 70
_SPLIT_FEATURES = 7
IS_NAME = 0
"""The column of a shape that says whether the words are those of some name."""


@njit(cache=True)
def propose(
    tokens: Tokens, stems: np.ndarray, ties: np.ndarray, facts: np.ndarray, first: int, last: int
) -> tuple[np.ndarray, np.ndarray]:
    """Lists of token positions, for the spans that start from `first` up to `last`. Arrays are by token.

    A span is a stretch of one sentence, or two stretches whose words all occur with each other in the names of
    some concept, or a word of a heading and a stretch under it.
    """
    offsets = np.empty((last - first) * _MOST_FOR_A_WORD + 1, np.int64)
    items = np.empty(len(offsets) * LONGEST, np.int32)
    n = offsets[0] = 0
    for i in range(first, last):
        full, sentence, heading = n + _MOST_FOR_A_WORD, tokens.sentence[i], tokens.heading[i]
        end = i + 1
        while end < min(len(stems), i + _WIDEST) and tokens.sentence[end] == sentence:
            end += 1
        strays = 0
        for j in range(i + 1, min(end, i + LONGEST) + 1):
            linked = bit_count(ties[j - 1] & _back(j - 1, i, j - 1))
            strays += j > i + 1 and not linked
            if strays > _MOST_STRAYS or (j - i > 6 and 2 * linked < j - i - 1 and strays):
                break
            n = _add(offsets, items, n, i, j, j, j)
            if heading >= 0 and j - i <= _PIECE + 1:
                for h in range(heading, sentence):
                    if not tokens.mark[h] & bits.HEADING:
                        break
                    if n < full - LONGEST and (j - i <= 2 or _is_linked(facts, stems, h, i, j)):
                        n = _add(offsets, items, n, h, h + 1, i, j)
        for j in range(i + 1, min(end, i + _PIECE + 1)):
            if stems[j - 1] < 0 or _back(j - 1, i, j - 1) & ~ties[j - 1]:
                break
            for k in range(j + 1, min(end, j + _SKIP + 1)):
                for m in range(k + 1, min(end, k + _PIECE) + 1):
                    if n >= full or (_back(m - 1, i, j) | _back(m - 1, k, m - 1)) & ~ties[m - 1]:
                        break
                    n = _add(offsets, items, n, i, j, k, m)
    return offsets[: n + 1], items[: offsets[n]]


@njit(cache=True)
def ties_of(sentence: np.ndarray, stems: np.ndarray, facts: np.ndarray) -> np.ndarray:
    """For each word, bit `d` says whether it shares a concept with the word `d` places before it in its sentence."""
    ties = np.zeros(len(stems), np.int16)
    opening = 0
    for at in range(len(stems)):
        opening = opening if sentence[at] == sentence[opening] else at
        for other in range(max(opening, at - _WIDEST + 1), at if stems[at] >= 0 else 0):
            ties[at] |= holds(facts, SAME_CONCEPT, np.int64(stems[at]), np.int64(stems[other])) << (at - other)
    return ties


@inlined
def _back(at: int, first: int, last: int) -> int:
    """The bits of a word's ties that stand for the words from `first` up to `last`."""
    return ((1 << (last - first)) - 1) << (at - last + 1)


@inlined
def _is_linked(facts: np.ndarray, stems: np.ndarray, at: int, first: int, last: int) -> bool:
    """Whether the word `at` shares a concept with any of the words from `first` up to `last`."""
    linked = False
    for other in range(first, last):
        linked |= holds(facts, SAME_CONCEPT, np.int64(stems[at]), np.int64(stems[other]))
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


@njit(cache=True, error_model="numpy")
def shapes(
    offsets: np.ndarray, items: np.ndarray, tokens: Tokens, words: WordTable, traits: np.ndarray, facts: np.ndarray
) -> np.ndarray:
    """Features of each span that need no search. None of them tells which words it has."""
    out = np.empty((len(offsets) - 1, SHAPE_FEATURES), np.float32)
    word, gap, mark, stem_of, flags = tokens.word, tokens.gap, tokens.mark, words.stem, words.flags
    for s in range(len(out)):
        lo, hi = offsets[s], offsets[s + 1]
        size, first, last = hi - lo, items[lo], items[hi - 1]
        headed = size > 1 and mark[first] & bits.HEADING > 0 and mark[last] & bits.HEADING == 0
        bag = inner = across = skipped = marks = kinds = unknown = idle = linked = tight = strays = 0
        best_share = shares = common = least_spread = 0.0
        rarest = trust = 1.0
        split, inside, least_inside, most_inside = lo, 0.0, 1.0, -1.0
        for a in range(lo, hi):
            at, row = items[a], word[items[a]]
            stem = np.int64(stem_of[row])
            bag, marks, kinds = bag_key(bag, stem), marks | mark[at], kinds | flags[row]
            idle += flags[row] & MODIFIER > 0
            common, rarest = common + words.commonness[row], min(rarest, words.commonness[row])
            trust = min(trust, tokens.trust[at])
            if a > lo + headed:
                if at == items[a - 1] + 1:
                    inner |= gap[at]
                else:
                    skipped, split = skipped + at - items[a - 1] - 1, a
                    for between in range(items[a - 1] + 1, min(at, items[a - 1] + 20) + 1):
                        across |= gap[between]
            if stem < 0:
                unknown += 1
                continue
            best_share, shares = max(best_share, traits[stem, BEST_SHARE]), shares + traits[stem, MEAN_SHARE]
            least_spread = traits[stem, SPREAD] if least_spread == 0 else min(least_spread, traits[stem, SPREAD])
            learned = 1.0 * traits[stem, INSIDE]
            inside, least_inside, most_inside = inside + learned, min(least_inside, learned), max(most_inside, learned)
            mine = 0
            for b in range(lo, min(hi, lo + LONGEST)):
                other = np.int64(stem_of[word[items[b]]])
                if b != a and holds(facts, SAME_CONCEPT, stem, other):
                    mine, tight = mine + 1, tight + holds(facts, SAME_NAME, stem, other)
            linked, strays = linked + mine, strays + (mine == 0 and size > 1)
        pairs, body = max(size * (min(size, LONGEST) - 1), 1), items[lo + headed]
        own = (
            1.0 * holds(facts, WHOLE_NAME, 0, bag),
            1.0 * (size == 1),
            np.log(min(size, LONGEST)),
            1.0 * headed,
            1.0 * (mark[last] & bits.HEADING > 0),
            1.0 * (tokens.heading[last] >= 0),
            np.log1p(min(skipped, 12)),
            1.0 * (inner & bits.COMMA > 0),
            1.0 * (inner & bits.CONJUNCTION > 0),
            1.0 * (inner & (bits.BRACKET | bits.COLON | bits.SYMBOL | bits.STOP) > 0),
            1.0 * (inner & bits.PREPOSITION > 0),
            1.0 * (inner & bits.WITH > 0),
            1.0 * (inner & bits.COPULA > 0),
            1.0 * (inner & bits.CLAUSE > 0),
            1.0 * (across & (bits.COMMA | bits.SLASH) > 0),
            1.0 * (across & bits.CONJUNCTION > 0),
            1.0 * (across & (bits.BRACKET | bits.COLON | bits.CLAUSE) > 0),
            1.0 * (across & bits.PREPOSITION > 0),
            1.0 * (across & bits.WITH > 0),
            1.0 * (across & bits.COPULA > 0),
            linked / pairs,
            tight / pairs,
            1.0 * min(strays, 3),
            1.0 * min(unknown, 3),
            idle / size,
            1.0 * (kinds & NUMBER > 0),
            1.0 * (kinds & NEGATION > 0),
            1.0 * (marks & bits.EXPANDED > 0),
            1.0 - trust,
            1.0 * (mark[body] & bits.TITLE > 0) * (tokens.sentence[body] != body),
            best_share,
            min(shares, 2.0),
            min(least_spread, 8.0),
            common / size,
            rarest,
            headed * np.log(max(body - first, 1)),
            inside / size,
            least_inside * (unknown < size),
            most_inside * (unknown < size),
        )
        put(out, s, 0, own)
        for side in range(2):
            edge, beside = (body, body - 1) if side == 0 else (last, last + 1)
            joined = 0 <= beside < len(word) and tokens.sentence[beside] == tokens.sentence[edge]
            joined = joined and not flags[word[beside]] & NEGATION  # what is denied is mentioned all the same
            between = gap[max(edge, beside)] if joined else bits.STOP
            row = word[beside if joined else edge]
            touching = joined and between & _PAUSE == 0 and between & (_JOINT | bits.CONJUNCTION) == 0
            extends = 0
            for a in range(lo, min(hi, lo + LONGEST) if joined else lo):
                extends += holds(facts, SAME_NAME, np.int64(stem_of[row]), np.int64(stem_of[word[items[a]]]))
            around = (
                1.0 * (between & _PAUSE > 0),
                1.0 * (between & bits.CONJUNCTION > 0),
                1.0 * (between & bits.PREPOSITION > 0),
                1.0 * touching
                + (between & bits.HYPHEN > 0 or (joined and mark[max(edge, beside)] & bits.CONTINUED > 0)),
                1.0 * (touching and flags[row] & MODIFIER > 0),
                1.0 * touching * words.commonness[row],
                1.0 * (between & (_PAUSE | bits.CONJUNCTION) == 0) * extends / size,
                1.0 * (flags[word[edge]] & MODIFIER > 0),
                1.0 * (stem_of[word[edge]] < 0),
                _trait(traits, stem_of[row], INSIDE) * (between & _PAUSE == 0),
                _trait(traits, stem_of[word[edge]], HEADNESS),
                _trait(traits, stem_of[row], HEADNESS) * (joined and between & (_JOINT | bits.STOP) == 0),
            )
            put(out, s, len(own) + side * len(around), around)
        out[s, -_SPLIT_FEATURES:] = 0
        if split > lo:
            halves = _split_shape(first, items[split - 1], items[split], last, tokens, stem_of, traits, facts)
            put(out, s, SHAPE_FEATURES - _SPLIT_FEATURES, halves)
    return out


@inlined
def _split_shape(
    first: int,
    before: int,
    after: int,
    last: int,
    tokens: Tokens,
    stem_of: np.ndarray,
    traits: np.ndarray,
    facts: np.ndarray,
) -> tuple[float, ...]:
    """Whether a split span is like one of a pair that shares words: "short[, wide] nose", "broad [thumbs and] toes"."""
    left = right = 0
    closed, opened = before + 1, after - 1  # the first and the last of the words that it skips
    for at in range(first, min(closed + 1, first + LONGEST)):
        left = bag_key(left, np.int64(stem_of[tokens.word[at]]))
    for at in range(opened, min(last + 1, opened + LONGEST)):
        right = bag_key(right, np.int64(stem_of[tokens.word[at]]))
    listed = bits.COMMA | bits.CONJUNCTION | bits.SLASH
    return (
        1.0 * holds(facts, WHOLE_NAME, 0, left),
        1.0 * holds(facts, WHOLE_NAME, 0, right),
        1.0 * (tokens.gap[closed] & listed > 0),
        1.0 * (tokens.gap[after] & listed > 0),
        _trait(traits, stem_of[tokens.word[before]], HEADNESS),
        _trait(traits, stem_of[tokens.word[opened]], HEADNESS),
        _trait(traits, stem_of[tokens.word[after]], HEADNESS),
    )


@inlined
def _trait(traits: np.ndarray, stem: int, column: int) -> float:
    return 1.0 * traits[stem, column] if stem >= 0 else 0.0
