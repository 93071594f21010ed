"""All that the steps need to know of a language, as one value. Its data is read on first use."""

import tomllib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from ontolink.files import DATA
from ontolink.language.foreign import OtherLanguages
from ontolink.language.sentences import Splitter, load_splitter
from ontolink.language.words import TOKEN, fold


class Language(ABC):
    """`name` is what an index's manifest calls it, and the folder under data/ that has its word lists and cues."""

    name: str

    @abstractmethod
    def stem(self, word: str) -> str:
        """A key that a word shares with its inflections and its other spellings."""

    @abstractmethod
    def ordinary_words(self) -> dict[str, int]:
        """The words that spelling repair leaves alone, with their counts, most frequent first."""

    @abstractmethod
    def base_forms(self, word: str) -> Iterator[str]:
        """The words that this one would be a regular inflection of."""

    def content_words(self, phrase: str) -> list[str]:
        """The folded words of a phrase, without function words."""
        return [word for token in TOKEN.findall(phrase) for word in fold(token) if word not in self.function_words]

    def reverses(self, word: str, repair: str) -> bool:
        """Whether a repair of a word would turn it into its opposite."""
        if any(word == prefix + repair for prefix in self._grammar["negating_prefixes"].split()):
            return True
        pairs = (pair for own in self._grammar["opposite_prefixes"] for pair in (own, own[::-1]))
        return any(word.startswith(one) and repair.startswith(other) for one, other in pairs)

    @property
    def splitter(self) -> Splitter:
        return load_splitter(self.name)

    @cached_property
    def function_words(self) -> dict[str, str]:
        """Words that only join others, each with its role. They take no part in a phrase's vector."""
        return {word: role for role, words in self._grammar["function"].items() for word in words.split()}

    @cached_property
    def others(self) -> OtherLanguages:
        """Holds every text that is clearly in another language."""
        return OtherLanguages(self.name, self.function_words)

    @cached_property
    def word_sets(self) -> dict[str, frozenset[str]]:
        """The "negations", "denials", "sides", "studies" and "steps" of words.toml."""
        names = "negations", "denials", "sides", "studies", "steps"
        return {name: frozenset(self._grammar[name].split()) for name in names}

    @cached_property
    def modifiers(self) -> frozenset[str]:
        """Words that qualify a finding without changing which it is."""
        return frozenset(self._lines("modifiers.txt"))

    @cached_property
    def wording_groups(self) -> list[list[tuple[str, ...]]]:
        """Groups of words and short phrases that can stand for each other in a name."""
        lines = (line.split("|") for line in self._lines("wording.tsv"))
        groups = [[tuple(self.content_words(phrase)) for phrase in phrases] for phrases in lines]
        return [[phrase for phrase in dict.fromkeys(group) if phrase] for group in groups]

    @cached_property
    def _grammar(self) -> dict[str, Any]:
        return tomllib.loads((DATA / self.name / "words.toml").read_text("utf-8"))

    def _lines(self, name: str) -> list[str]:
        lines = (DATA / self.name / name).read_text("utf-8").splitlines()
        return [line for line in lines if line and not line.startswith("#")]
