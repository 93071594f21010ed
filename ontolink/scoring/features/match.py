"""Describe how well a span and a candidate's name agree, word by word."""

from typing import NamedTuple

import numpy as np
from numba import njit

from ontolink.arrays import inlined, put
from ontolink.indexer import bloom as fact
from ontolink.indexer import tables as column
from ontolink.indexer.bloom import contains
from ontolink.indexer.names import Kind
from ontolink.indexer.tables import Tables
from ontolink.retriever.lexicon import MODIFIER, NEGATION, NUMBER, WordTable
from ontolink.text import tokens as bits
from ontolink.text.tokens import Tokens

_MOST_WORDS = 24


_CONTEXT_REACH = 12


SUBSTITUTE_LIKENESS = 0.9


class Agreement(NamedTuple):
    """The pair as a whole, its name and its concept."""

    exact: float  # span and name have the same stems
    in_order: float  # and in the same order
    similarity: float
    log_similarity: float
    margin: float  # how much nearer it is than the best other concept
    rank: float
    near_names: float  # how many of the concept's names are near
    definition_similarity: float
    name_is_label: float
    name_is_loose: float
    name_is_written: float
    name_is_learned: float
    name_is_definition: float
    name_cased: float
    capitals: float
    name_right: float  # how often training saw the name labelled with this concept
    name_wrong: float
    depth: float
    breadth: float
    uses: float  # how often the ontology's own annotations use the concept
    uses_unknown: float
    concept_labels: float
    untrained: float
    wordings: float


class SpanCover(NamedTuple):
    """How much of the span the name accounts for, by the weight of its words."""

    span_covered: float
    span_same: float
    span_pooled: float  # counting all of the concept's names
    span_implied: float  # and its definition and its parents' names
    span_weakest: float  # the likeness of its worst matched word
    span_worst_loss: float
    spare: float  # words that the name lacks
    spare_modifiers: float
    unexplained: float
    spare_number: float
    spare_negation: float
    rarest_spare: float
    first_covered: float
    last_covered: float


class NameCover(NamedTuple):
    """How much of the name the span accounts for."""

    name_covered: float
    name_same: float
    name_nearby: float  # counting the rest of the sentence and the heading
    name_weakest: float
    name_worst_loss: float
    missing: float  # words that the span lacks
    unsupported: float  # those that are not nearby either
    rarest_missing: float
    name_length: float


NAMES = (*Agreement._fields, *SpanCover._fields, *NameCover._fields)
_WIDTH = len(NAMES)

MONOTONE = (
    *("exact", "similarity", "log_similarity", "margin"),
    *("span_covered", "span_same", "span_pooled", "span_implied", "name_covered", "name_same", "name_nearby"),
)
"""Features that can only speak for a pair as they grow."""


