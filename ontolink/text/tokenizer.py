"""Cut notes into tokens: mend words that a line end broke, and spell out abbreviations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
from numba import njit

from ontolink.arrays import Column
from ontolink.indexer.index import Index
from ontolink.language.words import TOKEN, fold
from ontolink.records import Span
from ontolink.retriever.lexicon import Lexicon
from ontolink.text.abbreviations import LONGEST_SHORT_FORM, defined_in, load_table
from ontolink.text.split import Parts, cut
from ontolink.text.tokens import Tokens, lay_out
from ontolink.text.vocabulary import DOUBT, EXPANSION, Vocabulary

_MOST_FORMS = 64_000
"""Past this many distinct tokens, what was worked out about them is forgotten."""

# What may stand inside a broken word. These are the first forms, so their numbers are known.
_HYPHENATIONS = ("- ", "-\n", "-\r\n", "- \n", "- \r\n", "‐\n", "‐\r\n")
_BREAKS = (*_HYPHENATIONS, " ", "\n", "\r\n", "-", "‐", "‑")


class Tokenizer:
    """Remembers what it has worked out about each distinct token."""

    def __init__(self, index: Index, spelling: str) -> None:
        self.index, self._spelling = index, spelling
        self._table = load_table(index.manifest["ontology"])
        self._doubts = {
            short: DOUBT + short for short in self._table.forms - index.own_abbreviations if short.isupper()
        }
        self._forget()

    @property
    def lexicon(self) -> Lexicon:
        """The lexicon that the latest tokens refer to."""
        return self._vocabulary.lexicon

    def __call__(self, texts: Sequence[str]) -> Tokens:
        if len(self._vocabulary) > _MOST_FORMS:
            self._forget()
        vocabulary, parts = self._vocabulary, cut(texts)
        written = np.fromiter(map(vocabulary.__getitem__, parts.distinct), np.int32, len(parts.distinct))[parts.which]
        numbers = written.copy()
        self._mend(parts, numbers)
        self._spell_out(texts, parts, numbers, written)
        numbers[parts.bounds[:-1]] = -1
        table = vocabulary.table()
        sentences = self.index.language.splitter.starts(parts.points, parts.origins)
        return lay_out(
            numbers, parts.starts, parts.ends, *sentences, table, self.lexicon.table.stem, self.index.tables.bloom
        )

    def _forget(self) -> None:
        self._vocabulary = Vocabulary(self.index, self._spelling)
        self._opens = Column(np.bool_)  # by form: whether an abbreviation of the table may start with it
        for separator in ("", *_BREAKS):
            self._vocabulary[separator]

    def _mend(self, parts: Parts, numbers: np.ndarray) -> None:
        """Join two tokens that together are a word of the ontology, unless both are words and only spaced apart."""
        between = numbers[2:-1:2]
        whole = self._vocabulary.are_words(numbers[1::2])
        hyphenated = between <= len(_HYPHENATIONS)
        doubtful = (between > 0) & (between <= len(_BREAKS)) & (hyphenated | ~(whole[:-1] & whole[1:]))
        places = 2 * np.flatnonzero(doubtful) + 2
        known, distinct = self.index.words, parts.distinct
        for at, left, right in zip(
            *(a.tolist() for a in (places, *parts.which[[places - 1, places + 1]])), strict=True
        ):
            joined = distinct[left] + distinct[right]
            folded = joined.lower() if joined.isascii() else "".join(fold(joined))
            if folded in known and len(folded) > 4 and numbers[at - 1] and distinct[right] and joined.isalpha():
                numbers[at - 1 : at + 2] = self._vocabulary[joined], 0, 0
                parts.ends[at - 1] = parts.ends[at + 1]

    def _spell_out(self, texts: Sequence[str], parts: Parts, numbers: np.ndarray, written: np.ndarray) -> None:
        """Put long forms in place of short ones: the note's own, or else the usual ones.

        A short form that is the user's own name for a concept is left for the index to match.
        """
        vocabulary, own, intact = self._vocabulary, self.index.own_abbreviations, numbers == written
        self._opens.extend([self._table.may_open(key) for key in vocabulary.keys_in_order[len(self._opens) :]])
        openers = np.flatnonzero(self._opens.values[written])
        self._renumber(numbers, openers[intact[openers]], written, self._doubts)
        bounds, shares = parts.bounds.tolist(), np.searchsorted(openers, parts.bounds).tolist()
        opener_starts = parts.starts[openers]
        found: list[tuple[int, int, int, int]] = []  # a note, a span and a form
        for note, text in enumerate(texts):
            first, after = bounds[note], bounds[note + 1]
            longs: list[tuple[Span, str]] = []
            if defined := {short: long for short, (long, _) in defined_in(text).items()}:
                places = first + self._places_of(defined, written[first:after])
                self._renumber(numbers, places[intact[places]], written, {s: EXPANSION + x for s, x in defined.items()})
                if compounds := {short: long for short, long in defined.items() if not TOKEN.fullmatch(short)}:
                    heads = self._places_of([TOKEN.split(short, 1)[1] for short in compounds], written[first:after])
                    longs += _compounds(text, compounds, parts.starts[first + heads])
            if shares[note] < shares[note + 1]:
                for (start, end), long in self._table.find(text, opener_starts[shares[note] : shares[note + 1]]):
                    if (short := text[start:end]) not in defined and short not in own:
                        longs.append(((start, end), long))
            found += [(note, *span, vocabulary[EXPANSION + long]) for span, long in longs]
        _replace(np.array(found, np.int64).reshape(-1, 4), parts.bounds, parts.starts, parts.ends, numbers)

    def _places_of(self, tokens: Iterable[str], written: np.ndarray) -> np.ndarray:
        """Where any of some tokens stands among forms."""
        wanted = np.zeros(len(self._vocabulary), np.bool_)
        wanted[[self._vocabulary[token] for token in tokens if token in self._vocabulary]] = True
        return np.flatnonzero(wanted[written])

    def _renumber(self, numbers: np.ndarray, places: np.ndarray, written: np.ndarray, keys: Mapping[str, str]) -> None:
        """Give the tokens at some places the forms that `keys` has for them."""
        vocabulary, forms = self._vocabulary, written[places].tolist()
        tokens = {form: vocabulary.keys_in_order[form] for form in dict.fromkeys(forms)}
        new = {form: vocabulary[keys.get(token, token)] for form, token in tokens.items()}
        numbers[places] = list(map(new.__getitem__, forms))


@njit(cache=True)
def _replace(found: np.ndarray, bounds: np.ndarray, starts: np.ndarray, ends: np.ndarray, numbers: np.ndarray) -> None:
    """Make each span a single part, which stands for a long form. A span starts where a token does."""
    for note, start, end, form in found:
        own = starts[bounds[note] : bounds[note + 1]]
        first, last = bounds[note] + np.searchsorted(own, start, "right") - 1, bounds[note] + np.searchsorted(own, end)
        last -= (last - first + 1) % 2  # a closing full stop stays, since it may end the sentence
        numbers[first:last] = 0
        numbers[first], ends[first] = form, ends[last - 1]


def _compounds(text: str, compounds: Mapping[str, str], starts: np.ndarray) -> Iterator[tuple[Span, str]]:
    """The longest short form of several tokens, such as "A-T", that stands at each of some places."""
    for start in starts.tolist():
        for end in range(min(start + LONGEST_SHORT_FORM, len(text)), start + 2, -1):
            if (long := compounds.get(text[start:end])) and not text[end : end + 1].isalnum():
                yield (start, end), long
                break
