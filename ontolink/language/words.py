"""What a word is. Names and notes are cut and folded by these same rules."""

import re
import unicodedata

TOKEN = re.compile(r"([\w\u0300-\u036f\u00ad\u200b-\u200d]+(?:['’][sS]\b)?)")
"""A run of letters and digits, with its accents, invisible break marks and possessive."""

MAX_WORD = 48
"""Letters of a word that count. No word of a name is told apart by more."""

_POSSESSIVE = re.compile(r"['’]s$")
_LETTERS = re.compile(r"[^\W_]+")
_UNSEEN = re.compile(r"[\u0300-\u036f\u00ad\u200b-\u200d]")
_ABBREVIATION = re.compile(r"[A-Z][A-Z0-9]{1,5}s?")


def fold(token: str) -> list[str]:
    """The lower-case words of one token, without accents, ligatures or a possessive."""
    if token.isascii() and token.isalnum():
        return [token[:MAX_WORD].lower()]
    plain = _UNSEEN.sub("", unicodedata.normalize("NFKD", token[: 2 * MAX_WORD])).casefold()
    return [word[:MAX_WORD] for word in _LETTERS.findall(_POSSESSIVE.sub("", plain))]


def is_abbreviation(token: str) -> bool:
    """Whether a token is written like "VSD" or "PVCs"."""
    return _ABBREVIATION.fullmatch(token) is not None
