"""What each distinct token and separator stands for. Each is worked out once: folded, repaired and classed."""

import re
from array import array
from collections.abc import Sequence

import numpy as np

from ontolink.indexer.index import SPELLING, Index
from ontolink.indexer.words import FUNCTION_WORDS, TOKEN, fold, is_abbreviation, stem
from ontolink.linker import tokens as bits
from ontolink.linker.tokens import CHOICES, FormTable
from ontolink.retriever.lexicon import Lexicon
from ontolink.retriever.spelling import Repair, Speller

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
_SEPARATORS = [
    (re.compile(pattern), bit)
    for pattern, bit in (
        (r"[;!?•●▪|\t]|\.(?!$)|\n *[-*–]", bits.STOP),
        (r"\.$", bits.POINT),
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
_SURE = (1.0, *[0.0] * (CHOICES - 1))
_NO_CHOICES = (-1,) * CHOICES
_LEAST_SPLIT_CONFIDENCE = 0.5


class Forms(dict[str, int]):
    """Gives each key a number at once, and works out the new ones together when the table is next read."""

    def __init__(self, index: Index, spelling: str) -> None:
        super().__init__()
        self.lexicon = Lexicon(index)
        self.keys_in_order: list[str] = []
        self._index = index
        self._speller = Speller(index.folder / SPELLING, spelling)
        self._columns = FormTable(*(array(code) for code in "iiiiiif"))  # type: ignore[arg-type]
        self._columns.offsets.append(0)  # type: ignore[attr-defined]
        self._whole = array("b")

    def __missing__(self, key: str) -> int:
        self[key] = number = len(self.keys_in_order)
        self.keys_in_order.append(key)
        return number

    def table(self) -> FormTable:
        """Views of the columns, to be dropped before another form is added."""
        self._settle()
        columns = FormTable(*map(np.asarray, self._columns))
        return columns._replace(choices=columns.choices.reshape(-1, CHOICES), odds=columns.odds.reshape(-1, CHOICES))

    def are_words(self, numbers: np.ndarray) -> np.ndarray:
        """Whether each form is a word of the ontology or of common English, and so no fragment of one."""
        self._settle()
        return np.asarray(self._whole)[numbers] > 0

    def _settle(self) -> None:
        keys = self.keys_in_order[len(self._whole) :]
        texts = [key[len(EXPANSION) :] if key.startswith((EXPANSION, DOUBT)) else key for key in keys]
        folded = [[word for token in TOKEN.findall(text) for word in fold(token)] for text in texts]
        known, stems = self._index.words, self._index.stems
        strange = [
            word
            for text, words in zip(texts, folded, strict=True)
            if not is_abbreviation(text)
            for word in words
            if word not in known and word not in FUNCTION_WORDS and stem(word) not in stems
        ]
        repairs = dict(zip(strange, self._speller.repair(strange), strict=True))
        for key, text, words in zip(keys, texts, folded, strict=True):
            mark = bits.EXPANDED if key.startswith(EXPANSION) else bits.DOUBTED * key.startswith(DOUBT) | _mark(text)
            self._add(text, words, mark, repairs)

    def _add(self, text: str, words: Sequence[str], mark: int, repairs: dict[str, tuple[Repair, ...]]) -> None:
        trailing_gap, offsets, rows, gaps, marks, choices, odds = self._columns  # type: tuple[array, ...]
        plain = len(words) == 1 and (words[0] in self._index.words or words[0] in self._index.english)
        self._whole.append(plain and not "\ufb00" <= text[-1] <= "\ufb06")
        readings, chances = _NO_CHOICES, _SURE
        found = repairs.get(words[0], ()) if len(words) == 1 else ()
        if found and len(found[0].words) > 1 and found[0].confidence >= _LEAST_SPLIT_CONFIDENCE:
            words, chances = found[0].words, (0.99, *_SURE[1:])
        elif single := [(r.words[0], r.confidence) for r in found if len(r.words) == 1][: CHOICES - 1]:
            single.append((words[0], max(1 - sum(chance for _, chance in single), 0)))
            readings = (*(self.lexicon.row(word) for word, _ in single), *_NO_CHOICES)[:CHOICES]
            chances = (*(min(chance, 0.999) for _, chance in single), *_SURE[1:])[:CHOICES]
            words = [single[0][0]]
        elif len(words) > 1:
            words = [part for word in words for part in _repaired(word, repairs)]
        gap = 0 if words else sum({bit for pattern, bit in _SEPARATORS if pattern.search(text)})
        for word in words:
            if word in FUNCTION_WORDS:
                gap |= _ROLES[FUNCTION_WORDS[word]]
            else:
                marks.append(mark | bits.CONTINUED * (len(rows) > offsets[-1]))
                rows.append(self.lexicon.row(word))
                gaps.append(gap)
                gap = 0
        trailing_gap.append(gap)
        offsets.append(len(rows))
        choices.extend(readings)
        odds.extend(chances)


def _mark(token: str) -> int:
    capitals = is_abbreviation(token) or (len(token) > 1 and token.isupper())
    title = token[:1].isupper() and not capitals
    return bits.CAPITALS * capitals | bits.TITLE * title | bits.DIGITS * token.isdigit()


def _repaired(word: str, repairs: dict[str, tuple[Repair, ...]]) -> Sequence[str]:
    found = repairs.get(word)
    return found[0].words if found and found[0].confidence >= _LEAST_SPLIT_CONFIDENCE else (word,)
