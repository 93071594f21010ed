"""The reader behind the contract of every model. It gives a probability to each option, and can write nothing."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np

from ontolink.arrays import softmax
from ontolink.errors import ModelError
from ontolink.llm.base import Claim, Question
from ontolink.reader.pieces import LABEL, MENTION, Cutter
from ontolink.reader.weights import Weights

NAME = "reader"


class Reader:
    """Runs in ONNX Runtime, on `threads` cores."""

    name = NAME

    def __init__(self, weights: Weights, threads: int = 1) -> None:
        self.weights, self._threads = weights, threads

    def judge(self, claims: Sequence[Claim]) -> list[tuple[float, ...]]:
        """For each claim, the probability of each of `READINGS`."""
        distinct = list(dict.fromkeys(claims))
        if not distinct:
            return []
        answers = {distinct[0]: self._read(distinct[0])}  # this loads the model, before any thread needs it
        with ThreadPoolExecutor(self._threads) as pool:
            answers.update(zip(distinct[1:], pool.map(self._read, distinct[1:]), strict=True))
        return [answers[claim] for claim in claims]

    def choose(self, questions: Sequence[Question]) -> list[tuple[float, ...]]:
        """An option's share is its odds of being meant, beside 1 for "none"."""
        answers = []
        for question in questions:
            before, _, after = question.sentence.partition(question.mention or " ")
            claims = [Claim("", before, question.mention, after, option) for option in question.options]
            odds = np.array([*(sum(readings[:-1]) / readings[-1] for readings in self.judge(claims)), 1])
            answers.append(tuple((odds / odds.sum()).tolist()))
        return answers

    def generate(self, prompts: Sequence[str], **_: Any) -> list[str]:
        raise ModelError("the reader cannot write text. Name a language model.")

    def close(self) -> None:
        vars(self).pop("_parts", None)

    @cached_property
    def _parts(self) -> tuple[Cutter, Any]:
        from ontolink.reader.graph import session_of

        return Cutter(self.weights.vocabulary), session_of(self.weights)

    def _read(self, claim: Claim) -> tuple[float, ...]:
        (cut, session), arrays = self._parts, self.weights.arrays
        ids, roles = cut(claim)
        words = arrays["words.weight"][ids] * arrays["words.weight.scale"][ids, None]
        embedded = words + arrays["roles.weight"][roles] + arrays["positions.weight"][: len(ids)]
        states = session.run(None, {"embedded": embedded[None]})[0][0]
        mention, label = states[roles == MENTION].mean(axis=0), states[roles == LABEL].mean(axis=0)
        hidden = np.einsum("ij,j", arrays["hidden.weight"], np.concatenate([mention, label, mention * label]))
        logits = np.einsum("ij,j", arrays["out.weight"], np.maximum(hidden + arrays["hidden.bias"], 0))
        return tuple(softmax((logits + arrays["out.bias"])[None].astype(float))[0].tolist())
