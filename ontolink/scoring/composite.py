"""Given spans that hold more than one finding's name: "breast and ovarian cancer" marked twice, or "no seizures"."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from ontolink.arrays import Ragged, ragged
from ontolink.indexer.bloom import WHOLE_NAME, bag_keys, contains
from ontolink.retriever.lexicon import NEGATION, WordTable
from ontolink.scoring.candidates import Candidates
from ontolink.scoring.features import COLUMN
from ontolink.text import tokens as bits
from ontolink.text.tokens import Tokens

_LISTED = bits.CONJUNCTION | bits.COMMA | bits.SLASH
_MOST_SHARED = 4
_FOR_A_WORD = 0.03
"""Added to a reading's similarity for each of its words, so that a shared word is taken where it fits."""


def without_denial(tokens: Tokens, marked: Ragged, words: WordTable, bloom: np.ndarray) -> Ragged:
    """Drop a negation that opens a span, if only the rest is a name. "No speech" is a name, and stays whole."""
    offsets, items = marked
    longer = np.flatnonzero(np.diff(offsets) > 1)
    kept = np.ones(len(items), bool)
    for at in longer[words.flags[tokens.word[items[offsets[longer]]]] & NEGATION > 0]:
        stems = words.stem[tokens.word[items[offsets[at] : offsets[at + 1]]]]
        whole, rest = (contains(bloom, WHOLE_NAME, 0, key) for key in bag_keys(*ragged([stems, stems[1:]])))
        kept[offsets[at]] = whole or not rest
    return Ragged(np.append(0, np.cumsum(kept))[offsets], items[kept])


def shared_out(tokens: Tokens, marked: Ragged, candidates_of: Callable[[Tokens, Ragged], Candidates]) -> Ragged:
    """Where a list of so many items is marked as many times, give each mark one item with the words it shares."""
    lists = [tuple(marked.items[a:b].tolist()) for a, b in pairwise(marked.offsets.tolist())]
    marks = defaultdict(list)
    for at, members in enumerate(lists):
        marks[members].append(at)
    readings: list[tuple[int, tuple[int, ...]]] = []
    for members, repeats in marks.items():
        if len(repeats) > 1:
            cuts = [at for at in range(1, len(members)) if tokens.gap[members[at]] & _LISTED]
            items = [members[a:b] for a, b in pairwise([0, *cuts, len(members)])]
            if len(items) == len(repeats):
                readings += [(at, reading) for n, at in enumerate(repeats) for reading in _readings(items, n)]
    if not readings:
        return marked
    spans = ragged([reading for _, reading in readings])
    pairs = candidates_of(tokens, spans)
    best = np.zeros(len(readings))
    np.maximum.at(best, pairs.span, pairs.features[:, COLUMN["similarity"]])
    for chosen in np.argsort(best + _FOR_A_WORD * np.diff(spans.offsets), kind="stable"):  # the best comes last
        at, lists[at] = readings[chosen]
    return ragged(lists)


def _readings(items: list[tuple[int, ...]], n: int) -> list[tuple[int, ...]]:
    """Item `n` with any opening words of the first item, and any closing words of the last."""
    first, last = items[0], items[-1]
    openings = [first[:size] for size in range(min(len(first), _MOST_SHARED) if n else 1)]
    closings = [last[len(last) - size :] for size in range(min(len(last), _MOST_SHARED) if n < len(items) - 1 else 1)]
    return [(*opening, *items[n], *closing) for opening in openings for closing in closings]
