"""Candidates that claim the same words: how they bear on each other's score, and which of them are reported.

Here a candidate's words are a bit mask that starts at its first word outside a heading, and candidates come in the
order of that word.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.linker.compiled import bit_count, inlined
from ontolink.linker.tokens import BRACKET, COMMA, CONJUNCTION, HEADING, SIDE, STOP, WITH

RIVAL_FEATURES = 24
OWN_ODDS = (15, 16, 20, 22)
"""The columns that grow with a candidate's own odds."""

_REACH = 24
"""No span is wider than this, so a mask can be moved this far."""

_NO_RIVAL = -7.0
_LIKELY, _LIKE_ITS_PARTNER = 0.5, 0.7
_LISTED = COMMA | CONJUNCTION
_ENDED = STOP | COMMA | CONJUNCTION | WITH | BRACKET
_SAME, _INSIDE, _AROUND, _CROSSING = range(4)
_UNRELATED, _BELOW, _ABOVE = range(3)


class Claims(NamedTuple):
    """`sides` is the part of `mask` that only names a side."""

    first: np.ndarray
    mask: np.ndarray
    sides: np.ndarray
    concept: np.ndarray

    def chosen(self, rows: np.ndarray) -> "Claims":
        return Claims(self.first[rows], self.mask[rows], self.sides[rows], self.concept[rows])


class Hierarchy(NamedTuple):
    offsets: np.ndarray
    ancestors: np.ndarray


