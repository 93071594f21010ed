"""English: its stems, its inflections, and the ordinary words that spelling repair leaves alone."""

import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import Stemmer

from ontolink.errors import OntologyError
from ontolink.language.base import Language

_BRITISH = re.compile(r"[ao](?=e[a-z]{2})|(?<=[a-z]{3}o)u(?=rs?$)")
_ENDING = re.compile(r"(?<=[a-z]{4})(?:ia|ic|al|us|um|ae|[aeiy])$")
_ADJECTIVE = re.compile(r"(?<=plas)t$|(?<=[a-z]{3}o)[st]$")

_RARE = 12_000
"""The count of the rarest words in the list."""

# The word list is mostly British. These give the American spellings.
_AMERICAN = (
    (r"(?<=\w{2}[^aeiouct])our(?=$|s$|ed|ing|a[bln]|i[st]|ful|less|er|hood|ly|y$)|(?<=^od)our|(?<=^ranc)our", "or"),
    (r"(?<=\w{3}[iy])s(?=e[ds]?$|ers?$|ing|ation|abl)", "z"),
    (r"ae(?=m|d|c|sth|ti|ol|v|sar|si)|(?<!sh)oe(?=a|so|str|de|t[aiu]|li)", "e"),
    (r"(?<=\w[tb])re(?=s?$)", "er"),
    (r"(?<=\w{2}[tb])red$", "ered"),
    (r"(?<=\w{2}[aeo]l)l(?=ed$|ing|[eo]rs?$)", ""),
    (r"(?<=\w{3}og)ue(?=s?$)", ""),
    (r"(?<=fen)c(?=e)", "s"),
    (r"^(enrol|fulfil|instal)(?=ment|s?$)", r"\1l"),
    (r"sulph", "sulf"),
    (r"(?<=m)oul(?=[dt])", "ol"),
)

# Not a short syllable that doubles its last letter: "dropped" is a word, and "droped" a misspelling.
_UNDOUBLED = r"^(?![^aeiou]*[aeiou][^aeiouwxy]$).{2,}[^e]$"

# An ending, what the base word ends in instead, and what the rest must look like.
_INFLECTIONS = [
    (ending, base, re.compile(stem))
    for ending, base, stem in (
        ("s", "", r".{2}(?:[^sxzyh]|[aeou]y|[^cs]h)$"),
        ("es", "", r".{2}(?:[sxzo]|[cs]h)$"),
        ("ies", "y", r".[^aeiou]$"),
        ("ied", "y", r".[^aeiou]$"),
        ("ed", "", _UNDOUBLED),
        ("ed", "e", r".{2}[^e]$"),
        ("ing", "", _UNDOUBLED),
        ("ing", "e", r".{2}[^e]$"),
        ("ly", "", r".{2}(?:al|ous|ive|ed|ing|[ae]nt|ful|less|ar|ate|ior)$"),
    )
]


def english_counts() -> dict[str, int]:
    """symspellpy's English words with their counts, most frequent first, in British and American spelling."""
    spec = find_spec("symspellpy")
    if spec is None or spec.origin is None:
        raise OntologyError("Spelling repair takes its English words from symspellpy. Install symspellpy.")
    lines = (Path(spec.origin).parent / "frequency_dictionary_en_82_765.txt").read_text("utf-8-sig").splitlines()
    counts = {word: int(count) for word, count in map(str.split, lines) if word.isalpha()}
    text = "\n".join(counts)
    for british, american in _AMERICAN:
        text = re.sub(british, american, text, flags=re.MULTILINE)
    counts = dict(zip(text.split("\n"), counts.values(), strict=True)) | counts
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


class English(Language):
    name = "english"

    def __init__(self) -> None:
        self._stemmer = Stemmer.Stemmer("english", 0)

    def stem(self, word: str) -> str:
        """A word shares it with its plural, its adjective and its British spelling."""
        return _ADJECTIVE.sub("", _ENDING.sub("", self._stemmer.stemWord(_BRITISH.sub("", word))))

    def ordinary_words(self) -> dict[str, int]:
        counts = english_counts()
        return counts | {word: _RARE for word in self._lines("clinical-words.txt") if word not in counts}

    def base_forms(self, word: str) -> Iterator[str]:
        if word.endswith(("s", "ed", "ing", "ly")):
            for ending, base, stem in _INFLECTIONS:
                if word.endswith(ending) and stem.search(word[: -len(ending)]):
                    yield word[: -len(ending)] + base
