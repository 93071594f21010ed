"""What each distinct token and separator stands for. Each is worked out once: folded, repaired and classed."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np

from ontolink.arrays import Column
from ontolink.indexer.index import SPELLING, Index
from ontolink.language.words import TOKEN, fold, is_abbreviation
from ontolink.retriever.lexicon import Lexicon
from ontolink.retriever.spelling import Repair, Speller
from ontolink.text import tokens as bits
from ontolink.text.tokens import CHOICES, FormTable

# A key that starts with one of these is no text of a note. No token or separator has a letter after such a mark.
EXPANSION, DOUBT = "\0x", "\0d"

_ROLES = {
    "article": bits.ARTICLE,
    "conjunction": bits.CONJUNCTION,
    "preposition": bits.PREPOSITION,
    "with": bits.WITH,
    "copula": bits.COPULA,
    "clause": bits.CLAUSE,
}
_MARKS = {"sides": bits.SIDE, "studies": bits.STUDY, "denials": bits.DENIAL, "steps": bits.STEP}
_SEPARATORS = [
    (re.compile(pattern), bit)
    for pattern, bit in (
        (r"[•●▪|\t]", bits.STOP),
        (r"\.", bits.POINT),
        (r"[\n\r\u2028]", bits.LINE),
        (r"\n[^\S\n]*\n|\r[^\S\r\n]*\r|[\f\u2029]", bits.BLANK_LINE),
        (r",|\s[-–—]\s|—", bits.COMMA),
        (r":", bits.COLON),
        (r"[()\[\]{}]", bits.BRACKET),
        (r"^[-‐‑–−]\s*$", bits.HYPHEN),
        (r"/", bits.SLASH),
        (r"&", bits.CONJUNCTION),
        (r"[<>=%+≤≥±]", bits.SYMBOL),
    )
]
_SURE = [1.0, *[0.0] * (CHOICES - 1)]
_NO_CHOICES = [-1] * CHOICES
_LEAST_SPLIT_CONFIDENCE = 0.5
_SYMBOL = re.compile(r"[a-z]{0,2}[A-Z][A-Z0-9]{1,5}s?")
"""An abbreviation or a gene's symbol, which is never taken for a misspelling."""


