"""Fit one of the scorer's forests with LightGBM, from nothing or onward from an earlier one."""

from collections.abc import Collection
from typing import Any

import lightgbm
import numpy as np

from ontolink.scoring.scorer import DEPTH, Forest
from ontolink.training.networks import Rows

_OPTIONS = {
    "objective": "binary",
    "learning_rate": 0.08,
    "num_leaves": 48,
    "max_depth": DEPTH,
    "min_data_in_leaf": 150,
    "feature_fraction": 0.35,
    "lambda_l2": 25,
    "max_bin": 63,
    "use_missing": False,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
_ONWARD = {"learning_rate": 0.04, "num_leaves": 12, "min_data_in_leaf": 20}


def fit_forest(
    rows: Rows, used: np.ndarray, trees: int, monotone_columns: Collection[int], start: Forest | None
) -> Forest:
    """The odds never fall as one of the columns `monotone_columns` grows."""
    focus = np.minimum(rows.focus[used], 1)
    kept = np.random.default_rng(0).random(len(used)) < focus
    features = rows.features[used[kept]]
    data = lightgbm.Dataset(
        features,
        rows.targets[used[kept]],
        weight=(rows.weights[used] / focus)[kept],
        init_score=start(features) if start else None,
    )
    monotone = {"monotone_constraints": [int(column in monotone_columns) for column in range(features.shape[1])]}
    booster = lightgbm.train(_OPTIONS | monotone | (_ONWARD if start else {}), data, trees)
    grown = booster.dump_model()["tree_info"]
    forks = len(grown), 2**DEPTH - 1
    forest = Forest(
        np.zeros(forks, np.uint8), np.zeros(forks, np.float32), np.zeros((len(grown), 2**DEPTH), np.float32)
    )
    for tree, own in enumerate(grown):
        _fill(forest, tree, 0, own["tree_structure"])
    return Forest(*map(np.concatenate, zip(start, forest, strict=True))) if start else forest


def _fill(forest: Forest, tree: int, at: int, node: dict[str, Any]) -> None:
    """A leaf above the last level stands for all the leaves below it."""
    if at >= forest.feature.shape[1]:
        forest.leaf[tree, at - forest.feature.shape[1]] = node["leaf_value"]
        return
    forest.feature[tree, at], forest.threshold[tree, at] = node.get("split_feature", 0), node.get("threshold", 0)
    _fill(forest, tree, 2 * at + 1, node.get("left_child", node))
    _fill(forest, tree, 2 * at + 2, node.get("right_child", node))
