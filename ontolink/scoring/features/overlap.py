"""Describe a candidate by the log odds of its rivals and neighbours."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.arrays import bit_count, put
from ontolink.scoring.overlaps import ABOVE, BELOW, REACH, Ancestry, SpanMasks, kinship_of, moved, overlap_of

_NO_RIVAL = -7.0
_RIVALS = tuple(
    f"rival_{place}_{kinship}"
    for place in ("same", "inside", "around", "crossing")
    for kinship in ("unrelated", "below", "above")
)
"""The strongest rival of each sort: by where its words lie, and where its concept does."""


class Standing(NamedTuple):
    """How a candidate stands among the others."""

    elsewhere: float  # the same concept at other places in the note
    below_in_sentence: float
    above_in_sentence: float
    own_logit: float
    lead: float
    better_rivals: float
    words_left: float  # the share of its words that no better rival has
    no_words_left: float
    share: float
    company: float  # likely findings beside it in its sentence
    own_probability: float
    repeats: float


NAMES = (*_RIVALS, *Standing._fields)
MONOTONE = ("own_logit", "lead", "share", "own_probability", "elsewhere", "repeats")
_WIDTH, _RIVAL_WIDTH = len(NAMES), len(_RIVALS)


@njit(cache=True, error_model="numpy")
def overlap_features(
    masks: SpanMasks, logits: np.ndarray, sentence: np.ndarray, note: np.ndarray, tree: Ancestry
) -> np.ndarray:
    """`sentence` and `note` are by word."""
    out = np.full((len(logits), _WIDTH), _NO_RIVAL, np.float32)
    first, mask, _, concept = masks
    probability = 1 / (1 + np.exp(-logits))
    elsewhere, repeats = np.full(len(logits), _NO_RIVAL, np.float32), np.zeros(len(logits), np.float32)
    order = np.argsort(note[first].astype(np.int64) * 2**32 + concept, kind="mergesort")
    for at, i in enumerate(order):
        for j in order[max(at - 8, 0) : at + 9]:
            if j != i and concept[j] == concept[i] and note[first[j]] == note[first[i]]:
                elsewhere[i], repeats[i] = max(elsewhere[i], logits[j]), min(repeats[i] + probability[j], 4)
    lo = 0
    for i in range(len(logits)):
        while first[i] - first[lo] > REACH:
            lo += 1
        better = taken = 0
        strongest = below = above = _NO_RIVAL
        crowd = company = 0.0
        for j in range(lo, len(logits)):
            if first[j] - first[i] > REACH:
                break
            if j == i or note[first[j]] != note[first[i]]:
                continue
            overlap = overlap_of(first, mask, i, j)
            if overlap >= 0:
                place = 3 * overlap + kinship_of(tree.offsets, tree.ancestors, concept[i], concept[j])
                out[i, place], strongest = max(out[i, place], logits[j]), max(strongest, logits[j])
                crowd += probability[j]
                if logits[j] > logits[i]:
                    better, taken = better + 1, taken | moved(mask[j], first[j] - first[i])
            elif probability[j] > 0.3 and sentence[first[j]] == sentence[first[i]]:
                company += probability[j]
                kinship = kinship_of(tree.offsets, tree.ancestors, concept[i], concept[j])
                below = max(below, logits[j]) if kinship == BELOW else below
                above = max(above, logits[j]) if kinship == ABOVE else above
        left = mask[i] & ~taken
        standing = Standing(
            elsewhere=1.0 * elsewhere[i],
            below_in_sentence=below,
            above_in_sentence=above,
            own_logit=1.0 * logits[i],
            lead=max(min(logits[i] - strongest, 4.0), -4.0),
            better_rivals=np.log1p(better),
            words_left=bit_count(left) / bit_count(mask[i]),
            no_words_left=1.0 * (left == 0),
            share=probability[i] / (probability[i] + crowd),
            company=np.log1p(company),
            own_probability=1.0 * probability[i],
            repeats=1.0 * repeats[i],
        )
        put(out, i, _RIVAL_WIDTH, standing)
    return out
