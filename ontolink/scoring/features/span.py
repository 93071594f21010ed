"""Describe a span by its shape alone, before any search."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.arrays import inlined, put
from ontolink.indexer.bloom import SAME_CONCEPT, SAME_NAME, WHOLE_NAME, bag_key, contains
from ontolink.indexer.tables import BEST_SHARE, HEADNESS, INSIDE, MEAN_SHARE, SPREAD
from ontolink.retriever.lexicon import MODIFIER, NEGATION, NUMBER, WordTable
from ontolink.scoring.spans import LONGEST
from ontolink.text import tokens as bits
from ontolink.text.tokens import Tokens

_PAUSE = bits.STOP | bits.COMMA | bits.COLON | bits.BRACKET | bits.SLASH | bits.SYMBOL


_JOINT = bits.PREPOSITION | bits.WITH | bits.COPULA | bits.CLAUSE | bits.ARTICLE


class Shape(NamedTuple):
    """The span's own words. `inner` is what stands between them, and `across` what a split span skips."""

    is_name: float  # its words are those of some name
    single: float
    size: float
    headed: float  # it joins a word of an earlier sentence, such as a heading, to later words
    recalled: float  # and that word is not in their own heading
    from_title: float
    earlier_headness: float
    earlier_labelled: float
    from_topic: float  # its first word, set apart from the rest, is what an examination is of
    in_title: float
    in_heading: float
    under_heading: float
    skipped: float
    skipped_labelled: float
    inner_comma: float
    inner_conjunction: float
    inner_sign: float
    inner_preposition: float
    inner_with: float
    inner_copula: float
    inner_clause: float
    across_comma: float
    across_conjunction: float
    across_clause: float
    across_preposition: float
    across_with: float
    across_copula: float
    share_concepts: float  # the share of its pairs of words that occur among one concept's names
    share_names: float  # and in one name
    strays: float  # words that share no concept with the others
    unknown: float
    modifiers: float
    has_number: float
    has_negation: float
    expanded: float
    repaired: float
    capitalised: float
    best_share: float  # the most of a name's weight that any of its words carries
    shares: float
    least_spread: float
    commonness: float
    least_commonness: float
    heading_distance: float
    labelled: float  # how often its words stood inside labels in training
    least_labelled: float
    most_labelled: float


class Edge(NamedTuple):
    """One end of the span, and the word beside it."""

    pause: float
    conjunction: float
    preposition: float
    touching: float
    modifier_beside: float
    commonness_beside: float
    extends: float  # the word beside it occurs in names with its words
    modifier: float
    unknown: float
    labelled_beside: float
    headness: float  # whether the word tends to close names or to open them
    headness_beside: float


class Split(NamedTuple):
    """Whether a split span is like one of a pair that shares words: "short[, wide] nose", "broad [thumbs and] toes"."""

    first_is_name: float
    second_is_name: float
    listed_before: float
    listed_after: float
    headness_before: float
    headness_skipped: float
    headness_after: float


NAMES = (*Shape._fields, *(f"{end}_{name}" for end in ("left", "right") for name in Edge._fields), *Split._fields)
_WIDTH, _SPLIT_WIDTH = len(NAMES), len(Split._fields)


