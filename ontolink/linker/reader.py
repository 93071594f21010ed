"""Cut notes into tokens: mend words that a line end broke, and spell out abbreviations."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from ontolink.indexer.index import Index
from ontolink.indexer.words import TOKEN, fold
from ontolink.linker.abbreviations import defined_in, load_table
from ontolink.linker.forms import DOUBT, EXPANSION, Forms
from ontolink.linker.tokens import Tokens, lay_out
from ontolink.retriever.lexicon import Lexicon

_MOST_FORMS = 120_000
"""Past this many distinct tokens, what was worked out about them is forgotten."""

# What may stand inside a broken word. These are the first forms, so their numbers are known.
_HYPHENATIONS = ("- ", "-\n", "-\r\n", "- \n", "- \r\n", "‐\n", "‐\r\n")
_BREAKS = (*_HYPHENATIONS, " ", "\n", "\r\n", "-", "‐", "‑")


class Reader:
    def __init__(self, index: Index, spelling: str) -> None:
        self._index, self._spelling = index, spelling
        self._table = load_table(index.manifest["ontology"])
        self._forget()

    @property
    def lexicon(self) -> Lexicon:
        """The lexicon that the latest tokens refer to."""
        return self._forms.lexicon

    def read(self, texts: Sequence[str]) -> Tokens:
        if len(self._forms) > _MOST_FORMS:
            self._forget()
        forms = self._forms
        parts: list[str] = []
        firsts = []
        for text in texts:  # an empty part after each note keeps the tokens at odd positions
            firsts.append(len(parts))
            parts += TOKEN.split(text)
            parts.append("")
        numbers = np.fromiter(map(forms.__getitem__, parts), np.int32, len(parts))
        lengths = np.fromiter(map(len, parts), np.int64, len(parts))
        ends = np.cumsum(lengths)
        starts = ends - lengths
        self._mend(parts, numbers, ends)
        bounds = [*firsts, len(parts)]
        origins = np.repeat(starts[firsts], np.diff(bounds))
        starts, ends = starts - origins, ends - origins
        for text, first, last in zip(texts, bounds, bounds[1:], strict=False):
            self._spell_out(text, parts[first:last], numbers[first:last], starts[first:last], ends[first:last])
        numbers[firsts] = -1
        table = forms.table()
        return lay_out(numbers, starts, ends, table, self.lexicon.table.stem, self._index.tables.facts)

    def _forget(self) -> None:
        self._forms = Forms(self._index, self._spelling)
        for separator in ("", *_BREAKS):
            self._forms[separator]

    def _mend(self, parts: Sequence[str], numbers: np.ndarray, ends: np.ndarray) -> None:
        """Join two tokens that together are a word of the ontology, unless both are words and only spaced apart."""
        between = numbers[2:-1:2]
        whole = self._forms.are_words(numbers[1::2])
        hyphenated = between <= len(_HYPHENATIONS)
        doubtful = (between > 0) & (between <= len(_BREAKS)) & (hyphenated | ~(whole[:-1] & whole[1:]))
        known = self._index.words
        for at in (2 * np.flatnonzero(doubtful) + 2).tolist():
            joined = parts[at - 1] + parts[at + 1]
            folded = joined.lower() if joined.isascii() else "".join(fold(joined))
            if folded in known and len(folded) > 4 and numbers[at - 1] and parts[at + 1] and joined.isalpha():
                numbers[at - 1 : at + 2] = self._forms[joined], 0, 0
                ends[at - 1] = ends[at + 1]

    def _spell_out(
        self, text: str, parts: list[str], numbers: np.ndarray, starts: np.ndarray, ends: np.ndarray
    ) -> None:
        """Put long forms in place of short ones: the note's own, or else the usual ones.

        A short form that is the user's own name for a concept is left for the index to match.
        """
        forms, defined = self._forms, defined_in(text)
        doubted = self._table.forms.intersection(parts) - self._index.own_abbreviations
        replacements = {short: DOUBT + short for short in doubted if short.isupper()}
        replacements |= {short: EXPANSION + long for short, (long, _) in defined.items()}
        for at in [at for at, part in enumerate(parts) if part in replacements] if replacements else ():
            if numbers[at] == forms[parts[at]]:
                numbers[at] = forms[replacements[parts[at]]]
        found = [(m.span(), long) for short, (long, _) in defined.items() for m in _compound(short, text)]
        for (start, end), long in self._table.find(text):
            if text[start:end] not in defined and text[start:end] not in self._index.own_abbreviations:
                found.append(((start, end), long))
        for (start, end), long in found:
            first, last = np.searchsorted(starts, start, "right") - 1, np.searchsorted(starts, end)
            if first % 2 and starts[first] == start:
                last -= (last - first + 1) % 2  # a closing full stop stays, since it may end the sentence
                numbers[first:last] = 0
                numbers[first], ends[first] = forms[EXPANSION + long], ends[last - 1]


def _compound(short: str, text: str) -> Iterable[re.Match[str]]:
    """Where a short form of several tokens stands, such as "A-T"."""
    return () if TOKEN.fullmatch(short) else re.finditer(rf"{re.escape(short)}(?!\w)", text)
