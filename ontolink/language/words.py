"""What a word is. Names and notes are cut, folded and stemmed by these same rules."""

import re
import tomllib
import unicodedata
from functools import cache

import Stemmer

from ontolink.files import DATA

TOKEN = re.compile(r"([\w\u0300-\u036f\u00ad\u200b-\u200d]+(?:['’][sS]\b)?)")
"""A run of letters and digits, with its accents, invisible break marks and possessive."""

MAX_WORD = 48
"""Letters of a word that count. No word of a name is told apart by more."""

_GRAMMAR = tomllib.loads((DATA / "english" / "words.toml").read_text("utf-8"))
FUNCTION_WORDS: dict[str, str] = {word: role for role, words in _GRAMMAR["function"].items() for word in words.split()}
"""Words that only join others, each with its role. They take no part in a phrase's vector."""

NEGATIONS = frozenset(_GRAMMAR["negations"].split())
SIDES = frozenset(_GRAMMAR["sides"].split())

_POSSESSIVE = re.compile(r"['’]s$")
_LETTERS = re.compile(r"[^\W_]+")
_UNSEEN = re.compile(r"[\u0300-\u036f\u00ad\u200b-\u200d]")
_BRITISH = re.compile(r"[ao](?=e[a-z]{2})|(?<=[a-z]{3}o)u(?=rs?$)")
_ENDING = re.compile(r"(?<=[a-z]{4})(?:ia|ic|al|us|um|ae|[aeiy])$")
_ADJECTIVE = re.compile(r"(?<=plas)t$|(?<=[a-z]{3}o)[st]$")
_ABBREVIATION = re.compile(r"[A-Z][A-Z0-9]{1,5}s?")


def fold(token: str) -> list[str]:
    """The lower-case words of one token, without accents, ligatures or a possessive."""
    if token.isascii() and token.isalnum():
        return [token[:MAX_WORD].lower()]
    plain = _UNSEEN.sub("", unicodedata.normalize("NFKD", token[: 2 * MAX_WORD])).casefold()
    return [word[:MAX_WORD] for word in _LETTERS.findall(_POSSESSIVE.sub("", plain))]


def content_words(phrase: str) -> list[str]:
    """The folded words of a phrase, without function words."""
    return [word for token in TOKEN.findall(phrase) for word in fold(token) if word not in FUNCTION_WORDS]


def stem(word: str) -> str:
    """A key that a word shares with its plural, its adjective and its British spelling."""
    return _ADJECTIVE.sub("", _ENDING.sub("", _stemmer().stemWord(_BRITISH.sub("", word))))


def is_abbreviation(token: str) -> bool:
    """Whether a token is written like "VSD" or "PVCs"."""
    return _ABBREVIATION.fullmatch(token) is not None


@cache
def modifiers() -> frozenset[str]:
    """Words that qualify a finding without changing which it is."""
    return frozenset(_lines("modifiers.txt"))


@cache
def wording_groups() -> list[list[tuple[str, ...]]]:
    """Groups of words and short phrases that can stand for each other in a name."""
    groups = [[tuple(content_words(phrase)) for phrase in line.split("|")] for line in _lines("wording.tsv")]
    return [[phrase for phrase in dict.fromkeys(group) if phrase] for group in groups]


def _lines(name: str) -> list[str]:
    lines = (DATA / "english" / name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


@cache
def _stemmer() -> Stemmer.Stemmer:
    return Stemmer.Stemmer("english", 0)
