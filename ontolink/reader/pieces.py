"""A claim as the word pieces that the reader takes."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from ontolink.llm.base import Claim

TEXT, LABEL, MENTION, HEADING = ROLES = range(4)
_HEADING, _BEFORE, _MENTION, _AFTER, _LABEL = 6, 32, 20, 12, 16
"""The most pieces of each part."""

LONGEST = 96

_LINE_ENDS = re.compile(r"(?:[ \t]{0,9}(?:\r\n|[\r\n])){1,9}")
_SURROGATES = re.compile("[\ud800-\udfff]")


class Pieces(NamedTuple):
    """The number of each word piece, and the part of the claim that it belongs to."""

    ids: np.ndarray
    roles: np.ndarray


class Cutter:
    """Cuts as uncased BERT does, but keeps line ends, and takes no special token from a note."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._numbers = {piece: number for number, piece in enumerate(vocabulary)}
        self._tokenizer = Tokenizer(models.WordPiece(self._numbers, unk_token="[UNK]"))
        self._tokenizer.normalizer = normalizers.BertNormalizer()
        self._tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()

    def __call__(self, claim: Claim) -> Pieces:
        opening, closing, left, right, colon = ([self._numbers[piece]] for piece in ("[CLS]", "[SEP]", "[", "]", ":"))
        heading = self._ids(claim.heading)[-_HEADING:]
        parts = (
            (TEXT, opening),
            (HEADING, heading + colon if heading else []),
            (TEXT, self._ids(claim.before)[-_BEFORE:]),
            (MENTION, left + self._ids(claim.mention)[:_MENTION] + right),
            (TEXT, self._ids(claim.after)[:_AFTER] + closing),
            (LABEL, self._ids(claim.label)[:_LABEL] + closing),
        )
        ids = np.array([piece for _, pieces in parts for piece in pieces])
        return Pieces(ids, np.array([role for role, pieces in parts for _ in pieces]))

    def _ids(self, text: str) -> list[int]:
        return self._tokenizer.encode(_LINE_ENDS.sub(" ¶ ", _SURROGATES.sub(" ", text))).ids if text else []
