"""The words, and runs of words, that a misspelling may stand for."""

import numpy as np
from rapidfuzz.distance import OSA
from rapidfuzz.process import cpdist

from ontolink.indexer.spelling.seeds import find_seeds, letter_sets
from ontolink.indexer.spelling.tables import ENGLISH_SLACK, ONTOLOGY_SLACK, SpellingTables

# A typo of at least this many letters may be one, two, three, four or five edits from its word.
_LETTERS_FOR_EDITS = (0, 5, 8, 13, 20)
_LONG_WORD = 10  # Three edits need a word this long.
_FUNCTION_WORDS = 100  # The most frequent English words may be part of a run even if they are short.


def near_words(tables: SpellingTables, typos: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Positions in `typos`, the rows of words near them, and the edits between: at most one more than the nearest."""
    lengths = np.strings.str_len(typos).astype(np.int8)
    allowed = np.searchsorted(_LETTERS_FOR_EDITS, lengths, side="right").astype(np.int8)
    sets = letter_sets(typos)
    found = []
    for starts, seeded, slack, limits in (
        (tables.ontology_starts, tables.ontology_rows, ONTOLOGY_SLACK, allowed),
        (tables.english_starts, tables.english_rows, ENGLISH_SLACK, allowed.clip(max=2)),
    ):
        asking, rows = find_seeds(starts, seeded, typos, slack)
        own, other = sets[asking], tables.letter_sets[rows]
        close = np.maximum(np.bitwise_count(own & ~other), np.bitwise_count(other & ~own)) <= limits[asking]
        asking, rows = asking[close], rows[close]
        close = np.abs(lengths[asking] - tables.lengths[rows]) <= limits[asking]
        found.append(asking[close].astype(np.int64) << 32 | rows[close])
    pairs = np.sort(np.concatenate(found))
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    asking, rows = pairs >> 32, pairs & 0xFFFFFFFF
    if not len(pairs):
        return asking, rows, rows
    distinct, inverse = np.unique(rows, return_inverse=True)
    words = tables.words[distinct].astype(object)[inverse]
    distances = cpdist(typos.astype(object)[asking].tolist(), words.tolist(), scorer=OSA.distance, dtype=np.int32)
    nearest = np.full(len(typos), np.iinfo(np.int8).max, np.int32)
    np.minimum.at(nearest, asking, distances)
    limits = np.minimum(allowed, nearest + 1)[asking]
    close = distances <= np.where(tables.lengths[rows] < _LONG_WORD, limits.clip(max=2), limits)
    return asking[close], rows[close], distances[close]


def word_runs(tables: SpellingTables, typos: np.ndarray, most: int = 3) -> list[tuple[int, tuple[int, ...]]]:
    """Positions in `typos`, each with the rows of two to `most` words that spell it when run together."""
    lengths = np.strings.str_len(typos)
    heads: list[tuple[int, int]] = []
    tails = []
    asking = np.argsort(typos)
    for cut in range(2, int(lengths.max(initial=0)) - 1):
        asking = asking[lengths[asking] >= cut + 2]
        rows = _parts(tables, typos[asking].astype(f"U{cut}"))
        heads += zip(asking[rows >= 0].tolist(), rows[rows >= 0].tolist(), strict=True)
        tails += [typo[cut:] for typo in typos[asking[rows >= 0]].tolist()]
    if not tails:
        return []
    ends: list[tuple[int, tuple[int, ...]]]
    ends = [(at, (row,)) for at, row in enumerate(_parts(tables, np.array(tails)).tolist()) if row >= 0]
    if most > 2:
        ends += word_runs(tables, np.array(tails), most - 1)
    return [(heads[at][0], (heads[at][1], *rest)) for at, rest in ends]


def _parts(tables: SpellingTables, words: np.ndarray) -> np.ndarray:
    rows = tables.find(words)
    rank = tables.english_rank[rows]
    usable = (tables.in_ontology[rows] & (tables.lengths[rows] >= 3)) | ((rank > 0) & (rank <= _FUNCTION_WORDS))
    return np.where(usable, rows, -1)
