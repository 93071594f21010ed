"""The contract that every model back end keeps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Question:
    """Which of `options` (concept labels, at most 19) does `mention` mean in `sentence`, if any?"""

    mention: str
    sentence: str
    options: tuple[str, ...]


READINGS = ("present", "absent", "uncertain", "hypothetical", "someone else", "not meant")
"""What a text can say of a concept. The first four are said of the patient."""


@dataclass(frozen=True, slots=True)
class Claim:
    """What does the text say of the concept `label` at `mention`? The answer is one of `READINGS`.

    `before`, `mention` and `after` follow one another in the note, under `heading`, which may be empty.
    """

    heading: str
    before: str
    mention: str
    after: str
    label: str


class Model(Protocol):
    """A language model that can be held to a grammar. A failure is a ModelError, never another method."""

    name: str
    """Identifies the weights, the adapter and the prompt: two models of one name give the same answers."""

    def choose(self, questions: Sequence[Question]) -> list[tuple[float, ...]]:
        """For each question, the probability of each option and, last, of "none". They sum to one."""

    def judge(self, claims: Sequence[Claim]) -> list[tuple[float, ...]]:
        """For each claim, the probability of each of `READINGS`. They sum to one.

        A model may leave this method out. It then has no opinion, and its vote changes no status.
        """
        return [(1 / len(READINGS),) * len(READINGS)] * len(claims)

    def generate(
        self,
        prompts: Sequence[str],
        *,
        max_tokens: int,
        patterns: Sequence[str] | None = None,
        temperature: float = 0.0,
        seed: int = 0,
    ) -> list[str]:
        """One answer to each prompt: free text, or text held to that prompt's regular expression."""

    def close(self) -> None:
        """Release connections and memory."""


def judged(model: Model, claims: Sequence[Claim]) -> list[tuple[float, ...]]:
    """`model.judge(claims)`, also for a model that has no such method."""
    return model.judge(claims) if hasattr(model, "judge") else Model.judge(model, claims)
