"""Words as matrices of letter codes, and a model of what a correctly spelt word looks like."""

import numpy as np

#: Codes are 0 past the end of a word, 1 to 26 for a to z, and 27 to 31, shared, for all other letters.
CODES = 32
_ORDER = 4


def code_points(words: np.ndarray, width: int | None = None) -> np.ndarray:
    """A row for each of an array of strings, cut or padded with zeros to `width` (by default, the longest)."""
    width = width or int(np.strings.str_len(words).max(initial=1))
    return np.ascontiguousarray(words, dtype=f"U{width}").view(np.int32).reshape(len(words), width)


def letter_codes(points: np.ndarray) -> np.ndarray:
    return _CODE_OF.take(points, mode="wrap")


# 0x500 code points cover Latin, Greek and Cyrillic; later ones wrap around.
_CODE_OF = (27 + np.arange(0x500) % 5).astype(np.uint8)
_CODE_OF[0] = 0
_CODE_OF[ord("a") : ord("z") + 1] = np.arange(1, 27)


def ngrams(codes: np.ndarray, order: int) -> np.ndarray:
    """A number for each run of `order` columns."""
    count = codes.shape[1] - order + 1
    numbers = np.zeros((len(codes), count), np.int32)
    for offset in range(order):
        numbers = numbers * CODES + codes[:, offset : offset + count]
    return numbers


def fit_letter_model(words: np.ndarray) -> np.ndarray:
    """The cost (negative log probability) of each letter after the three before it, with Witten-Bell smoothing."""
    grams, inside = _word_grams(words)
    probability = np.full(CODES, 1 / CODES)
    for order in range(1, _ORDER + 1):
        counts = np.bincount(grams[inside] % CODES**order, minlength=CODES**order).reshape(-1, CODES)
        kinds = np.maximum((counts > 0).sum(axis=1, keepdims=True), 1)
        shorter = np.resize(probability, counts.shape)
        probability = (counts + kinds * shorter) / (counts.sum(axis=1, keepdims=True) + kinds)
    return -np.log(probability).ravel().astype(np.float16)


def word_costs(model: np.ndarray, words: np.ndarray) -> np.ndarray:
    """How surprising each word is as a new, correctly spelt word."""
    grams, inside = _word_grams(words)
    return np.where(inside, model[grams], 0).sum(axis=1, dtype=np.float64)


def _word_grams(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    grams = ngrams(np.pad(letter_codes(code_points(words)), ((0, 0), (_ORDER - 1, 1))), _ORDER)
    return grams, np.arange(grams.shape[1]) <= np.strings.str_len(words)[:, None]
