"""Fit one of the scorer's forests with LightGBM, from nothing or onward from an earlier one."""

from collections.abc import Collection
from typing import Any

import lightgbm
import numpy as np

from ontolink.scoring.scorer import Forest
from ontolink.training.networks import Rows

_OPTIONS = {
    "objective": "binary",
    "learning_rate": 0.07,
    "num_leaves": 40,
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
    nodes = list(zip(*start[1:], strict=True)) if start else []
    roots = [_add(tree["tree_structure"], nodes) for tree in booster.dump_model()["tree_info"]]
    feature, value, right = zip(*nodes, strict=True)
    return Forest(
        np.array([*(start.roots if start else ()), *roots], np.int32),
        np.array(feature, np.int32),
        np.array(value, np.float32),
        np.array(right, np.int32),
    )


def _add(node: dict[str, Any], nodes: list[Any]) -> int:
    """Append a subtree in the layout of `Forest`, and return where it starts."""
    at = len(nodes)
    nodes.append((-1, node.get("leaf_value"), -1))
    if "split_feature" in node:
        _add(node["left_child"], nodes)
        nodes[at] = (node["split_feature"], node["threshold"], _add(node["right_child"], nodes))
    return at
