"""Fit the static encoder's table with an in-batch contrastive loss. It needs no labels and no PyTorch."""

from collections.abc import Sequence

import numpy as np
from numba import njit
from tqdm import trange

from ontolink.arrays import Ragged
from ontolink.indexer.examples import Examples
from ontolink.indexer.ngrams import DIMENSIONS, directions, numbered, sum_rows, word_parts
from ontolink.language import Language

BATCH = 1024
SHARPNESS = 13.0
RATE = 0.04
SPREAD = 0.1
"""The standard deviation of a table's values before fitting."""


def random_table(vocabulary_size: int, seed: int) -> np.ndarray:
    """An unfitted table, under which words are alike as far as they share letters."""
    buckets = 2 ** int(np.clip(np.ceil(np.log2(vocabulary_size * 8)), 14, 18))
    return np.random.default_rng(seed).standard_normal((buckets, DIMENSIONS), np.float32) * np.float32(SPREAD)


def steps_for(name_count: int) -> int:
    return int(np.clip(name_count // 160, 30, 5000))


def fit(table: np.ndarray, examples: Examples, steps: int, rate: float = RATE) -> None:
    """Improve a float32 table in place, by Adagrad with one step size for each row."""
    parts: dict[str, np.ndarray] = {}
    history = np.full(len(table), 1e-10, np.float32)
    scratch = np.zeros_like(table)
    for step in trange(steps, desc="Fitting the encoder", unit="step", disable=None, leave=False):
        queries, targets = examples.batch(BATCH)
        words, phrases = numbered(queries + targets)
        rows = _parts_of(words, parts, len(table), examples.language)
        units, lengths = directions(sum_rows(sum_rows(table, *rows, True), *phrases, False))
        slope = _loss_slope(units[: len(queries)], units[len(queries) :])
        slope = (slope - units * (slope * units).sum(axis=1, keepdims=True)) / lengths[:, None]
        by_word = np.zeros((len(words), DIMENSIONS), np.float32)
        _spread(slope, *phrases, False, by_word)
        _spread(by_word, *rows, True, scratch)
        _descend(table, scratch, history, rows.items, rate * min(1.0, 2.5 * (1 - step / steps)))


def refit(stored: np.ndarray, examples: Examples, name_count: int) -> np.ndarray:
    """Go on, gently, from a table that was fitted before."""
    table = stored * np.float32(1.3 * SPREAD / stored.std())
    fit(table, examples, steps_for(name_count) // 3, RATE / 2)
    return table


def quantized(table: np.ndarray) -> np.ndarray:
    """The table in one byte a value. Its scale does not matter to a cosine."""
    return np.clip(np.rint(table * (24 / table.std())), -127, 127).astype(np.int8)


def _parts_of(words: Sequence[str], known: dict[str, np.ndarray], buckets: int, language: Language) -> Ragged:
    new = [word for word in words if word not in known]
    offsets, items = word_parts(new, list(map(language.stem, new)), buckets)
    known.update({word: items[offsets[i] : offsets[i + 1]].copy() for i, word in enumerate(new)})
    lists = [known[word] for word in words]
    return Ragged(np.cumsum([0, *map(len, lists)]), np.concatenate(lists))


def _loss_slope(queries: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The gradient of the cross-entropy of picking each query's own target, for queries and then targets."""
    odds = np.exp((queries * np.float32(SHARPNESS)) @ targets.T)
    odds /= odds.sum(axis=1, keepdims=True)
    odds[np.diag_indices(len(odds))] -= 1
    return np.concatenate([odds @ targets, odds.T @ queries])


@njit(cache=True, fastmath=True)
def _spread(slope: np.ndarray, offsets: np.ndarray, items: np.ndarray, damped: bool, into: np.ndarray) -> None:
    """The reverse of `sum_rows`."""
    for i in range(len(slope)):
        share = np.float32(1 / np.sqrt(max(offsets[i + 1] - offsets[i], 1)) if damped else 1)
        for at in range(offsets[i], offsets[i + 1]):
            row = items[at]
            for d in range(slope.shape[1]):
                into[row, d] += share * slope[i, d]


@njit(cache=True, fastmath=True)
def _descend(table: np.ndarray, slope: np.ndarray, history: np.ndarray, rows: np.ndarray, rate: float) -> None:
    """Move the given rows against their slope, and clear it."""
    touched = np.zeros(len(table), np.bool_)
    for row in rows:
        touched[row] = True
    for row in range(len(table)):
        if touched[row]:
            energy = np.float32(0)
            for d in range(table.shape[1]):
                energy += slope[row, d] * slope[row, d]
            history[row] += energy / table.shape[1]
            size = np.float32(rate / np.sqrt(history[row] + 1e-6))
            for d in range(table.shape[1]):
                table[row, d] -= size * slope[row, d]
                slope[row, d] = 0