@njit(cache=True, error_model="numpy")
def span_features(
    offsets: np.ndarray, items: np.ndarray, tokens: Tokens, words: WordTable, traits: np.ndarray, bloom: np.ndarray
) -> np.ndarray:
    """Features of each span that need no search. None of them tells which words it has."""
    out = np.empty((len(offsets) - 1, _WIDTH), np.float32)
    word, gap, mark, stem_of, flags = tokens.word, tokens.gap, tokens.mark, words.stem, words.flags
    for s in range(len(out)):
        lo, hi = offsets[s], offsets[s + 1]
        size, first, last = hi - lo, items[lo], items[hi - 1]
        headed = tokens.sentence[first] != tokens.sentence[last]
        bag = inner = across = skipped = marks = kinds = unknown = idle = linked = tight = strays = 0
        best_share = shares = common = least_spread = 0.0
        rarest = trust = least_skipped = 1.0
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
                        least_skipped = min(least_skipped, _trait(traits, stem_of[word[between]], INSIDE))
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
                if b != a and contains(bloom, SAME_CONCEPT, stem, other):
                    mine, tight = mine + 1, tight + contains(bloom, SAME_NAME, stem, other)
            linked, strays = linked + mine, strays + (mine == 0 and size > 1)
        pairs, body = max(size * (min(size, LONGEST) - 1), 1), items[lo + headed]
        own = Shape(
            is_name=1.0 * contains(bloom, WHOLE_NAME, 0, bag),
            single=1.0 * (size == 1),
            size=np.log(min(size, LONGEST)),
            headed=1.0 * headed,
            recalled=1.0 * headed * (tokens.sentence[first] != tokens.heading[last]),
            from_title=1.0 * headed * (mark[first] & (bits.HEADING | bits.TITLE_LINE) > 0),
            earlier_headness=headed * _trait(traits, stem_of[word[first]], HEADNESS),
            earlier_labelled=headed * _trait(traits, stem_of[word[first]], INSIDE),
            from_topic=1.0 * (mark[first] & bits.TOPIC > 0) * (items[min(lo + 1, hi - 1)] > first + 1),
            in_title=1.0 * (mark[last] & bits.TITLE_LINE > 0),
            in_heading=1.0 * (mark[last] & bits.HEADING > 0),
            under_heading=1.0 * (tokens.heading[last] >= 0),
            skipped=np.log1p(min(skipped, 12)),
            skipped_labelled=least_skipped,
            inner_comma=1.0 * (inner & bits.COMMA > 0),
            inner_conjunction=1.0 * (inner & bits.CONJUNCTION > 0),
            inner_sign=1.0 * (inner & (bits.BRACKET | bits.COLON | bits.SYMBOL | bits.STOP) > 0),
            inner_preposition=1.0 * (inner & bits.PREPOSITION > 0),
            inner_with=1.0 * (inner & bits.WITH > 0),
            inner_copula=1.0 * (inner & bits.COPULA > 0),
            inner_clause=1.0 * (inner & bits.CLAUSE > 0),
            across_comma=1.0 * (across & (bits.COMMA | bits.SLASH) > 0),
            across_conjunction=1.0 * (across & bits.CONJUNCTION > 0),
            across_clause=1.0 * (across & (bits.BRACKET | bits.COLON | bits.CLAUSE) > 0),
            across_preposition=1.0 * (across & bits.PREPOSITION > 0),
            across_with=1.0 * (across & bits.WITH > 0),
            across_copula=1.0 * (across & bits.COPULA > 0),
            share_concepts=linked / pairs,
            share_names=tight / pairs,
            strays=1.0 * min(strays, 3),
            unknown=1.0 * min(unknown, 3),
            modifiers=idle / size,
            has_number=1.0 * (kinds & NUMBER > 0),
            has_negation=1.0 * (kinds & NEGATION > 0),
            expanded=1.0 * (marks & bits.EXPANDED > 0),
            repaired=1.0 - trust,
            capitalised=1.0 * (mark[body] & bits.TITLE > 0) * (tokens.sentence[body] != body),
            best_share=best_share,
            shares=min(shares, 2.0),
            least_spread=min(least_spread, 8.0),
            commonness=common / size,
            least_commonness=rarest,
            heading_distance=headed * np.log(max(body - first, 1)),
            labelled=inside / size,
            least_labelled=least_inside * (unknown < size),
            most_labelled=most_inside * (unknown < size),
        )
        put(out, s, 0, own)
        for side in range(2):
            edge, beside = (body, body - 1) if side == 0 else (last, last + 1)
            joined = 0 <= beside < len(word) and tokens.sentence[beside] == tokens.sentence[edge]
            joined = joined and not flags[word[beside]] & NEGATION  # what is denied is mentioned all the same
            between = gap[max(edge, beside)] if joined else bits.STOP
            row = word[beside if joined else edge]
            touching = joined and between & _PAUSE == 0 and between & (_JOINT | bits.CONJUNCTION) == 0
            attached = between & bits.HYPHEN > 0 or (joined and mark[max(edge, beside)] & bits.CONTINUED > 0)
            extends = 0
            for a in range(lo, min(hi, lo + LONGEST) if joined else lo):
                extends += contains(bloom, SAME_NAME, np.int64(stem_of[row]), np.int64(stem_of[word[items[a]]]))
            around = Edge(
                pause=1.0 * (between & _PAUSE > 0),
                conjunction=1.0 * (between & bits.CONJUNCTION > 0),
                preposition=1.0 * (between & bits.PREPOSITION > 0),
                touching=1.0 * touching + attached,
                modifier_beside=1.0 * touching * (flags[row] & MODIFIER > 0),
                commonness_beside=1.0 * touching * words.commonness[row],
                extends=1.0 * (between & (_PAUSE | bits.CONJUNCTION) == 0) * extends / size,
                modifier=1.0 * (flags[word[edge]] & MODIFIER > 0),
                unknown=1.0 * (stem_of[word[edge]] < 0),
                labelled_beside=_trait(traits, stem_of[row], INSIDE) * (between & _PAUSE == 0),
                headness=_trait(traits, stem_of[word[edge]], HEADNESS),
                headness_beside=_trait(traits, stem_of[row], HEADNESS) * joined * (between & (_JOINT | bits.STOP) == 0),
            )
            put(out, s, len(own) + side * len(around), around)
        out[s, -_SPLIT_WIDTH:] = 0
        if split > lo:
            halves = _split_shape(first, items[split - 1], items[split], last, tokens, stem_of, traits, bloom)
            put(out, s, _WIDTH - _SPLIT_WIDTH, halves)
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
    bloom: np.ndarray,
) -> Split:
    left = right = 0
    closed, opened = before + 1, after - 1  # the first and the last of the words that it skips
    for at in range(first, min(closed + 1, first + LONGEST)):
        left = bag_key(left, np.int64(stem_of[tokens.word[at]]))
    for at in range(opened, min(last + 1, opened + LONGEST)):
        right = bag_key(right, np.int64(stem_of[tokens.word[at]]))
    listed = bits.COMMA | bits.CONJUNCTION | bits.SLASH
    return Split(
        first_is_name=1.0 * contains(bloom, WHOLE_NAME, 0, left),
        second_is_name=1.0 * contains(bloom, WHOLE_NAME, 0, right),
        listed_before=1.0 * (tokens.gap[closed] & listed > 0),
        listed_after=1.0 * (tokens.gap[after] & listed > 0),
        headness_before=_trait(traits, stem_of[tokens.word[before]], HEADNESS),
        headness_skipped=_trait(traits, stem_of[tokens.word[opened]], HEADNESS),
        headness_after=_trait(traits, stem_of[tokens.word[after]], HEADNESS),
    )


@inlined
def _trait(traits: np.ndarray, stem: int, column: int) -> float:
    return 1.0 * traits[stem, column] if stem >= 0 else 0.0
