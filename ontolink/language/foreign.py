"""Telling that a note is in another language, whose denials would be read as findings."""

import re
from collections import Counter
from collections.abc import Collection

from ontolink.language.word_lists import read_words

_SLICES, _SLICE_CHARS = 4, 500
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)?")
_OTHER_SCRIPT = re.compile(r"[^\W\d_a-zA-Z\u00aa-\u024f\u1e00-\u1eff\u2100-\u218f\ufb00-\ufb06\uff00-\uff5f]")
_LEAST_OTHER_LETTERS = 8
_SHORT = 3  # letters of a word that may well be somebody's shorthand


class OtherLanguages:
    """The words of other languages, from a language's folder. `own_words` are common words of that language."""

    def __init__(self, folder: str, own_words: Collection[str]) -> None:
        lists = {title: frozenset(words) for title, words in read_words(f"{folder}/other-languages.txt").items()}
        self._words = [(words, lists[f"{name} shared"]) for name, words in lists.items() if " " not in name]
        self._telling = frozenset().union(*(words for words, _ in self._words))
        self._own = own_words

    def __contains__(self, text: str) -> bool:
        """Whether the text is clearly in one of them. That it lacks the language's own words proves nothing."""
        if len(text) > _SLICES * _SLICE_CHARS:
            step = (len(text) - _SLICE_CHARS) // (_SLICES - 1)
            text = " ".join(text[start : start + _SLICE_CHARS] for start in range(0, _SLICES * step, step))
        if not text.isascii() and _is_in_other_script(text):
            return True
        if self._telling.isdisjoint(text.lower().replace(",", " ").replace(".", " ").replace(":", " ").split()):
            return False
        words, shouted = _WORD.findall(text.replace("’", "'")), text.isupper()
        counts = Counter(word.lower() for word in words if not word.isupper() or (shouted and len(word) > _SHORT))
        return any(self._is_made_of(counts, *words) for words in self._words)

    def _is_made_of(self, counts: Counter[str], telling: frozenset[str], shared: frozenset[str]) -> bool:
        sure, likely = telling & counts.keys(), shared & counts.keys()
        enough = len(sure) > 1 or any(len(word) > _SHORT or not word.isascii() for word in sure)
        if not enough or 2 * len(sure) + len(likely) < (4 if counts.total() < 30 else 6):
            return False
        foreign = sum(counts[word] for word in sure | likely)
        own = sum(count for word, count in counts.items() if word in self._own)
        return foreign > 2 * own and foreign >= counts.total() / 10


def _is_in_other_script(text: str) -> bool:
    other = len(_OTHER_SCRIPT.findall(text))
    return other >= _LEAST_OTHER_LETTERS and other > sum(map(str.isalpha, text)) / 2