class Vocabulary(dict[str, int]):
    """Gives each key a number at once, and works out the new ones together when the table is next read."""

    def __init__(self, index: Index, spelling: str) -> None:
        super().__init__()
        self.lexicon = Lexicon(index)
        self.keys_in_order: list[str] = []
        self._index, self._function_words = index, index.language.function_words
        self._marks = {word: bit for name, bit in _MARKS.items() for word in index.language.word_sets[name]}
        self._speller = Speller(index.folder / SPELLING, spelling, language=index.language)
        self._columns = {name: Column(np.float32 if name == "odds" else np.int32) for name in FormTable._fields}
        self._columns["offsets"].extend([0])
        self._whole = Column(np.bool_)

    def __missing__(self, key: str) -> int:
        self[key] = number = len(self.keys_in_order)
        self.keys_in_order.append(key)
        return number

    def table(self) -> FormTable:
        self._settle()
        columns = FormTable(*(column.values for column in self._columns.values()))
        return columns._replace(choices=columns.choices.reshape(-1, CHOICES), odds=columns.odds.reshape(-1, CHOICES))

    def are_words(self, numbers: np.ndarray) -> np.ndarray:
        """Whether each form is a word of the ontology or of common English, and so no fragment of one."""
        self._settle()
        return self._whole.values[numbers]

    def _settle(self) -> None:
        keys = self.keys_in_order[len(self._whole) :]
        if not keys:
            return
        texts = [key[len(EXPANSION) :] if key.startswith((EXPANSION, DOUBT)) else key for key in keys]
        folded = [fold(text) if text.isalnum() else _words(text) for text in texts]
        marks = list(map(_mark, keys, texts))
        known, english = self._index.words, self._index.english
        self._whole.extend(
            [
                len(words) == 1 and (words[0] in known or words[0] in english) and not "\ufb00" <= text[-1] <= "\ufb06"
                for text, words in zip(texts, folded, strict=True)
            ]
        )
        short = [not text.islower() and _SYMBOL.fullmatch(text) is not None for text in texts]
        written = (word for words, kept in zip(folded, short, strict=True) if not kept for word in words)
        unknown = [word for word in written if word not in known and word not in self._function_words]
        rows = list(map(self.lexicon.row, unknown))
        strange = list(compress(unknown, (self.lexicon.table.stem[rows] < 0).tolist()))
        offered = zip(strange, self._speller.repair(strange), strict=True)
        reverses = self._index.language.reverses
        repairs = {word: found for word, found in offered if found and not reverses(word, " ".join(found[0].words))}
        added: list[list[float]] = [[] for _ in self._columns]
        for text, words, mark, kept in zip(texts, folded, marks, short, strict=True):
            self._add(added, text, words, mark, {} if kept else repairs)
        for column, values in zip(self._columns.values(), added, strict=True):
            column.extend(values)

    def _add(
        self,
        added: list[list[float]],
        text: str,
        words: Sequence[str],
        mark: int,
        repairs: Mapping[str, tuple[Repair, ...]],
    ) -> None:
        trailing_gap, offsets, rows, gaps, marks, choices, odds = added
        readings, chances = _NO_CHOICES, _SURE
        if len(words) > 1:
            words = [part for word in words for part in _repaired(word, repairs)]
        elif words and words[0] in repairs:
            words, readings, chances = self._readings(words[0], repairs[words[0]])
        gap = 0 if words else sum({bit for pattern, bit in _SEPARATORS if pattern.search(text)})
        for word in words:
            if word in self._function_words:
                gap |= _ROLES[self._function_words[word]]
            else:
                marks.append(mark | self._marks.get(word, 0))
                rows.append(self.lexicon.row(word))
                gaps.append(gap)
                gap, mark = 0, mark | bits.CONTINUED
        trailing_gap.append(gap)
        offsets.append(len(self._columns["rows"]) + len(rows))
        choices.extend(readings)
        odds.extend(chances)

    def _readings(self, word: str, found: Sequence[Repair]) -> tuple[Sequence[str], list[int], list[float]]:
        """The likeliest words that a misspelt one stands for, the rows that it may be, and their chances."""
        readings, chances = _NO_CHOICES[:], _SURE[:]
        if len(found[0].words) > 1 and found[0].confidence >= _LEAST_SPLIT_CONFIDENCE:
            chances[0] = 0.99
            return found[0].words, readings, chances
        if single := [(r.words[0], r.confidence) for r in found if len(r.words) == 1][: CHOICES - 1]:
            single.append((word, max(1 - sum(chance for _, chance in single), 0)))
            for at, (reading, chance) in enumerate(single):
                readings[at], chances[at] = self.lexicon.row(reading), min(chance, 0.999)
        return [single[0][0] if single else word], readings, chances


def _words(text: str) -> list[str]:
    return [word for token in TOKEN.findall(text) for word in fold(token)]


def _mark(key: str, token: str) -> int:
    if key.startswith(EXPANSION):
        return bits.EXPANDED
    title = token[:1].isupper()
    capitals = (len(token) > 1 and token.isupper()) or (title and is_abbreviation(token))
    case = bits.CAPITALS if capitals else bits.TITLE if title else bits.DIGITS * token.isdigit()
    return case | bits.DOUBTED * key.startswith(DOUBT)


def _repaired(word: str, repairs: Mapping[str, tuple[Repair, ...]]) -> Sequence[str]:
    found = repairs.get(word)
    return found[0].words if found and found[0].confidence >= _LEAST_SPLIT_CONFIDENCE else (word,)
