"""PhenoID's normalizer: a softmax over every concept and "not a finding", given a mention and the text around it."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch.nn import functional

from ontolink.eval.phenoid.network import MAX_TOKENS, Encoder, chunks, shuffled_batches

SCALE = 20.0
HEAD_RATE = 1e-3


class Phrase(NamedTuple):
    """A mention, or one of the ontology's names, which has no context. `target` is its class in training."""

    words: str
    context: str = ""
    target: int = 0


class Classifier:
    """Class `i` is the concept with `labels[i]`, and the last class is "not a finding".

    A class's weights start as the embedding of its label: from random ones, thousands of classes take hours to learn.
    """

    def __init__(self, encoder: str, labels: Sequence[str]) -> None:
        self._encoder = Encoder(encoder)
        with torch.no_grad():
            start = [self._embed(batch) for batch in chunks([Phrase(label) for label in [*labels, "normal"]])]
        self._classes = torch.nn.Parameter(torch.cat(start))

    def fit(
        self, mentions: Sequence[Phrase], names: Sequence[Phrase], per_epoch: int, epochs: int, draw: random.Random
    ) -> None:
        def loss(batch: Sequence[Phrase]) -> Any:
            targets = torch.tensor([phrase.target for phrase in batch], device=self._encoder.device)
            return functional.cross_entropy(self._logits(batch), targets)

        batches = []
        for _ in range(epochs):
            epoch = [*mentions, *draw.sample(names, min(per_epoch, len(names)))]
            batches += shuffled_batches(epoch, lambda phrase: len(phrase.words + phrase.context), draw)
        self._encoder.tune([self._classes], HEAD_RATE, batches, loss)

    @torch.no_grad()
    def rank(self, phrases: Sequence[Phrase], k: int) -> list[list[tuple[int, float]]]:
        """The likeliest classes of each phrase, with their probabilities."""
        ranked = []
        for batch in chunks(phrases):
            best = self._logits(batch).softmax(1).topk(min(k, len(self._classes)))
            ranked += [list(zip(*row, strict=True)) for row in zip(best[1].tolist(), best[0].tolist(), strict=True)]
        return ranked

    def _logits(self, phrases: Sequence[Phrase]) -> Any:
        return SCALE * (self._embed(phrases) @ self._classes.T) / self._classes.norm(dim=1)

    def _embed(self, phrases: Sequence[Phrase]) -> Any:
        """The mean of the mention's tokens, which have attended to its context."""
        texts = [(phrase.words, phrase.context) if phrase.context else phrase.words for phrase in phrases]
        encoded = self._encoder.tokenizer(texts, max_length=MAX_TOKENS, truncation=True)
        states = self._encoder.states(encoded["input_ids"])
        sums = [row[: encoded.sequence_ids(at).count(0) + 2].sum(0) for at, row in enumerate(states)]
        return functional.normalize(torch.stack(sums))
