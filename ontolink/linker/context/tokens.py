"""Cuts a batch of notes into words, numbers and signs, and notes how each stands on its line."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numba import njit

from ontolink.arrays import inlined
from ontolink.language.sentences import code_points, fold

TOKEN = np.dtype(
    [
        ("key", np.int64),  # the same whatever the case; 0 for the token that closes a note
        ("tail", np.int64),  # its last seven characters, a byte each
        ("start", np.int64),
        ("end", np.int64),
        ("number", np.float32),
        ("breaks", np.uint8),  # line ends before it, up to 2
        ("indent", np.uint8),
        ("bullet", np.uint8),  # which kind of bullet or number opens the line, if it is part of one
        ("word", np.bool_),
        ("digit", np.bool_),
        ("capital", np.bool_),
        ("shouted", np.bool_),  # all in capitals
        ("glued", np.bool_),  # no space before it
        ("cut", np.bool_),  # no phrase may join it to the token before
    ],
    align=True,
)
HASH_BULLET, NUMBER_BULLET, _OTHER_BULLET = 1, 2, 3

_SPACE, _BREAK, _SIGN, _LETTER, _DIGIT = range(5)
_PLANE = 0xFFFF
_DOT, _HYPHEN, _DASH, _STAR, _HASH, _APOSTROPHE, _CR, _LF, _T, _ZERO, _CLOSE, _BOX = map(ord, ".-–*#'\r\nt0)[")
_BULLETS = tuple(map(ord, "-–*•·▪◦"))
_MARKUP = re.compile(
    r"&(?:nbsp|#160|#xa0|ensp|emsp|thinsp);|<(?:(br|/p|/li|/tr|/div|/h\d)|(/t[dh])|/?(?:[biup]|em|strong|span|font|div"
    r"|[uo]l|li|t[dhr]|table|h\d))(?: [a-z]+=[^<>]{0,200}| ?/)?>",
    re.IGNORECASE,
)


def batch_points(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The texts end to end, each with a line end after it, and where each starts. HTML reads as white space."""
    return code_points([(_MARKUP.sub(_blank, text) if "<" in text or "&" in text else text) + "\n" for text in texts])


def _blank(markup: re.Match[str]) -> str:
    return ("\n" if markup[1] else "|" if markup[2] else "").ljust(len(markup[0]))


def tokenize(points: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """The tokens of `batch_points`. Each note's last character becomes a token that closes it."""
    tokens = np.zeros(len(points), TOKEN).view(np.recarray)
    plain, kinds = _characters()
    text, kinds = plain.take(points, mode="clip"), kinds.take(points, mode="clip")
    return tokens[: _tokenize(points, text, kinds, origins, tokens)]


@cache
def _characters() -> tuple[np.ndarray, np.ndarray]:
    """Each character's plain form in lower case, and its kind."""
    plain, kinds = np.arange(_PLANE + 1, dtype=np.uint16), np.full(_PLANE + 1, _LETTER, np.uint8)
    kinds[0x2000:0x2C00] = kinds[_PLANE] = _SIGN
    known = [*range(0x530), *range(0x2000, 0x2030), 0x2212, 0xFEFF]
    for point, char in zip(known, fold("x".join(map(chr, known)))[::2], strict=True):
        plain[point] = ord(char)
        kinds[point] = {" ": _SPACE, "\n": _BREAK}.get(char, _LETTER if char.isalpha() else _SIGN)
    kinds[list(map(ord, '"“”'))] = _SPACE
    kinds[_ZERO : _ZERO + 10] = _DIGIT
    return plain, kinds


@njit(cache=True)
def _tokenize(points: np.ndarray, text: np.ndarray, kinds: np.ndarray, origins: np.ndarray, tokens: np.recarray) -> int:
    count = 0
    for note in range(1, len(origins)):
        at, last = int(origins[note - 1]), int(origins[note]) - 1
        breaks, line, glued = 2, at, False
        while at < last:
            start, kind, char, token = at, kinds[at], text[at], tokens[count]
            at += 1
            if kind == _BREAK:
                breaks, line = breaks + int(points[start] != _CR or points[at] != _LF), at
            emphasis = char in (_HASH, _STAR) and not breaks and text[start - 1] != _BOX
            if kind <= _BREAK or emphasis or (char == _STAR and breaks and kinds[at] != _SPACE):
                glued = False
                continue
            if kind == _LETTER:
                at = _word(points, text, kinds, start, token)
            elif kind == _DIGIT:
                at = _number(text, kinds, start, token)
            else:
                token.key = _DASH if char == _HYPHEN and not (glued or breaks) and kinds[at] == _SPACE else char or 1
                while char == _DOT and text[at] == _DOT:
                    token.key, at = -_DOT, at + 1
            if breaks:
                if kind == _DIGIT and at - start < 3 and text[at] in (_DOT, _CLOSE) and kinds[at + 1] == _SPACE:
                    token.bullet, at = NUMBER_BULLET, at + 1
                elif char == _HASH:
                    token.bullet = HASH_BULLET
                elif char in _BULLETS and (kinds[at] == _SPACE or char != _HYPHEN):
                    token.bullet = _OTHER_BULLET + char % 200
            token.start, token.end, token.glued = start, at, glued
            token.breaks, token.indent = min(breaks, 2), min(start - line, 255)
            count, breaks, glued = count + 1, 0, True
        tokens[count].start, tokens[count].end, tokens[count].breaks = last, last + 1, 2
        count += 1
    return count


@inlined
def _word(points: np.ndarray, text: np.ndarray, kinds: np.ndarray, start: int, token: Any) -> int:
    """Read a word into the token, and return its end. "Doesn't" reads as "doesnt"."""
    at, key, tail, shouted = start, 0, 0, True
    while kinds[at] >= _LETTER or (text[at] == _APOSTROPHE and text[at + 1] == _T):
        if text[at] != _APOSTROPHE:
            key, tail = _extended(key, text[at]), (tail & (2**48 - 1)) << 8 | int(text[at]) & 255
            shouted &= points[at] != text[at]
        at += 1
    token.key, token.tail, token.word = key or 1, tail, True
    token.capital, token.shouted = points[start] != text[start], shouted
    return at


@inlined
def _number(text: np.ndarray, kinds: np.ndarray, start: int, token: Any) -> int:
    """Read a number into the token, and return its end."""
    at, key, number, decimals = start, 0, 0.0, -1
    while kinds[at] == _DIGIT or (text[at] == _DOT and kinds[at + 1] == _DIGIT and decimals < 0):
        decimals += int(decimals >= 0 or text[at] == _DOT)
        if text[at] != _DOT:
            number = min(number * 10 + int(text[at]) - _ZERO, 1e30)
        key, at = _extended(key, text[at]), at + 1
    token.key, token.number, token.digit = key or 1, number * 0.1 ** max(decimals, 0), True
    return at


@inlined
def _extended(key: int, char: int) -> int:
    return (key * 1_000_003 + int(char)) & (2**42 - 1)
