"""The words around values, as lists and as pieces of regular expressions."""

import re
from functools import cache

from ontolink.language.word_lists import read_words

SENTENCE_END = re.compile(r"[.!?]\s(?![\s\d(<>-])|\n\s*\n")


@cache
def word_lists() -> dict[str, list[str]]:
    return read_words("english/measuring.txt")


def any_of(*titles: str) -> str:
    """A pattern for the longest entry of some lists, up to the end of a word."""
    entries = sorted({entry for title in titles for entry in word_lists()[title]}, key=lambda e: (-len(e), e))
    return "(?:{})(?![^\\W\\d_])".format("|".join(r"\s{1,3}".join(map(re.escape, e.split())) for e in entries))


def plain(words: str) -> str:
    """Matched words as their list has them."""
    return " ".join(words.lower().split())


def word_before(text: str, position: int) -> str:
    """The word that only spaces or a hyphen part from a position, in lower case."""
    return "".join(text[max(position - 20, 0) : position].rstrip(" -").lower().split(" ")[-1:])
