"""The static encoder as a sentence-transformers module. Linking reads the same table without PyTorch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentence_transformers.base.modules import InputModule

from ontolink.arrays import ragged
from ontolink.indexer.ngrams import TABLE_FILE, word_parts
from ontolink.language import ENGLISH


class NgramEmbedding(InputModule):
    """A phrase is the sum of its content words, and a word the damped sum of its hashed parts."""

    def __init__(self, table: np.ndarray) -> None:
        super().__init__()
        self.embedding = torch.nn.EmbeddingBag.from_pretrained(torch.tensor(table).float(), freeze=False, mode="sum")

    def preprocess(self, inputs: Sequence[str], prompt: str | None = None, **kwargs: Any) -> dict[str, torch.Tensor]:
        phrases = [ENGLISH.content_words((prompt or "") + text) for text in inputs]
        words = [word for phrase in phrases for word in phrase]
        offsets, parts = word_parts(words, list(map(ENGLISH.stem, words)), self.embedding.num_embeddings)
        sizes = np.diff(offsets)
        first_words = ragged([range(len(phrase)) for phrase in phrases]).offsets[:-1]
        return {
            "input_ids": torch.tensor(parts, dtype=torch.long),
            "offsets": torch.tensor(offsets[first_words]),
            "weights": torch.tensor(np.repeat(sizes**-0.5, sizes), dtype=torch.float32),
        }

    def forward(self, features: dict[str, torch.Tensor], **kwargs: Any) -> dict[str, torch.Tensor]:
        vectors = self.embedding(features["input_ids"], features["offsets"], features["weights"])
        return features | {"sentence_embedding": vectors}

    def get_embedding_dimension(self) -> int:
        return self.embedding.embedding_dim

    def save(self, output_path: str, *args: Any, **kwargs: Any) -> None:
        np.save(Path(output_path) / TABLE_FILE, self.embedding.weight.detach().cpu().numpy())

    @classmethod
    def load(cls, model_name_or_path: str, subfolder: str = "", **kwargs: Any) -> "NgramEmbedding":
        return cls(np.load(Path(model_name_or_path) / subfolder / TABLE_FILE))