@njit(cache=True)
def footprints(offsets: np.ndarray, items: np.ndarray, marks: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each span's first word, mask and sides."""
    count = len(offsets) - 1
    first, mask, sides = np.empty(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    for s in range(len(first)):
        lo, hi = offsets[s], offsets[s + 1]
        while marks[items[lo]] & HEADING and not marks[items[hi - 1]] & HEADING:
            lo += 1
        first[s] = items[lo]
        for at in range(lo, hi):
            bit = 1 << min(items[at] - first[s], _REACH)
            mask[s], sides[s] = mask[s] | bit, sides[s] | bit * (marks[items[at]] & SIDE > 0)
    return first, mask, sides


@njit(cache=True)
def best_of_each(claims: Claims, odds: np.ndarray) -> np.ndarray:
    """Whether each candidate is the likeliest of those for its concept that share words with it."""
    best = np.ones(len(odds), np.bool_)
    for i in range(len(odds)):
        for j in range(i + 1, len(odds)):
            if claims.first[j] - claims.first[i] > _REACH:
                break
            if claims.concept[i] == claims.concept[j] and _overlap(claims.first, claims.mask, i, j) >= 0:
                best[j if odds[i] >= odds[j] else i] = False
    return best


@njit(cache=True, error_model="numpy")
def rivalry(claims: Claims, odds: np.ndarray, sentence: np.ndarray, note: np.ndarray, tree: Hierarchy) -> np.ndarray:
    """Features of each candidate from the log odds of its rivals and neighbours. `sentence` and `note` are by word."""
    out = np.empty((len(odds), RIVAL_FEATURES), np.float32)
    first, mask, _, concept = claims
    chance = 1 / (1 + np.exp(-odds))
    out[:, :15], out[:, 23] = _NO_RIVAL, 0
    order = np.argsort(note[first].astype(np.int64) * 2**32 + concept, kind="mergesort")
    for at, i in enumerate(order):  # the same concept, at its nearest other places in the note
        for j in order[max(at - 8, 0) : at + 9]:
            if j != i and concept[j] == concept[i] and note[first[j]] == note[first[i]]:
                out[i, 12], out[i, 23] = max(out[i, 12], odds[j]), min(out[i, 23] + chance[j], 4)
    lo = 0
    for i in range(len(odds)):
        while first[i] - first[lo] > _REACH:
            lo += 1
        better = taken = 0
        strongest, crowd, company = _NO_RIVAL, 0.0, 0.0
        for j in range(lo, len(odds)):
            if first[j] - first[i] > _REACH:
                break
            if j == i or note[first[j]] != note[first[i]]:
                continue
            overlap = _overlap(first, mask, i, j)
            if overlap >= 0:
                place = 3 * overlap + _kinship(tree.offsets, tree.ancestors, concept[i], concept[j])
                out[i, place], strongest = max(out[i, place], odds[j]), max(strongest, odds[j])
                crowd += chance[j]
                if odds[j] > odds[i]:
                    better, taken = better + 1, taken | _moved(mask[j], first[j] - first[i])
            elif chance[j] > 0.3:
                company += chance[j]
                if sentence[first[j]] == sentence[first[i]]:
                    kinship = _kinship(tree.offsets, tree.ancestors, concept[i], concept[j])
                    if kinship != _UNRELATED:
                        out[i, 12 + kinship] = max(out[i, 12 + kinship], odds[j])
        left = mask[i] & ~taken
        out[i, 15], out[i, 16], out[i, 17] = odds[i], max(min(odds[i] - strongest, 4), -4), np.log1p(better)
        out[i, 18], out[i, 19] = bit_count(left) / bit_count(mask[i]), left == 0
        out[i, 20], out[i, 21], out[i, 22] = chance[i] / (chance[i] + crowd), np.log1p(company), chance[i]
    return out


@njit(cache=True)
def most_specific(claims: Claims, scores: np.ndarray, spelled: np.ndarray, tree: Hierarchy) -> np.ndarray:
    """The scores, where a candidate that `spelled` a name comes just ahead of any above it among its own words.

    Labelled notes often settle for "proteinuria" in "mild proteinuria". The longer name is what was said.
    """
    first, mask, sides, concept = claims
    plain, raised = mask & ~sides, scores.copy()
    for i in np.flatnonzero(spelled):
        for j in range(np.searchsorted(first, first[i]), len(first)):
            if first[j] - first[i] > _REACH:
                break
            inside = _overlap(first, plain, i, j) == _INSIDE and _overlap(first, mask, i, j) == _INSIDE
            if inside and _kinship(tree.offsets, tree.ancestors, concept[i], concept[j]) == _ABOVE:
                raised[i] = max(raised[i], scores[j] + 1e-5 * (1 - scores[j]) * bit_count(mask[i]))
    return raised


@njit(cache=True)
def coordinated(claims: Claims, scores: np.ndarray, named: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """The scores, where one of two listed findings that share words is nearly as likely as the other.

    Both must be `named` exactly, and together be all that stands there: "short, wide nose" or "broad thumbs and
    toes". The words that only one has must be a whole item of the list, and belong to no other likely finding.
    """
    first, mask, _, _ = claims
    raised = scores.copy()
    for i in np.flatnonzero(named):
        start, stop = np.searchsorted(first, first[i] - _REACH), np.searchsorted(first, first[i] + _REACH)
        for j in range(start, stop):
            if not named[j] or first[j] < first[i] or _overlap(first, mask, i, j) != _CROSSING:
                continue
            theirs = mask[j] << (first[j] - first[i])
            both = mask[i] | theirs
            if both & (both + 1):
                continue
            for mine, partner, own in (i, j, mask[i] & ~theirs), (j, i, theirs & ~mask[i]):
                size, end = bit_count(own), first[i] + bit_count(both)
                if own == (1 << size) - 1:  # it opens the list
                    whole = gaps[first[i] + size] & _LISTED > 0
                else:
                    closes = own == both >> (bit_count(both) - size) << (bit_count(both) - size)
                    whole = closes and gaps[end - size] & _LISTED > 0 and (end == len(gaps) or gaps[end] & _ENDED > 0)
                for other in range(start, stop if whole else start):
                    likely = other != mine and scores[other] >= _LIKELY
                    if likely and _moved(mask[other], first[other] - first[i]) & own:
                        whole = False
                if whole and scores[partner] >= _LIKELY:
                    raised[mine] = max(raised[mine], _LIKE_ITS_PARTNER * scores[partner])
    return raised


@njit(cache=True)
def winners(claims: Claims, ranked: np.ndarray, tree: Hierarchy) -> np.ndarray:
    """Whether each candidate is reported, taking those in `ranked` in turn.

    One loses to an earlier winner whose words hold or lie within its own, or that shares words with it and is the
    same concept, or above or below it. But a finding and its form for one or both sides can both be reported.
    """
    first, mask, sides, concept = claims
    plain = mask & ~sides
    won = np.zeros(len(first), np.bool_)
    for i in ranked:
        won[i] = True
        for j in range(np.searchsorted(first, first[i] - _REACH), len(first)):
            if first[j] - first[i] > _REACH:
                break
            overlap = _overlap(first, mask, i, j) if won[j] and j != i else -1
            if overlap >= 0:
                related = concept[i] == concept[j] or _kinship(tree.offsets, tree.ancestors, concept[i], concept[j]) > 0
                sided = (
                    related and concept[i] != concept[j] and overlap != _SAME and _overlap(first, plain, i, j) == _SAME
                )
                if (overlap != _CROSSING or related) and not sided:
                    won[i] = False
    return won


@inlined
def _moved(mask: int, by: int) -> int:
    return mask << by if by >= 0 else mask >> -by


@inlined
def _overlap(first: np.ndarray, mask: np.ndarray, i: int, j: int) -> int:
    """Where the words of `j` lie, seen from `i`, or -1 if they share none."""
    origin = min(first[i], first[j])
    mine, theirs = mask[i] << (first[i] - origin), mask[j] << (first[j] - origin)
    shared = mine & theirs
    if not shared:
        return -1
    if shared == theirs:
        return _SAME if mine == theirs else _INSIDE
    return _AROUND if shared == mine else _CROSSING


@inlined
def _kinship(offsets: np.ndarray, ancestors: np.ndarray, mine: int, theirs: int) -> int:
    for at in range(offsets[theirs], offsets[theirs + 1]):
        if ancestors[at] == mine:
            return _BELOW
    for at in range(offsets[mine], offsets[mine + 1]):
        if ancestors[at] == theirs:
            return _ABOVE
    return _UNRELATED
