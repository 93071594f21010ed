"""Holding a transformers model to a grammar, with outlines' automata."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from outlines_core import Guide, Index, Vocabulary
from transformers.convert_slow_tokenizer import bytes_to_unicode

from ontolink.errors import ModelError
from ontolink.llm.backend import Request

_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")


class Automata:
    """Compiles patterns over one tokenizer's vocabulary, and remembers the latest."""

    def __init__(self, tokenizer: Any) -> None:
        self._vocabulary = Vocabulary(tokenizer.eos_token_id, _token_bytes(tokenizer))
        self._index = lru_cache(maxsize=64)(lambda pattern: Index(pattern, self._vocabulary))

    def guide(self, pattern: str) -> Guide:
        try:
            return Guide(self._index(pattern))
        except ValueError:
            # outlines' message quotes the pattern, which may hold a note's words.
            raise ModelError("A pattern cannot be compiled for this model's vocabulary.") from None


class Steering:
    """A logits processor that gives each row its own grammar, temperature and seed, under greedy decoding."""

    def __init__(self, requests: Sequence[Request], automata: Automata, end: int) -> None:
        self._requests = requests
        self._guides = [None if each.pattern is None else automata.guide(each.pattern) for each in requests]
        self._generators = [torch.Generator().manual_seed(each.seed) for each in requests]
        self._end = end
        self._started = False

    def __call__(self, tokens: Any, logits: Any) -> Any:
        for row, (request, guide) in enumerate(zip(self._requests, self._guides, strict=True)):
            if request.temperature:
                # The largest logit after Gumbel noise is a sample of the softmax.
                noise = torch.empty(logits.shape[1]).exponential_(generator=self._generators[row]).log()
                logits[row] = logits[row] / request.temperature - noise.to(logits.device)
            if guide is None:
                continue
            if self._started and (last := int(tokens[row, -1])) != self._end:
                guide.advance(last, return_tokens=False)
            mask = torch.full_like(logits[row], -torch.inf)
            mask[guide.get_tokens()] = 0
            logits[row] += mask
        self._started = True
        return logits


def _token_bytes(tokenizer: Any) -> dict[bytes, list[int]]:
    """The ordinary tokens by the bytes that they write.

    outlines' own table decodes each token alone, which loses the tokens that are part of a character, and with them
    every word that has a rare letter.
    """
    byte_of = {char: byte for byte, char in bytes_to_unicode().items()}
    byte_level = '"ByteLevel"' in json.dumps(json.loads(tokenizer.backend_tokenizer.to_str())["decoder"])
    added = tokenizer.added_tokens_decoder
    table: dict[bytes, list[int]] = {}
    for token, number in tokenizer.get_vocab().items():
        if number in added:
            continue
        if byte_level:
            written = bytes(byte_of[char] for char in token)
        elif match := _BYTE_TOKEN.fullmatch(token):
            written = bytes.fromhex(match[1])
        else:
            written = token.replace("▁", " ").encode()
        table.setdefault(written, []).append(number)
    return table
