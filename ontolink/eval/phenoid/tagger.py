"""PhenoID's extractor: each word begins a finding, is inside one, or is outside."""

import random
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from ontolink.eval.phenoid.network import MAX_TOKENS, Encoder, chunks, shuffled_batches
from ontolink.records import Span

OUTSIDE, BEGIN, INSIDE = range(3)
HEAD_RATE = 3e-3


class _Window(NamedTuple):
    """As much of a text as the encoder reads at once. `words` maps each word's first token to the word's span."""

    text: int
    tokens: list[int]
    words: dict[int, Span]


class Tagger:
    def __init__(self, encoder: str) -> None:
        self._encoder = Encoder(encoder)
        self._head = torch.nn.Linear(self._encoder.network.config.hidden_size, 3, device=self._encoder.device)

    def fit(self, texts: Sequence[str], spans: Sequence[Sequence[Span]], epochs: int, draw: random.Random) -> None:
        """Learn from each text's spans, which are in order and do not overlap."""

        def loss(batch: Sequence[_Window]) -> Any:
            tags = [_tag(word, spans[window.text]) for window in batch for word in window.words.values()]
            return torch.nn.functional.cross_entropy(self._logits(batch), torch.tensor(tags).to(self._encoder.device))

        windows = self._windows(texts)
        batches = [batch for _ in range(epochs) for batch in shuffled_batches(windows, lambda w: len(w.tokens), draw)]
        self._encoder.tune(self._head.parameters(), HEAD_RATE, batches, loss)

    @torch.no_grad()
    def spans(self, texts: Sequence[str]) -> list[list[Span]]:
        found: list[list[Span]] = [[] for _ in texts]
        inside = [False] * len(texts)
        for batch in chunks(self._windows(texts)):
            words = [(window.text, word) for window in batch for word in window.words.values()]
            for (text, (start, end)), tag in zip(words, self._logits(batch).argmax(1).tolist(), strict=True):
                if tag != OUTSIDE:
                    found[text].append((found[text].pop()[0] if tag == INSIDE and inside[text] else start, end))
                inside[text] = tag != OUTSIDE
        return found

    def _logits(self, batch: Sequence[_Window]) -> Any:
        states = self._encoder.states([window.tokens for window in batch])
        return self._head(torch.cat([row[list(window.words)] for row, window in zip(states, batch, strict=True)]))

    def _windows(self, texts: Sequence[str]) -> list[_Window]:
        encoded = self._encoder.tokenizer(
            list(texts), max_length=MAX_TOKENS, truncation=True, return_overflowing_tokens=True
        )
        windows = []
        for row, text in enumerate(encoded["overflow_to_sample_mapping"]):
            words = dict.fromkeys(word for word in encoded.word_ids(row) if word is not None)
            places = {
                encoded.word_to_tokens(row, word).start: tuple(encoded.word_to_chars(row, word)) for word in words
            }
            if places:
                windows.append(_Window(text, encoded["input_ids"][row], places))
        return windows


def _tag(word: Span, spans: Sequence[Span]) -> int:
    before = bisect_right(spans, word[1] - 1, key=lambda span: span[0])
    if not before or spans[before - 1][1] <= word[0]:
        return OUTSIDE
    return BEGIN if word[0] <= spans[before - 1][0] else INSIDE
