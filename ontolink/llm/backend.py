"""The part of the contract that all back ends share: building requests, and checking every answer."""

import hashlib
import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ontolink.errors import ModelError
from ontolink.grammars.choice import LETTERS, choice_grammar, letters, read_probabilities
from ontolink.llm.base import Claim, Question
from ontolink.llm.prompts import REASONS, WHETHER, WHY_NOT, Wording, choice_prompt

if TYPE_CHECKING:
    from outlines.types import Choice

TOP_LOGPROBS = len(LETTERS)
PROBE_CHOICES = ("qzx7", "zqj4")
SURE_YES = 0.95
"""A model that is less sure that the patient has a finding is also asked why not."""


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
    """What a model wrote, whether `max_tokens` cut it off, the likeliest first tokens, and whether it thought."""

    text: str
    cut_off: bool
    logprobs: Sequence[tuple[str, float]] = ()
    thought: bool = False


class Backend(ABC):
    """A `Model`, given a way to complete requests."""

    name: str

    @abstractmethod
    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        """One unchecked answer to each request. All ask the same kind of question, or all are for text."""

    @abstractmethod
    def close(self) -> None:
        """Release connections and memory."""

    def choose(self, questions: Sequence[Question]) -> list[tuple[float, ...]]:
        """For each question, the probability of each option and, last, of "none"."""
        asked = [(choice_prompt(each), letters(len(each.options))) for each in questions if each.options]
        votes = iter(self._probabilities(asked))
        return [next(votes) if question.options else (1.0,) for question in questions]

    def judge(self, claims: Sequence[Claim]) -> list[tuple[float, ...]]:
        """For each claim, the probability of each of `READINGS`.

        Models answer yes or no far better than they pick from six. So that comes first, and a second question shares
        out the "no". After a sure "yes" it is shared evenly.
        """

        def ask(wording: Wording, asked: Sequence[Claim]) -> dict[Claim, tuple[float, ...]]:
            votes = self._probabilities([(wording.prompt(claim), wording.answers) for claim in asked])
            return dict(zip(asked, votes, strict=True))

        whether = ask(WHETHER, claims)
        why_not = ask(WHY_NOT, [claim for claim, (yes, _) in whether.items() if yes < SURE_YES])
        even = (1 / len(REASONS),) * len(REASONS)
        return [(whether[c][0], *(whether[c][1] * share for share in why_not.get(c, even))) for c in claims]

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

    def _probabilities(self, asked: Sequence[tuple[str, tuple[str, ...]]]) -> list[tuple[float, ...]]:
        """For each prompt, the probability of each answer that it allows. Equal prompts are sent once."""
        distinct = list(dict.fromkeys(asked))
        requests = [Request(prompt, 1, choice_grammar(allowed)) for prompt, allowed in distinct]
        votes = {
            (prompt, allowed): read_probabilities(allowed, answer.text, answer.logprobs)
            for (prompt, allowed), answer in zip(distinct, self.complete(requests) if requests else [], strict=True)
        }
        return [votes[each] for each in asked]


def probe_request() -> Request:
    """A request that free text would not satisfy. Its answer must be one of `PROBE_CHOICES`."""
    return Request("Say hello.", 8, choice_grammar(PROBE_CHOICES))


def with_patterns(prompts: Sequence[str], patterns: Sequence[str] | None) -> list[tuple[str, str | None]]:
    """Each prompt with its pattern, if there are patterns."""
    return [(prompt, None) for prompt in prompts] if patterns is None else list(zip(prompts, patterns, strict=True))


def digest(*parts: object) -> str:
    """A hash of strings, numbers and tuples of them that is the same in every process."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()
