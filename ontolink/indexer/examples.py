"""Training pairs for the static encoder, made from an ontology's names and reworded as notes would reword them."""

import random
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from ontolink.indexer.names import Kind, Name, Words, by_concept
from ontolink.indexer.typos import misspell
from ontolink.language import Language

NEIGHBOURS = 4
"""Concepts are drawn in runs of this many from close together in the hierarchy, which are hard to tell apart."""


class Examples:
    """An endless, seeded supply of batches in which query `i` means target `i` and no other."""

    def __init__(
        self,
        names: Sequence[Name],
        swaps: dict[Words, list[Words]],
        order: np.ndarray,
        uses: np.ndarray,
        language: Language,
        seed: int,
    ) -> None:
        """`order` places each concept beside its siblings, and `uses` says how common each is."""
        groups = sorted(by_concept(names), key=lambda group: order[group[0].concept])
        self._names = [[n.words for n in group if n.kind != Kind.DEFINITION] or [group[0].words] for group in groups]
        self._definitions = [[n.words for n in group if n.kind == Kind.DEFINITION] for group in groups]
        weights = (len(group) ** 0.7 * (1 + 0.3 * np.log1p(uses[group[0].concept])) for group in groups)
        self._cumulative = list(accumulate(weights))
        self.language, self._swaps = language, swaps
        self._modifiers = sorted({word for phrase in language.modifiers for word in language.content_words(phrase)})
        self._typos: dict[tuple[str, int], str] = {}
        self._random = random.Random(seed)

    def batch(self, size: int) -> tuple[list[Words], list[Words]]:
        draw, count = self._random, len(self._names)
        centres = draw.choices(range(count), cum_weights=self._cumulative, k=size * 2 // 3)
        near = [
            (centre + draw.randint(-5, 5)) % count
            for centre in centres[: size // 3 // (NEIGHBOURS - 1)]
            for _ in range(NEIGHBOURS - 1)
        ]
        queries, targets = [], []
        for concept in dict.fromkeys(centres + near):
            names, definitions = self._names[concept], self._definitions[concept]
            query, target = draw.sample(names, 2) if len(names) > 1 else names * 2
            if definitions and draw.random() < (0.15 if len(names) > 1 else 0.5):
                query = tuple(word for word in definitions[0] if draw.random() < 0.8) or query
            queries.append(self._reword(query))
            targets.append(target)
        return queries, targets

    def _reword(self, words: Words) -> Words:
        chance, choice = self._random.random, self._random.choice
        reworded: list[str] = []
        at = 0
        while at < len(words):
            word, roll = words[at], chance()
            if roll < 0.3 and (pair := words[at : at + 2]) in self._swaps:
                reworded += choice(self._swaps[pair])
                at += len(pair) - 1
            elif roll < 0.3 and (word,) in self._swaps:
                reworded += choice(self._swaps[(word,)])
            elif roll < 0.3 and word.endswith("s") and (word[:-1],) in self._swaps:
                reworded += choice(self._swaps[(word[:-1],)])
            elif roll > 0.96 and len(word) > 4:
                reworded.append(self._typo(word))
            elif 0.90 < roll < 0.96 and len(word) > 2:
                reworded.append(word[:-1] if word.endswith("s") else word + "s")
            else:
                reworded.append(word)
            at += 1
        if chance() < 0.25:
            reworded.append(choice(self._modifiers))
        return tuple(reworded)

    def _typo(self, word: str) -> str:
        """One of a few misspellings, so that the vocabulary stays small."""
        key = (word, self._random.randrange(3))
        if key not in self._typos:
            self._typos[key] = "".join(self.language.content_words(misspell(word, self._random))) or word
        return self._typos[key]
