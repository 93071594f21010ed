"""The reader's file: a BERT encoder and its head in eight bits or fewer, its vocabulary, and how its answers count."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from ontolink.errors import ModelError

FORMAT = "1"
HEAD_SIZE = 32
"""The width of one head of attention."""

_LEVELS = 63
"""Seven bits, since processors without VNNI overflow on sums of products with eight."""


class Weights(NamedTuple):
    """`arrays` are named as in `network.Network`. A large matrix is in whole numbers, with a `.scale` for each row.

    Attributes:
        vocabulary: The word pieces.
        joining: For each reading, the weights of the reader's log probability, of the earlier steps', and a constant.
    """

    arrays: dict[str, np.ndarray]
    vocabulary: list[str]
    joining: np.ndarray

    @classmethod
    def load(cls, path: Path) -> "Weights":
        with safe_open(path, "numpy") as file:
            if file.metadata()["format"] != FORMAT:
                raise ModelError(f"{path} was written by a newer ontolink. Upgrade ontolink.")
        arrays = load_file(path)
        vocabulary, joining = arrays.pop("vocabulary").tobytes().decode().split("\n"), arrays.pop("joining")
        return cls(arrays, vocabulary, joining)

    def save(self, path: Path) -> None:
        vocabulary = np.frombuffer("\n".join(self.vocabulary).encode(), np.uint8)
        save_file(self.arrays | {"vocabulary": vocabulary, "joining": self.joining}, path, {"format": FORMAT})

    @property
    def layers(self) -> int:
        return sum(name.endswith(".attend.bias") for name in self.arrays)

    def floats(self) -> dict[str, np.ndarray]:
        """The reverse of `quantized`."""
        scale_of = {name: self.arrays.get(f"{name}.scale") for name in self.arrays if not name.endswith(".scale")}
        return {name: self.arrays[name] * (1 if scale is None else scale[:, None]) for name, scale in scale_of.items()}


def quantized(floats: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    arrays = dict(floats)
    for name, matrix in floats.items():
        if matrix.ndim == 2 and name.startswith(("layers.", "words.")):
            scale = np.abs(matrix).max(axis=1) / np.float32(127 if name.startswith("words.") else _LEVELS)
            arrays[name], arrays[f"{name}.scale"] = np.rint(matrix / scale[:, None]).astype(np.int8), scale
    return arrays
