"""Pair each span with its candidate concepts, and describe how well each pair agrees, word by word."""

import numpy as np
from numba import njit

from ontolink.indexer import facts as fact
from ontolink.indexer import tables as column
from ontolink.indexer.facts import bag_key, holds
from ontolink.indexer.names import Kind
from ontolink.indexer.tables import Tables
from ontolink.linker import tokens as bits
from ontolink.linker.compiled import inlined, put
from ontolink.linker.tokens import Tokens
from ontolink.retriever.lexicon import MODIFIER, NEGATION, NUMBER, WordTable

MATCH_FEATURES = 47
EXACT, IN_ORDER, SIMILARITY, MARGIN = 0, 1, 2, 4
"""Columns of an agreement: whether span and name have the same stems, in the same order too, how near they are,
and how much nearer than the best other concept."""

WEAKEST_WORDS = [28, 41]
"""The columns with the likeness of the worst matched word: of the span, and of the name."""

RISING = (EXACT, SIMILARITY, 3, MARGIN, 24, 25, 26, 27, 38, 39, 40)
"""Columns that can only speak for a pair as they grow: those above, and how much each side covers of the other."""

_MOST_WORDS = 24
_NEAR_ENOUGH = 0.75
"""A name with the span's own stems is never less similar than this."""

_CONTEXT_REACH = 12
SUBSTITUTE_LIKENESS = 0.9


