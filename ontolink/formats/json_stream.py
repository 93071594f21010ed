"""Cuts a stream of JSON into values that are small enough to parse whole.

A streaming parser holds each string whole, and cannot go on after a fault. Here a record that is too long, or invalid
inside, costs only itself.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from ontolink.decoding import MAX_LINE_CHARS
from ontolink.errors import InputError
from ontolink.formats.source import TOO_LONG

MAX_DEPTH = 100

_SPACE = re.compile(r"[\s\ufeff]*")
_IN_STRING = r'(?:[^"\\]++|\\.)*+'
_TO_QUOTE = re.compile(_IN_STRING, re.DOTALL)
_TO_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|"{_IN_STRING}")*+', re.DOTALL)
_BARE_WORD = re.compile(r'[^\s,:"\[\]{}]*')


class Unreadable(str):
    """Stands in for a value that cannot be parsed, and says why."""


def parsed(text: str) -> Any:
    """The value of some JSON, or an `Unreadable`, which never quotes it."""
    if len(text) > MAX_LINE_CHARS:
        return Unreadable(TOO_LONG)
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        return Unreadable(f"the JSON is nested more than {MAX_DEPTH} levels deep")
    except ValueError as error:
        place = f" at its character {error.pos + 1}" if isinstance(error, json.JSONDecodeError) else ""
        return Unreadable(f"not valid JSON{place}; JSON allows no comment, single quote or trailing comma")


class JsonStream:
    def __init__(self, chunks: Iterator[str]) -> None:
        self._chunks, self._text, self._at = chunks, "", 0

    def peek(self) -> str:
        """The next character that is no white space, or "" at the end."""
        while True:
            self._skip(_SPACE)
            if self._at < len(self._text) or not self._refill():
                return self._text[self._at : self._at + 1]

    def members(self, end: str) -> Iterator[None]:
        """Enter the list or object that `end` closes, and stop before each member, which the caller must take."""
        self._take("[" if end == "]" else "{")
        while self.peek() != end:
            yield
            if self.peek() != end:
                self._take(",")
        self._at += 1

    def key(self) -> str:
        key = self.value()
        self._take(":")
        return str(key)

    def value(self) -> Any:
        pieces, size = [], 0
        for piece in self._pieces():
            if size <= MAX_LINE_CHARS:
                pieces.append(piece)
            size += len(piece)
        return parsed("".join(pieces))

    def _pieces(self) -> Iterator[str]:
        """The text of the next value."""
        if not (first := self.peek()) or first in ",:]}":
            raise ValueError
        if first not in '"[{':
            while True:
                yield self._skip(_BARE_WORD)
                if self._at < len(self._text) or not self._refill():
                    return
        depth, quoted = 0, False
        while True:
            if quoted or depth:
                yield self._skip(_TO_QUOTE if quoted else _TO_BRACKET)
            mark = self._text[self._at : self._at + 1]
            if mark in ("", "\\"):  # The chunk ends here.
                if not self._refill():
                    raise ValueError
                continue
            self._at += 1
            yield mark
            quoted ^= mark == '"'
            depth += (mark in "[{") - (mark in "]}")
            if depth > MAX_DEPTH:
                raise InputError(f"the JSON is nested more than {MAX_DEPTH} levels deep")
            if not depth and not quoted:
                return

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise ValueError
        self._at += 1

    def _skip(self, pattern: re.Pattern[str]) -> str:
        match = pattern.match(self._text, self._at)
        assert match
        self._at = match.end()
        return match[0]

    def _refill(self) -> bool:
        chunk = next(self._chunks, None)
        self._text, self._at = self._text[self._at :] + (chunk or ""), 0
        return chunk is not None
