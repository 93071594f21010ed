"""The three measures of prior knowledge, and their bins."""

import math
from collections.abc import Callable, Sequence

BINS = {
    "latent": ("unknown", "weak", "medium", "strong"),
    "subtoken": ("none", "weak", "medium", "complete"),
    "familiarity": ("unfamiliar", "somewhat familiar", "highly familiar"),
}

Tokenize = Callable[[str], Sequence[str]]


def latent_bin(accuracy: float) -> str:
    """By the share of sampled answers that are right."""
    return BINS["latent"][(accuracy > 0) + (accuracy >= 0.2) + (accuracy >= 0.5)]


def subtoken_share(written: str | None, right: str, tokenize: Tokenize) -> float:
    """The share of an ID's numeric tokens that were written in their place. Surplus tokens count against it."""
    given, wanted = (
        [token for token in tokenize(text) if any(map(str.isdigit, token))] for text in (written or "", right)
    )
    if not wanted:
        return float(written == right)
    return sum(one == other for one, other in zip(given, wanted, strict=False)) / max(len(given), len(wanted))


def subtoken_bin(share: float) -> str:
    """The paper's bins of 0, 1, 2 and 3 tokens in three, for any number of tokens."""
    return BINS["subtoken"][(share > 0) + (share >= 0.5) + (share == 1)]


def familiarity(counts: Sequence[int]) -> float:
    """The mean of ln(1 + count) over the sources at hand: annotations and literature."""
    return sum(map(math.log1p, counts)) / len(counts)


def familiarity_bin(index: float) -> str:
    return BINS["familiarity"][(index >= 3.0) + (index >= 4.5)]
