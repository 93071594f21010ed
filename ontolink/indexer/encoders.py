"""Encoders on disk: the static one as a sentence-transformers model, and any other such model by name or folder."""

import json
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ontolink.errors import OntologyError
from ontolink.indexer.ngrams import TABLE_FILE

FITTED = "fitted"
"""Among the names of encoders, the one that is fitted to the ontology."""


def save_static(table: np.ndarray, folder: Path) -> None:
    """Write a table as a folder that sentence-transformers loads."""
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / TABLE_FILE, table)
    module = {"idx": 0, "name": "0", "path": "", "type": "ontolink.indexer.st_module.NgramEmbedding"}
    (folder / "modules.json").write_text(json.dumps([module], indent=1))


class TransformerEncoder:
    """A sentence-transformers model, loaded on first use: on a GPU where there is one."""

    def __init__(self, source: str | Path) -> None:
        self._source = str(source)

    def encode(self, phrases: Sequence[str], progress: bool = False) -> np.ndarray:
        """Unit vectors."""
        size = 1024 if self.model.device.type == "cuda" else 128
        vectors = self.model.encode(
            list(phrases), batch_size=size, normalize_embeddings=True, show_progress_bar=progress
        )
        return np.asarray(vectors, np.float32)

    def encode_names(self, names: Sequence[tuple[str, ...]]) -> np.ndarray:
        return self.encode([" ".join(words) for words in names], progress=len(names) > 5000 and sys.stderr.isatty())

    def save(self, folder: Path) -> None:
        self.model.save(str(folder), create_model_card=False)

    @cached_property
    def model(self) -> Any:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        folder = Path(self._source)
        if (folder / TABLE_FILE).exists():
            from ontolink.indexer.st_module import NgramEmbedding

            return SentenceTransformer(modules=[NgramEmbedding.load(self._source)])
        try:
            local = folder if folder.is_dir() else _cached(self._source)
            return SentenceTransformer(str(local or self._source), local_files_only=local is not None)
        except (OSError, ValueError) as error:
            raise OntologyError(f"cannot load the encoder {self._source}: {error}") from error


def _cached(name: str) -> Path | None:
    """The folder of a model that was downloaded before. Loaded by its name, it would still contact the hub."""
    from huggingface_hub import try_to_load_from_cache

    for repository in (name,) if "/" in name else (f"sentence-transformers/{name}", name):
        for file in ("modules.json", "config.json"):
            if isinstance(found := try_to_load_from_cache(repository, file), str):
                return Path(found).parent
    return None
