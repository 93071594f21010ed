"""A cheap test that the fast setting puts proposed spans through, before their shapes are worked out."""

import numpy as np
from numba import njit

from ontolink.indexer.facts import WHOLE_NAME, bag_key, holds
from ontolink.indexer.tables import BEST_SHARE, MEAN_SHARE
from ontolink.linker import tokens as bits
from ontolink.linker.compiled import bit_count
from ontolink.linker.tokens import Tokens

# A span's weight is the largest share of a name that any of its words carries, and the sum of their mean shares.
_LEAST_BEST_SHARE, _LEAST_WEIGHT = 0.5, 1.05
_FOR_A_STRAY, _FOR_A_SKIPPED_WORD = 0.4, 0.06
_MOST_SKIPPED = 5
_BARRIER = bits.BRACKET | bits.COLON | bits.SYMBOL | bits.CLAUSE


@njit(cache=True)
def promising(
    offsets: np.ndarray,
    items: np.ndarray,
    tokens: Tokens,
    stems: np.ndarray,
    ties: np.ndarray,
    traits: np.ndarray,
    facts: np.ndarray,
) -> np.ndarray:
    """Whether each span is a name, or else several words that weigh much in names and mostly share concepts."""
    kept = np.zeros(len(offsets) - 1, np.bool_)
    gap, sentence = tokens.gap, tokens.sentence
    for s in range(len(kept)):
        lo, hi = offsets[s], offsets[s + 1]
        headed = sentence[items[lo]] != sentence[items[hi - 1]]
        members = tied = skipped = barred = 0  # the masks count back from the latest word, as ties do
        best = shares = np.float32(0)
        for a in range(lo, hi):
            at = items[a]
            if a > lo + headed:
                step = at - items[a - 1]
                members, tied, skipped = (members | 1) << step, tied << step, skipped + step - 1
                partners = ties[at] & members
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
            kept[s] = holds(facts, WHOLE_NAME, 0, bag)
    return kept