@njit(cache=True)
def shortlist(
    offsets: np.ndarray,
    items: np.ndarray,
    which: np.ndarray,
    rows: np.ndarray,
    similarity: np.ndarray,
    tokens: Tokens,
    words: WordTable,
    index: Tables,
    k: int,
    floor: float,
    lag: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Up to `k` concepts for each span, none less similar than `floor`, or more than `lag` behind the nearest.

    Returns each pair's span, its concept's name with the same stems or else its nearest, and five numbers: the
    concept's similarity, its rank, the best similarity of another concept, how many of the concept's names are near,
    and its definition's similarity.
    """
    spans, names = np.empty(len(which) * k, np.int32), np.empty(len(which) * k, np.int32)
    standing = np.zeros((len(spans), 5), np.float32)
    n = 0
    for s, phrase in enumerate(which):
        first, rival, bag = n, 0.0, 0
        for member in range(offsets[s], offsets[s + 1]):
            bag = bag_key(bag, np.int64(words.stem[tokens.word[items[member]]]))
        for j in range(rows.shape[1]):
            name, value = rows[phrase, j], similarity[phrase, j]
            if name < 0:
                break
            if index.name_cased[name] and not _is_that_abbreviation(
                items[offsets[s] : offsets[s + 1]], name, tokens, words, index
            ):
                continue
            at = first
            while at < n and index.name_concept[names[at]] != index.name_concept[name]:
                at += 1
            if at == n:
                if n > first and not rival:
                    rival = value
                if n - first == k or value < floor or (n > first and value < standing[first, 0] - lag):
                    continue
                spans[n], names[n] = s, name
                standing[n, 0], standing[n, 1] = value, n - first
                n += 1
            if index.name_kind[name] == Kind.DEFINITION:
                standing[at, 4] = value
            elif index.name_kind[names[at]] == Kind.DEFINITION or (
                value > _NEAR_ENOUGH and _bag_of(name, index) == bag != _bag_of(names[at], index)
            ):
                names[at] = name
            standing[at, 3] += 1
        for at in range(first, n):
            standing[at, 2] = rival if at == first else standing[first, 0]
    return spans[:n], names[:n], standing[:n]


@inlined
def _bag_of(name: int, index: Tables) -> int:
    bag = 0
    for at in range(index.name_offsets[name], index.name_offsets[name + 1]):
        bag = bag_key(bag, np.int64(index.word_stem[index.name_words[at]]))
    return bag


@njit(cache=True)
def _is_that_abbreviation(members: np.ndarray, name: int, tokens: Tokens, words: WordTable, index: Tables) -> bool:
    """A name such as "ALL" needs its own letters. If they spell a word, it needs capitals in a text that has few."""
    at, row = members[0], tokens.word[members[0]]
    same = words.stem[row] == index.word_stem[index.name_words[index.name_offsets[name]]]
    if len(members) > 1 or not same or tokens.mark[at] & bits.DOUBTED or tokens.trust[at] < 1:
        return False
    capitals = tokens.mark[at] & bits.CAPITALS > 0
    if not words.commonness[row]:
        return capitals or (tokens.end[at] - tokens.start[at] > 2 and not tokens.mark[at] & bits.TITLE)
    for other in range(max(at - 1, 0), min(at + 2, len(tokens.word))):
        shouted = tokens.mark[other] & bits.CAPITALS and words.commonness[tokens.word[other]]
        if other != at and shouted and tokens.sentence[other] == tokens.sentence[at]:
            return False
    return capitals


@njit(cache=True, fastmath=True, error_model="numpy")
def agreements(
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
    out = np.empty((len(spans), MATCH_FEATURES), np.float32)
    said, named = np.empty(_MOST_WORDS), np.empty(_MOST_WORDS)
    facts, stem_of, word, spread = index.facts, words.stem, tokens.word, index.stem_traits[:, column.SPREAD]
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
                    if holds(facts, fact.SUBSTITUTE, np.int64(stem_of[row]), np.int64(index.word_stem[other])):
                        alike = max(alike, SUBSTITUTE_LIKENESS)
                    in_order &= a != b
                said[a], named[b] = max(said[a], alike), max(named[b], alike)

        weight = covered = same = pooled = implied = worst = 0.0
        least, spare, spare_idle, spare_kinds, rarest_spare, unexplained = 1.0, 0, 0, 0, 8.0, 0
        for a in range(size):
            row = word[items[lo + a]]
            w, stem = words.weight[row], np.int64(stem_of[row])
            own = said[a] == 1 or holds(facts, fact.IN_NAMES, concept, stem)
            near = own or holds(facts, fact.IN_DEFINITION, concept, stem) or holds(facts, fact.IN_PARENT, concept, stem)
            weight, covered, same = weight + w, covered + w * said[a], same + w * (said[a] == 1)
            pooled, implied = pooled + w * max(own, said[a]), implied + w * max(near, said[a])
            least, worst = min(least, said[a]), max(worst, w * (1 - said[a]))
            if said[a] < 0.5:
                spare, spare_kinds = spare + 1, spare_kinds | words.flags[row]
                spare_idle += words.flags[row] & MODIFIER > 0
                unexplained += not near and not words.flags[row] & MODIFIER
                rarest_spare = min(rarest_spare, spread[stem] if stem >= 0 else 0.0)
        from_span = (
            covered / weight,
            same / weight,
            pooled / weight,
            implied / weight,
            least,
            worst / weight,
            1.0 * min(spare, 3),
            1.0 * min(spare_idle, 2),
            1.0 * min(unexplained, 3),
            1.0 * (spare_kinds & NUMBER > 0),
            1.0 * (spare_kinds & NEGATION > 0),
            rarest_spare,
            said[0],
            said[size - 1],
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
                supplied = _in_context(np.int64(index.word_stem[other]), first, last, tokens, stem_of, facts)
                missing, unsupported, found = missing + 1, unsupported + (not supplied), max(found, supplied)
                rarest_missing = min(rarest_missing, spread[index.word_stem[other]])
            nearby += w * found
        from_name = (
            covered / weight,
            same / weight,
            nearby / weight,
            fewest,
            worst / weight,
            1.0 * min(missing, 3),
            1.0 * min(unsupported, 3),
            rarest_missing,
            np.log(length),
        )

        value, kind, traits = 1.0 * standing[r, 0], index.name_kind[name], index.concept_traits
        overall = (
            1.0 * (least == 1 and fewest == 1),
            1.0 * in_order,
            value,
            -np.log(1.01 - value),
            max(min(value - standing[r, 2], 0.3), -0.3),
            np.log1p(1.0 * standing[r, 1]),
            np.log(1.0 * standing[r, 3]),
            1.0 * standing[r, 4],
            1.0 * (kind == Kind.LABEL),
            1.0 * (kind == Kind.LOOSE),
            1.0 * (kind == Kind.WRITTEN),
            1.0 * (kind == Kind.LEARNED),
            1.0 * (kind == Kind.DEFINITION),
            1.0 * index.name_cased[name],
            1.0 * (size == 1 and tokens.mark[first] & bits.CAPITALS > 0),
            1.0 * index.name_traits[name, column.RIGHT],
            1.0 * index.name_traits[name, column.WRONG],
            1.0 * min(traits[concept, column.DEPTH], 7),
            1.0 * min(traits[concept, column.BREADTH], 7),
            1.0 * max(traits[concept, column.USES], 0),
            1.0 * (traits[concept, column.USES] < 0),
            1.0 * max(traits[concept, column.LABELLED], 0),
            1.0 * (traits[concept, column.LABELLED] < 0),
            1.0 * min(traits[concept, column.WORDINGS], 3),
        )
        put(out, r, 0, overall)
        put(out, r, len(overall), from_span)
        put(out, r, len(overall) + len(from_span), from_name)
    return out


@inlined
def _in_context(stem: int, first: int, last: int, tokens: Tokens, stem_of: np.ndarray, facts: np.ndarray) -> bool:
    """Whether a stem, or a substitute for it, stands near a span in its sentence, or in its heading."""
    found, heading = False, tokens.heading[last]
    while heading >= 0 and tokens.mark[heading] & bits.HEADING and heading < last:
        other = np.int64(stem_of[tokens.word[heading]])
        found, heading = found or other == stem or holds(facts, fact.SUBSTITUTE, stem, other), heading + 1
    for at in range(max(tokens.sentence[last], first - _CONTEXT_REACH), min(last + _CONTEXT_REACH, len(tokens.word))):
        if tokens.sentence[at] == tokens.sentence[last]:
            other = np.int64(stem_of[tokens.word[at]])
            found = found or other == stem or holds(facts, fact.SUBSTITUTE, stem, other)
    return found
