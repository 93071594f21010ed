"""Candidates that claim the same words: the rules that raise their scores, and which of them are reported.

Here a candidate's words are a bit mask that starts at its first word in its last sentence, and candidates come in the
order of that word.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.arrays import bit_count, inlined
from ontolink.text.tokens import BRACKET, COMMA, CONJUNCTION, SIDE, STOP, WITH

REACH = 24
"""No span is wider than this, so a mask can be moved this far."""

_LIKELY, _LIKE_ITS_PARTNER = 0.5, 0.7
_LISTED = COMMA | CONJUNCTION
_ENDED = STOP | COMMA | CONJUNCTION | WITH | BRACKET
_SAME, _INSIDE, _AROUND, _CROSSING = range(4)
UNRELATED, BELOW, ABOVE = range(3)


class SpanMasks(NamedTuple):
    """`sides` is the part of `mask` that only names a side."""

    first: np.ndarray
    mask: np.ndarray
    sides: np.ndarray
    concept: np.ndarray

    def chosen(self, rows: np.ndarray) -> "SpanMasks":
        return SpanMasks(self.first[rows], self.mask[rows], self.sides[rows], self.concept[rows])


class Ancestry(NamedTuple):
    offsets: np.ndarray
    ancestors: np.ndarray


@njit(cache=True)
def span_masks(
    offsets: np.ndarray, items: np.ndarray, sentence: np.ndarray, marks: np.ndarray
) -> tuple[np.ndarray, ...]:
    """Each span's first word, mask and sides."""
    count = len(offsets) - 1
    first, mask, sides = np.empty(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    for s in range(len(first)):
        lo, hi = offsets[s], offsets[s + 1]
        while sentence[items[lo]] != sentence[items[hi - 1]]:
            lo += 1
        first[s] = items[lo]
        for at in range(lo, hi):
            bit = 1 << min(items[at] - first[s], REACH)
            mask[s], sides[s] = mask[s] | bit, sides[s] | bit * (marks[items[at]] & SIDE > 0)
    return first, mask, sides


@njit(cache=True)
def best_of_each(masks: SpanMasks, logits: np.ndarray) -> np.ndarray:
    """Whether each candidate is the likeliest of those for its concept that share words with it."""
    best = np.ones(len(logits), np.bool_)
    for i in range(len(logits)):
        for j in range(i + 1, len(logits)):
            if masks.first[j] - masks.first[i] > REACH:
                break
            if masks.concept[i] == masks.concept[j] and overlap_of(masks.first, masks.mask, i, j) >= 0:
                best[j if logits[i] >= logits[j] else i] = False
    return best


@njit(cache=True)
def longest_names(
    masks: SpanMasks, spelled: np.ndarray, plainly: np.ndarray, completed: np.ndarray, tree: Ancestry
) -> np.ndarray:
    """For each candidate, the one that outranks it, or -1. The longer name is what was said.

    One that `spelled` a name outranks those among its own words. Where the two differ only in a side, this takes a
    name that is spelled `plainly`, with no word repaired. One that its heading `completed` outranks the more general
    candidates that have the rest of its words.
    """
    first, mask, sides, _ = masks
    unsided, outranked_by = mask & ~sides, np.full(len(first), -1)
    for i in np.flatnonzero(spelled | completed):
        for j in range(np.searchsorted(first, first[i]), len(first)):
            if first[j] - first[i] > REACH:
                break
            overlap = overlap_of(first, mask, i, j)
            longest = outranked_by[j] < 0 or bit_count(mask[i]) > bit_count(mask[outranked_by[j]])
            if completed[i]:
                beaten = overlap == _SAME and not completed[j] and _is_general(masks, tree, i, j)
            else:
                beaten = overlap == _INSIDE and (plainly[i] or overlap_of(first, unsided, i, j) == _INSIDE)
            if beaten and longest:
                outranked_by[j] = i
    return outranked_by


@njit(cache=True)
def inherited(scores: np.ndarray, outranked_by: np.ndarray, concept: np.ndarray, tree: Ancestry) -> np.ndarray:
    """The scores, where a name is as likely as any more general one that it outranks.

    Labelled notes often settle for "proteinuria" in "mild proteinuria", and so teach doubt of the longer name.
    """
    raised = scores.copy()
    for j, i in enumerate(outranked_by):
        if i >= 0 and kinship_of(tree.offsets, tree.ancestors, concept[i], concept[j]) == ABOVE:
            raised[i] = max(raised[i], scores[j])
    return raised


@njit(cache=True)
def coordinated(masks: SpanMasks, scores: np.ndarray, named: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """The scores, where one of two listed findings that share words is nearly as likely as the other.

    Both must be `named` exactly, and together be all that stands there: "short, wide nose" or "broad thumbs and
    toes". The words that only one has must be a whole item of the list, and belong to no other likely finding.
    """
    first, mask, _, _ = masks
    raised = scores.copy()
    for i in np.flatnonzero(named):
        start, stop = np.searchsorted(first, first[i] - REACH), np.searchsorted(first, first[i] + REACH)
        for j in range(start, stop):
            if not named[j] or first[j] < first[i] or overlap_of(first, mask, i, j) != _CROSSING:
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
                    if likely and moved(mask[other], first[other] - first[i]) & own:
                        whole = False
                if whole and scores[partner] >= _LIKELY:
                    raised[mine] = max(raised[mine], _LIKE_ITS_PARTNER * scores[partner])
    return raised


@njit(cache=True)
def resolve_overlaps(masks: SpanMasks, ranked: np.ndarray, tree: Ancestry) -> np.ndarray:
    """Whether each candidate is reported, taking those in `ranked` in turn.

    One loses to an earlier winner whose words hold or lie within its own, or that shares words with it and is the
    same concept, or above or below it. But a finding and its form for one or both sides can both be reported.
    """
    first, mask, sides, concept = masks
    plain = mask & ~sides
    won = np.zeros(len(first), np.bool_)
    for i in ranked:
        won[i] = True
        for j in range(np.searchsorted(first, first[i] - REACH), len(first)):
            if first[j] - first[i] > REACH:
                break
            overlap = overlap_of(first, mask, i, j) if won[j] and j != i else -1
            if overlap >= 0:
                related = (
                    concept[i] == concept[j] or kinship_of(tree.offsets, tree.ancestors, concept[i], concept[j]) > 0
                )
                sided = (
                    related
                    and concept[i] != concept[j]
                    and overlap != _SAME
                    and overlap_of(first, plain, i, j) == _SAME
                )
                if (overlap != _CROSSING or related) and not sided:
                    won[i] = False
    return won


@inlined
def _is_general(masks: SpanMasks, tree: Ancestry, i: int, j: int) -> bool:
    """Whether `j` is above `i`, or is one word alone."""
    return masks.mask[j] == 1 or kinship_of(tree.offsets, tree.ancestors, masks.concept[i], masks.concept[j]) == ABOVE


@inlined
def moved(mask: int, by: int) -> int:
    return mask << by if by >= 0 else mask >> -by


@inlined
def overlap_of(first: np.ndarray, mask: np.ndarray, i: int, j: int) -> int:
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
def kinship_of(offsets: np.ndarray, ancestors: np.ndarray, mine: int, theirs: int) -> int:
    for at in range(offsets[theirs], offsets[theirs + 1]):
        if ancestors[at] == mine:
            return BELOW
    for at in range(offsets[mine], offsets[mine + 1]):
        if ancestors[at] == theirs:
            return ABOVE
    return UNRELATED
