"""Remembering a model's answers, so that a repeated or interrupted job pays only for what is missing."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple
from functools import partial
from typing import Any, Protocol, TypeVar

from ontolink.llm.backend import digest, with_patterns
from ontolink.llm.base import Claim, Model, Question, judged
from ontolink.llm.prompts import OPENINGS

CACHE_FORMAT = 1
CHOICES_PER_SAVE = 1024
TEXTS_PER_SAVE = 64

Item = TypeVar("Item")


class Cache(Protocol):
    """Strings kept under hashes."""

    def get_many(self, keys: Sequence[str], /) -> dict[str, str]:
        """The values of those keys that are there."""

    def put_many(self, values: dict[str, str], /) -> None:
        """Keep these values."""


class CachedModel:
    """A `Model` that asks `model` only what `cache` does not hold.

    Prompts are kept as hashes. What `generate` returns is kept as written and may quote a note: with
    `keep_text=False` it is not kept at all.
    """

    def __init__(self, model: Model, cache: Cache, *, keep_text: bool = True) -> None:
        self.model = model
        self.name = model.name
        self._cache = cache
        self._keep_text = keep_text

    def choose(self, questions: Sequence[Question]) -> list[tuple[float, ...]]:
        keys = [self._key("choose", each.mention, each.sentence, tuple(each.options)) for each in questions]
        votes = self._recall(dict(zip(keys, questions, strict=True)), self.model.choose, CHOICES_PER_SAVE)
        return [tuple(votes[key]) for key in keys]

    def judge(self, claims: Sequence[Claim]) -> list[tuple[float, ...]]:
        wording = digest(*OPENINGS)
        keys = [self._key("judge", wording, *astuple(claim)) for claim in claims]
        votes = self._recall(dict(zip(keys, claims, strict=True)), partial(judged, self.model), CHOICES_PER_SAVE)
        return [tuple(votes[key]) for key in keys]

    def generate(
        self,
        prompts: Sequence[str],
        *,
        max_tokens: int,
        patterns: Sequence[str] | None = None,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[str]:
        settings: dict[str, Any] = {"max_tokens": max_tokens, "temperature": float(temperature), "seed": seed}
        if not self._keep_text:
            return self.model.generate(prompts, patterns=patterns, **settings)
        pairs = with_patterns(prompts, patterns)
        # A prompt's repeats are separate samples, so they are asked for and kept together.
        repeats = Counter(pairs)

        def ask(missing: Sequence[tuple[str, Any]]) -> list[list[str]]:
            asked = [pair for pair in missing for _ in range(repeats[pair])]
            held = None if patterns is None else [pattern for _, pattern in asked]
            texts = iter(self.model.generate([prompt for prompt, _ in asked], patterns=held, **settings))
            return [[next(texts) for _ in range(repeats[pair])] for pair in missing]

        keys = {pair: self._key("generate", *pair, count, *settings.values()) for pair, count in repeats.items()}
        samples = self._recall({key: pair for pair, key in keys.items()}, ask, TEXTS_PER_SAVE)
        remaining = {pair: iter(samples[key]) for pair, key in keys.items()}
        return [next(remaining[pair]) for pair in pairs]

    def close(self) -> None:
        self.model.close()

    def _key(self, *parts: object) -> str:
        return digest(CACHE_FORMAT, self.name, *parts)

    def _recall(
        self, items: dict[str, Item], ask: Callable[[Sequence[Item]], Sequence[Any]], per_save: int
    ) -> dict[str, Any]:
        """The answer under each key. New answers are saved as they come, so a failure loses few."""
        known = dict(self._cache.get_many(list(items))) if items else {}
        missing = [key for key in items if key not in known]
        for start in range(0, len(missing), per_save):
            keys = missing[start : start + per_save]
            fresh = dict(zip(keys, map(json.dumps, ask([items[key] for key in keys])), strict=True))
            self._cache.put_many(fresh)
            known |= fresh
        return {key: json.loads(value) for key, value in known.items()}
