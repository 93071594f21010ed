"""The reader's network in PyTorch, for tuning. `graph.py` builds the same for ONNX Runtime."""

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from ontolink.llm.base import READINGS
from ontolink.reader.pieces import LABEL, LONGEST, MENTION, ROLES
from ontolink.reader.weights import HEAD_SIZE

PADDING = -1
"""The role of a position that is only there to fill a batch."""

_EPSILON = 1e-12
_FROM_BERT = {
    "merge": "attention.output.dense",
    "first_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "second_norm": "output.LayerNorm",
}


class Layer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.attend, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.widen, self.narrow = nn.Linear(width, 4 * width), nn.Linear(4 * width, width)
        self.first_norm, self.second_norm = nn.LayerNorm(width, _EPSILON), nn.LayerNorm(width, _EPSILON)

    def forward(self, states: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        query, key, value = self.attend(states).unflatten(2, (3, -1, HEAD_SIZE)).permute(2, 0, 3, 1, 4)
        attention = ((query @ key.transpose(2, 3)) * HEAD_SIZE**-0.5 + mask).softmax(dim=-1)
        states = self.first_norm(states + self.merge((attention @ value).transpose(1, 2).flatten(2)))
        return self.second_norm(states + self.narrow(functional.gelu(self.widen(states))))


class Network(nn.Module):
    """BERT, with a head over the mean states of the mention and of the label, and their product."""

    def __init__(self, pieces: int, width: int, layers: int) -> None:
        super().__init__()
        self.words = nn.Embedding(pieces, width).requires_grad_(False)
        self.positions, self.roles = nn.Embedding(LONGEST, width), nn.Embedding(len(ROLES), width)
        self.norm = nn.LayerNorm(width, _EPSILON)
        self.layers = nn.ModuleList(Layer(width) for _ in range(layers))
        self.hidden, self.out = nn.Linear(3 * width, width // 2), nn.Linear(width // 2, len(READINGS))

    @classmethod
    def of(cls, arrays: dict[str, np.ndarray]) -> "Network":
        """A head that `arrays` lacks starts at random."""
        pieces, width = arrays["words.weight"].shape
        network = cls(pieces, width, sum(name.endswith(".attend.bias") for name in arrays))
        network.load_state_dict(network.state_dict() | {name: torch.tensor(array) for name, array in arrays.items()})
        return network

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}

    def forward(self, ids: torch.Tensor, roles: torch.Tensor) -> torch.Tensor:
        states = self.norm(self.words(ids) + self.roles(roles.clamp(min=0)) + self.positions.weight[: ids.shape[1]])
        mask = (-1e4 * (roles == PADDING)[:, None, None]).bfloat16()
        for layer in self.layers:
            states = layer(states, mask)
        mention, label = (
            (states * own).sum(1) / own.sum(1) for own in (roles[..., None] == r for r in (MENTION, LABEL))
        )
        return self.out(self.hidden(torch.cat([mention, label, mention * label], dim=1)).relu()).float()


def from_bert(bert: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays of a Hugging Face BERT, such as MiniLM, under this network's names."""
    arrays = {
        "words.weight": bert["embeddings.word_embeddings.weight"],
        "positions.weight": bert["embeddings.position_embeddings.weight"][:LONGEST],
        "roles.weight": bert["embeddings.token_type_embeddings.weight"][[int(role == LABEL) for role in ROLES]],
    }
    for part in ("weight", "bias"):
        arrays[f"norm.{part}"] = bert[f"embeddings.LayerNorm.{part}"]
        for at in range(sum(name.endswith("query.bias") for name in bert)):
            three = [bert[f"encoder.layer.{at}.attention.self.{name}.{part}"] for name in ("query", "key", "value")]
            arrays[f"layers.{at}.attend.{part}"] = np.concatenate(three)
            arrays |= {
                f"layers.{at}.{new}.{part}": bert[f"encoder.layer.{at}.{old}.{part}"] for new, old in _FROM_BERT.items()
            }
    return arrays
