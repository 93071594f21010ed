"""The part of the contract that all back ends share: building requests, and checking every answer."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ontolink.errors import ModelError
from ontolink.grammars.choice import LETTERS, choice_grammar, read_probabilities
from ontolink.llm.base import Question
from ontolink.llm.prompts import choice_prompt

if TYPE_CHECKING:
    from outlines.types import Choice

TOP_LOGPROBS = len(LETTERS)
PROBE_CHOICES = ("qzx7", "zqj4")


@dataclass(frozen=True, slots=True)
class Request:
    """A prompt, held to `choice`, to `pattern` or to nothing. A request with a choice asks for log-probabilities."""

    prompt: str
    max_tokens: int
    choice: "Choice | None" = None
    pattern: str | None = None
    temperature: float = 0.0
    seed: int = 0

    def constraint(self) -> dict[str, Any] | None:
        """vLLM's `structured_outputs`."""
        if self.choice is not None:
            return {"choice": self.choice.items}
        return None if self.pattern is None else {"regex": self.pattern}

    def sampling(self) -> dict[str, Any]:
        """vLLM's sampling settings, spelt out so that a model's own defaults do not apply."""
        settings = {"max_tokens": self.max_tokens, "temperature": self.temperature, "repetition_penalty": 1.0}
        return settings | {"seed": self.seed, "top_p": 1.0, "top_k": -1} if self.temperature else settings


@dataclass(frozen=True, slots=True)
class Completion:
    """What a model wrote, whether `max_tokens` cut it off, and the likeliest first tokens."""

    text: str
    cut_off: bool
    logprobs: Sequence[tuple[str, float]] = ()


class Backend(ABC):
    """A `Model`, given a way to complete requests."""

    name: str

    @abstractmethod
    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        """One unchecked answer to each request. Either all of them have a choice, or none has."""

    @abstractmethod
    def close(self) -> None:
        """Release connections and memory."""

    def choose(self, questions: Sequence[Question]) -> list[tuple[float, ...]]:
        """For each question, the probability of each option and, last, of "none"."""
        distinct = [question for question in dict.fromkeys(questions) if question.options]
        requests = [Request(choice_prompt(each), 1, choice_grammar(len(each.options))) for each in distinct]
        votes = {
            question: read_probabilities(len(question.options), answer.text, answer.logprobs)
            for question, answer in zip(distinct, self.complete(requests) if requests else [], strict=True)
        }
        return [votes[question] if question.options else (1.0,) for question in questions]

    def generate(
        self,
        prompts: Sequence[str],
        *,
        max_tokens: int,
        patterns: Sequence[str] | None = None,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[str]:
        """One answer to each prompt. An answer that `max_tokens` cuts off is only the beginning of a match.

        With a temperature, each repeat of a prompt is a sample of its own, whatever other prompts are beside it.
        """
        repeats: Counter[tuple[str, str | None]] = Counter()
        requests = []
        for prompt, pattern in with_patterns(prompts, patterns):
            repeats[prompt, pattern] += 1
            own_seed = int(digest(seed, prompt, repeats[prompt, pattern])[:7], 16)
            requests.append(Request(prompt, max_tokens, pattern=pattern, temperature=temperature, seed=own_seed))
        answers = self.complete(requests) if requests else []
        for request, answer in zip(requests, answers, strict=True):
            if request.pattern is not None and not answer.cut_off and not re.fullmatch(request.pattern, answer.text):
                raise ModelError("The model's answer does not match its pattern: it does not keep to the constraint.")
        return [answer.text for answer in answers]


def probe_request() -> Request:
    """A request that free text would not satisfy. Its answer must be one of `PROBE_CHOICES`."""
    from outlines.types import Choice

    return Request("Say hello.", 8, Choice(list(PROBE_CHOICES)))


def with_patterns(prompts: Sequence[str], patterns: Sequence[str] | None) -> list[tuple[str, str | None]]:
    """Each prompt with its pattern, if there are patterns."""
    return [(prompt, None) for prompt in prompts] if patterns is None else list(zip(prompts, patterns, strict=True))


def digest(*parts: object) -> str:
    """A hash of strings, numbers and tuples of them that is the same in every process."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