@njit(cache=True, fastmath=True, error_model="numpy")
def match_features(
    offsets: np.ndarray,
    items: np.ndarray,
    spans: np.ndarray,
    names: np.ndarray,
    standing: np.ndarray,
    tokens: Tokens,
    words: WordTable,
    index: Tables,
) -> np.ndarray:
    """Features of each pair from `shortlist`. None of them tells which words or which concept it has."""
    out = np.empty((len(spans), _WIDTH), np.float32)
    said, named = np.empty(_MOST_WORDS), np.empty(_MOST_WORDS)
    bloom, stem_of, word, spread = index.bloom, words.stem, tokens.word, index.stem_traits[:, column.SPREAD]
    for r in range(len(out)):
        lo, name = offsets[spans[r]], names[r]
        size = min(offsets[spans[r] + 1] - lo, _MOST_WORDS)
        start, concept = index.name_offsets[name], np.int64(index.name_concept[name])
        length = index.name_offsets[name + 1] - start
        named[:length] = 0
        in_order = size == length
        for a in range(size):
            row, said[a] = word[items[lo + a]], 0
            for b in range(length):
                other = index.name_words[start + b]
                alike = 1.0
                if stem_of[row] != index.word_stem[other]:
                    dot = np.float32(0)
                    for d in range(words.vector.shape[1]):
                        dot += words.vector[row, d] * index.word_direction[other, d]
                    alike = min(dot / words.weight[row], 0.95)
                    if contains(bloom, fact.SUBSTITUTE, np.int64(stem_of[row]), np.int64(index.word_stem[other])):
                        alike = max(alike, SUBSTITUTE_LIKENESS)
                    in_order &= a != b
                said[a], named[b] = max(said[a], alike), max(named[b], alike)

        weight = covered = same = pooled = implied = worst = 0.0
        least, spare, spare_idle, spare_kinds, rarest_spare, unexplained = 1.0, 0, 0, 0, 8.0, 0
        for a in range(size):
            row = word[items[lo + a]]
            w, stem = words.weight[row], np.int64(stem_of[row])
            own = said[a] == 1 or contains(bloom, fact.IN_NAMES, concept, stem)
            near = (
                own
                or contains(bloom, fact.IN_DEFINITION, concept, stem)
                or contains(bloom, fact.IN_PARENT, concept, stem)
            )
            weight, covered, same = weight + w, covered + w * said[a], same + w * (said[a] == 1)
            pooled, implied = pooled + w * max(own, said[a]), implied + w * max(near, said[a])
            least, worst = min(least, said[a]), max(worst, w * (1 - said[a]))
            if said[a] < 0.5:
                spare, spare_kinds = spare + 1, spare_kinds | words.flags[row]
                spare_idle += words.flags[row] & MODIFIER > 0
                unexplained += not near and not words.flags[row] & MODIFIER
                rarest_spare = min(rarest_spare, spread[stem] if stem >= 0 else 0.0)
        from_span = SpanCover(
            span_covered=covered / weight,
            span_same=same / weight,
            span_pooled=pooled / weight,
            span_implied=implied / weight,
            span_weakest=least,
            span_worst_loss=worst / weight,
            spare=1.0 * min(spare, 3),
            spare_modifiers=1.0 * min(spare_idle, 2),
            unexplained=1.0 * min(unexplained, 3),
            spare_number=1.0 * (spare_kinds & NUMBER > 0),
            spare_negation=1.0 * (spare_kinds & NEGATION > 0),
            rarest_spare=rarest_spare,
            first_covered=said[0],
            last_covered=said[size - 1],
        )

        first, last = items[lo], items[lo + size - 1]
        weight = covered = same = nearby = worst = 0.0
        fewest, missing, unsupported, rarest_missing = 1.0, 0, 0, 8.0
        for b in range(length):
            other = index.name_words[start + b]
            w, found = index.word_weight[other], named[b]
            weight, covered, same = weight + w, covered + w * found, same + w * (found == 1)
            fewest, worst = min(fewest, found), max(worst, w * (1 - found))
            if found < 0.5:
                supplied = _in_context(np.int64(index.word_stem[other]), first, last, tokens, stem_of, bloom)
                missing, unsupported, found = missing + 1, unsupported + (not supplied), max(found, supplied)
                rarest_missing = min(rarest_missing, spread[index.word_stem[other]])
            nearby += w * found
        from_name = NameCover(
            name_covered=covered / weight,
            name_same=same / weight,
            name_nearby=nearby / weight,
            name_weakest=fewest,
            name_worst_loss=worst / weight,
            missing=1.0 * min(missing, 3),
            unsupported=1.0 * min(unsupported, 3),
            rarest_missing=rarest_missing,
            name_length=np.log(length),
        )

        value, kind, traits = 1.0 * standing[r, 0], index.name_kind[name], index.concept_traits
        overall = Agreement(
            exact=1.0 * (least == 1) * (fewest == 1),
            in_order=1.0 * in_order,
            similarity=value,
            log_similarity=-np.log(1.01 - value),
            margin=max(min(value - standing[r, 2], 0.3), -0.3),
            rank=np.log1p(1.0 * standing[r, 1]),
            near_names=np.log(1.0 * standing[r, 3]),
            definition_similarity=1.0 * standing[r, 4],
            name_is_label=1.0 * (kind == Kind.LABEL),
            name_is_loose=1.0 * (kind == Kind.LOOSE),
            name_is_written=1.0 * (kind == Kind.WRITTEN),
            name_is_learned=1.0 * (kind == Kind.LEARNED),
            name_is_definition=1.0 * (kind == Kind.DEFINITION),
            name_cased=1.0 * index.name_cased[name],
            capitals=1.0 * (size == 1) * (tokens.mark[first] & bits.CAPITALS > 0),
            name_right=1.0 * index.name_traits[name, column.RIGHT],
            name_wrong=1.0 * index.name_traits[name, column.WRONG],
            depth=1.0 * min(traits[concept, column.DEPTH], 7),
            breadth=1.0 * min(traits[concept, column.BREADTH], 7),
            uses=1.0 * max(traits[concept, column.USES], 0),
            uses_unknown=1.0 * (traits[concept, column.USES] < 0),
            concept_labels=1.0 * max(traits[concept, column.LABELLED], 0),
            untrained=1.0 * (traits[concept, column.LABELLED] < 0),
            wordings=1.0 * min(traits[concept, column.WORDINGS], 3),
        )
        put(out, r, 0, overall)
        put(out, r, len(overall), from_span)
        put(out, r, len(overall) + len(from_span), from_name)
    return out


@inlined
def _in_context(stem: int, first: int, last: int, tokens: Tokens, stem_of: np.ndarray, bloom: np.ndarray) -> bool:
    """Whether a stem, or a substitute for it, stands near a span in its sentence, or in its heading."""
    found, heading = False, tokens.heading[last]
    while 0 <= heading < last and tokens.sentence[heading] == tokens.heading[last]:
        other = np.int64(stem_of[tokens.word[heading]])
        found, heading = found or other == stem or contains(bloom, fact.SUBSTITUTE, stem, other), heading + 1
    for at in range(max(tokens.sentence[last], first - _CONTEXT_REACH), min(last + _CONTEXT_REACH, len(tokens.word))):
        if tokens.sentence[at] == tokens.sentence[last]:
            other = np.int64(stem_of[tokens.word[at]])
            found = found or other == stem or contains(bloom, fact.SUBSTITUTE, stem, other)
    return found
