"""Cuts a batch of notes into words, numbers and signs, and notes how each stands on its line."""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import njit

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
    return tokens[
        : _tokenize(points, plain.take(points, mode="clip"), kinds.take(points, mode="clip"), origins, tokens)
    ]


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
        breaks, line, bullet, glued = 2, at, 0, False
        while at < last:
            start, kind, char = at, kinds[at], text[at] + 0
            at += 1
            if kind == _BREAK:
                breaks += not (points[start] == _CR and points[at] == _LF)
                line = at
            token = tokens[count]
            key, tail, number, shouted = char, char, 0.0, points[start] != char
            if kind == _LETTER:
                while kinds[at] >= _LETTER or (text[at] == _APOSTROPHE and text[at + 1] == _T):
                    if text[at] != _APOSTROPHE:  # "doesn't" reads as "doesnt"
                        key = (key * 1_000_003 + text[at]) & (2**42 - 1)
                        tail = (tail & (2**48 - 1)) << 8 | text[at] & 255
                        shouted &= points[at] != text[at]
                    at += 1
            elif kind == _DIGIT:
                number, scale = float(char - _ZERO), 1.0
                while kinds[at] == _DIGIT or (text[at] == _DOT and kinds[at + 1] == _DIGIT and scale == 1):
                    if text[at] == _DOT or scale < 1:
                        scale /= 10
                    if text[at] != _DOT:
                        digit = text[at] - _ZERO
                        number = number + digit * scale * 10 if scale < 1 else min(number * 10 + digit, 1e9)
                    key = (key * 1_000_003 + text[at]) & (2**42 - 1)
                    at += 1
                if breaks and at - start < 3 and text[at] in (_DOT, _CLOSE) and kinds[at + 1] == _SPACE:
                    bullet, at = NUMBER_BULLET, at + 1
            elif breaks and char == _HASH:
                bullet = HASH_BULLET
            elif breaks and char in _BULLETS and (kinds[at] == _SPACE or char > _DOT):
                bullet = _OTHER_BULLET + char % 200
            elif kind <= _BREAK or char == _HASH or (char == _STAR and text[start - 1] != _BOX):
                glued = False
                continue
            elif char == _HYPHEN and not glued and not breaks and kinds[at] == _SPACE:
                key = _DASH
            while char == _DOT and text[at] == _DOT:
                key, at = -_DOT, at + 1
            token.key, token.tail, token.start, token.end, token.number = key or 1, tail, start, at, number
            token.word, token.digit, token.glued = kind == _LETTER, kind == _DIGIT, glued
            token.capital, token.shouted = token.word and points[start] != char, token.word and shouted
            token.breaks, token.indent, token.bullet = min(breaks, 2), min(start - line, 255), bullet
            count, breaks, bullet, glued = count + 1, 0, 0, True
        tokens[count].start, tokens[count].end, tokens[count].breaks = last, last + 1, 2
        count += 1
    return count
