"""Give a model the quiz, for as long as it takes to know what its vote is worth, and remember the result."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from ontolink import __version__
from ontolink.files import cache_dir
from ontolink.llm.backend import digest
from ontolink.llm.base import READINGS, Model, judged
from ontolink.llm.prompts import OPENINGS
from ontolink.rerank.quiz import frames, quiz_for
from ontolink.rerank.weighing import Answered, Worth, weigh
from ontolink.scoring.cascade import Cascade

METHOD = 5
"""Part of the cache's key. Raise it when the quiz or the fit changes."""

ROUND, FEWEST = 12, 36
"""Questions that are sent together, and the fewest of each kind that a model is judged by."""

_ENOUGH = 0.08
"""The quiz stops when a skill is known to within this."""

_EASY_TRUST = 0.5
"""The share of its weight in choosing that a model keeps from an easy quiz."""

Item = TypeVar("Item")


class Reliability(NamedTuple):
    """What a model has earned on one index.

    Attributes:
        choice: For saying which candidate is meant.
        whether: For saying whether the patient has it.
        why_not: For telling the other readings apart.
    """

    choice: Worth
    whether: Worth
    why_not: Worth

    @property
    def weight(self) -> float:
        """The largest of the three. At 0 the model changes nothing."""
        return max(worth.weight for worth in self)

    @property
    def skill(self) -> float:
        return max(worth.skill for worth in self)

    @property
    def reach(self) -> float:
        return max(worth.reach for worth in self)

    def evidence(self, readings: Sequence[float]) -> np.ndarray:
        """The log odds that an answer to a claim adds to each of `READINGS`."""
        yes, no = self.whether.evidence(_whether(readings))
        shares = _why_not(readings)
        reasons = np.exp(self.why_not.evidence(shares)) if shares else np.ones(len(READINGS) - 1)
        return np.append(yes, no + np.log(reasons / reasons.mean()))


def reliability_of(model: Model, cascade: Cascade, k: int) -> Reliability:
    """Measured once for each model, index and number of options, and then read from the cache."""
    key = digest(__version__, METHOD, OPENINGS, *frames(), model.name, cascade.index.manifest["fingerprint"], k)
    path = cache_dir() / "reliability" / f"{key}.json"
    if known := _read(path):
        return known
    from filelock import FileLock

    path.parent.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not (known := _read(path)):
            known = measure(model, cascade, k)
            path.write_text(json.dumps(known))
    return known


def measure(model: Model, cascade: Cascade, k: int) -> Reliability:
    quiz, choice, whether = quiz_for(cascade, k), Worth(), Worth()
    chosen: list[Answered] = []
    for part in _rounds(quiz.choices, "which concept"):
        votes = model.choose([each.question for each in part])
        chosen += [Answered(vote, each.answer, each.similarity) for vote, each in zip(votes, part, strict=True)]
        choice, error = weigh(chosen, k, _EASY_TRUST if quiz.easy else 1)
        if len(chosen) >= FEWEST and error < _ENOUGH:
            break
    read: list[tuple[Sequence[float], int]] = []
    for pairs in _rounds(quiz.claims, "what is said of it"):
        claims, readings = zip(*pairs, strict=True)
        read += zip(judged(model, claims), readings, strict=True)
        whether, error = weigh([Answered(_whether(vote), min(reading, 1)) for vote, reading in read], 1)
        if len(read) >= FEWEST and error < _ENOUGH:
            break
    reasons = [Answered(shares, reading - 1) for vote, reading in read if reading and (shares := _why_not(vote))]
    return Reliability(choice, whether, weigh(reasons, len(READINGS) - 2)[0])


def _rounds(questions: Sequence[Item], about: str) -> Iterator[Sequence[Item]]:
    """A few at a time, with a count that is shown once the quiz has taken a while."""
    from tqdm import tqdm

    title = f"Testing the model, once for this index ({about})"
    layout = "{desc}: {n} of at most {total} questions [{elapsed}]"
    with tqdm(desc=title, total=len(questions), bar_format=layout, leave=False, delay=2, disable=None) as bar:
        for start in range(0, len(questions), ROUND):
            yield (part := questions[start : start + ROUND])
            bar.update(len(part))


def _whether(readings: Sequence[float]) -> tuple[float, float]:
    return readings[0], sum(readings[1:])


def _why_not(readings: Sequence[float]) -> list[float] | None:
    """How the readings other than "present" share what it leaves. None if evenly, which is no opinion."""
    others = readings[1:]
    return [each / sum(others) for each in others] if min(others) < max(others) else None


def _read(path: Path) -> Reliability | None:
    """None if it is missing or half written."""
    try:
        return Reliability(
            *(Worth(weight, skill, reach, tuple(bias)) for weight, skill, reach, bias in json.loads(path.read_bytes()))
        )
    except (FileNotFoundError, ValueError, TypeError):
        return None
