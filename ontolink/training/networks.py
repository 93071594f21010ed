"""Fit one of the scorer's networks, from nothing or onward from an earlier one."""

from typing import NamedTuple

import numpy as np
import torch

from ontolink.scoring.scorer import Network

_BATCH = 256


class NetworkPlan(NamedTuple):
    """`anchor` pulls the weights towards where they started: zero, or an earlier network."""

    hidden: tuple[int, int]
    steps: int
    rate: float = 4e-3
    anchor: float = 0.15


class Rows(NamedTuple):
    """What a network learns from. A row of weight 0 is scored but not learned from.

    `focus` makes a row be drawn more often and count for less each time, which spends the steps on hard rows.
    """

    features: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    focus: np.ndarray
    fold: np.ndarray


def fit_network(rows: Rows, used: np.ndarray, plan: NetworkPlan, start: Network | None = None) -> Network:
    """Minimize the weighted cross-entropy of the rows at the positions `used`."""
    rates = rows.weights[used] * rows.focus[used]
    draws = np.random.default_rng(0).choice(used, (plan.steps, _BATCH), p=rates / rates.sum())
    typical = rows.features[draws.ravel()[:50_000]]
    mean, spread = typical.mean(axis=0), np.maximum(typical.std(axis=0), 0.2)
    share = (rates.sum() / rows.weights[used].sum() / rows.focus).astype(np.float32)
    generator = torch.Generator().manual_seed(0)
    if start is None:
        shapes = [(plan.hidden[0], len(mean)), plan.hidden[::-1], plan.hidden[1:]]
        w1, w2, w3 = (torch.randn(shape, generator=generator) / shape[-1] ** 0.5 for shape in shapes)
        parts = [w1, torch.zeros(len(w1)), w2, torch.zeros(len(w2)), w3, torch.zeros(1)]
        homes = [torch.zeros_like(part) for part in parts]
    else:
        parts = [torch.tensor(part) for part in start._replace(w1=start.w1 * spread, b1=start.b1 + start.w1 @ mean)]
        homes = [part.clone() for part in parts]
    w1, b1, w2, b2, w3, b3 = (part.requires_grad_() for part in parts)
    optimizer = torch.optim.Adam(parts, plan.rate, betas=(0.9, 0.98), fused=True)
    for step, drawn in enumerate(draws):
        x, y = torch.from_numpy((rows.features[drawn] - mean) / spread), torch.from_numpy(rows.targets[drawn]).float()
        rate = optimizer.param_groups[0]["lr"] = plan.rate * min((step + 1) / 30, 1 - step / plan.steps)
        odds = ((x @ w1.T + b1).relu() @ w2.T + b2).relu() @ w3 + b3
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(odds, y, torch.from_numpy(share[drawn])).backward()
        optimizer.step()
        with torch.no_grad():
            for part, home in zip(parts[::2], homes[::2], strict=True):
                part.lerp_(home, rate * plan.anchor)
    fitted = Network(*(part.detach().numpy() for part in parts))
    return fitted._replace(w1=fitted.w1 / spread, b1=fitted.b1 - (fitted.w1 / spread) @ mean)
