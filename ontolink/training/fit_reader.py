"""Tune the reader on labelled notes, and fit how much its answers count."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import logsumexp
from tqdm import tqdm

from ontolink.linker.classifier import classified_rows
from ontolink.llm.base import READINGS, Claim
from ontolink.reader.model import Reader
from ontolink.reader.network import PADDING, Network
from ontolink.reader.pieces import Cutter, Pieces
from ontolink.reader.weights import Weights, quantized
from ontolink.rerank.claims import claims_for, readings_of
from ontolink.rerank.reading import joined, risky_rows
from ontolink.scoring.batch import ScoredBatch
from ontolink.training.targets import UNKNOWN, targets_of

_BATCH, _SORTED_TOGETHER = 32, 40
_EASY, _EASY_SHARE = 0.95, 0.45
"""Of the examples whose answer the earlier steps give with this probability, each pass takes this share."""

_ONWARD_RATE, _ONWARD_PASSES, _MOST_ONWARD = 3e-5, 2, 2000
_SOMEONE_ELSE, _NOT_MEANT = READINGS.index("someone else"), READINGS.index("not meant")


class Example(NamedTuple):
    """`right` marks the readings that the labels allow, and `before` has those of the earlier steps."""

    claim: Claim
    right: np.ndarray
    weight: float
    before: np.ndarray
    risky: bool


def reader_examples(batch: ScoredBatch, classified: ScoredBatch, count_absent: bool) -> list[Example]:
    """The examples of a batch, which is given before and after the classifier."""
    rows = classified_rows(batch)
    rows = rows[batch.statement[rows] < 0]
    targets = targets_of(batch, rows, count_absent)
    right = np.eye(len(READINGS), dtype=bool)[np.where(targets.subject > 0, _SOMEONE_ELSE, targets.status)]
    right[targets.status == UNKNOWN] = np.arange(len(READINGS)) != _NOT_MEANT
    right[targets.meant == 0] = np.arange(len(READINGS)) == _NOT_MEANT
    risky = np.isin(rows, risky_rows(classified))
    examples = map(Example, claims_for(batch, rows), right, targets.weight, readings_of(classified, rows), risky)
    return [example for example in examples if example.weight]


def tuned_onward(weights: Weights, examples: Sequence[Example]) -> Weights:
    """A gentle tuning for a user's labels. Of many, it takes those that the earlier steps got most wrong."""
    hardest = sorted(examples, key=lambda example: example.before[example.right].sum())[:_MOST_ONWARD]
    arrays = tuned(weights.floats(), weights.vocabulary, hardest, _ONWARD_PASSES, _ONWARD_RATE)
    return weights._replace(arrays=quantized(arrays))


def tuned(
    arrays: dict[str, np.ndarray], vocabulary: Sequence[str], examples: Sequence[Example], passes: int, rate: float
) -> dict[str, np.ndarray]:
    """The word embeddings stay as they are."""
    torch.manual_seed(0)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network, pieces = Network.of(arrays).to(device), list(map(Cutter(vocabulary), (e.claim for e in examples)))
    batches = _batches(examples, pieces, passes)
    fresh = [network.roles.weight, *network.hidden.parameters(), *network.out.parameters()]
    rest = [part for part in network.parameters() if part.requires_grad and all(part is not other for other in fresh)]
    optimizer = torch.optim.AdamW([{"params": rest}, {"params": fresh}], betas=(0.9, 0.98), fused=True)
    quick = device == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16", False)
    for step, chosen in enumerate(tqdm(batches, "Tuning the reader", leave=False, disable=None, unit="step")):
        for group, times in zip(optimizer.param_groups, (1, 5), strict=True):
            group["lr"] = (
                times * rate * min((step + 1) / (0.04 * len(batches) + 1), 1.25 * (1 - step / len(batches)), 1)
            )
        right = torch.tensor(np.array([examples[at].right for at in chosen]), device=device)
        shares = torch.tensor([examples[at].weight for at in chosen], device=device)
        with torch.autocast(device, torch.bfloat16, enabled=quick):
            logs = network(*(part.to(device) for part in _padded([pieces[at] for at in chosen]))).log_softmax(dim=1)
        optimizer.zero_grad()
        (-(shares * logs.masked_fill(~right, -1e4).logsumexp(dim=1)).sum() / _BATCH).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimizer.step()
    return network.arrays()


def fit_joining(reader: Reader, examples: Sequence[Example]) -> np.ndarray:
    """From examples that neither the reader nor the earlier steps learned from."""
    asked = [example for example in examples if example.risky]
    said = np.array(reader.judge([example.claim for example in asked]))
    right, shares, before = (np.array([example[at] for example in asked]) for at in (1, 2, 3))
    usual = np.repeat([0.5, 0.5, 0], len(READINGS))

    def loss(flat: np.ndarray) -> float:
        logits = joined(flat.reshape(3, -1), said, before)
        losses = logsumexp(logits, axis=1) - logsumexp(logits, axis=1, b=right)
        return float(shares @ losses + 20 * np.square(flat - usual).sum())

    return minimize(loss, usual).x.reshape(3, -1)


def _batches(examples: Sequence[Example], pieces: Sequence[Pieces], passes: int) -> list[np.ndarray]:
    """Examples of about one length share a batch."""
    draw, lengths = np.random.default_rng(0), np.array([len(own.ids) for own in pieces])
    hard = np.array([example.before[example.right].sum() < _EASY for example in examples], bool)
    turn, batches = draw.random(len(examples)), []
    for number in range(passes):
        taken = draw.permutation(np.flatnonzero(hard | ((turn + number * _EASY_SHARE) % 1 < _EASY_SHARE)))
        groups = (taken[at : at + _BATCH * _SORTED_TOGETHER] for at in range(0, len(taken), _BATCH * _SORTED_TOGETHER))
        ordered = [group[np.argsort(lengths[group])] for group in groups]
        own = [group[at : at + _BATCH] for group in ordered for at in range(0, len(group), _BATCH)]
        batches += [own[at] for at in draw.permutation(len(own))]
    return batches


def _padded(pieces: Sequence[Pieces]) -> tuple[torch.Tensor, torch.Tensor]:
    shape = len(pieces), max(len(own.ids) for own in pieces)
    ids, roles = np.zeros(shape, np.int64), np.full(shape, PADDING)
    for row, own in enumerate(pieces):
        ids[row, : len(own.ids)], roles[row, : len(own.ids)] = own
    return torch.from_numpy(ids), torch.from_numpy(roles)
