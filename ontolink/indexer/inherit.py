"""What a new index takes over from an earlier one: on training, and on a move to another release."""

import shutil
import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ontolink.errors import OntologyError, OntologyWarning
from ontolink.indexer.encoders import TransformerEncoder
from ontolink.indexer.index import ADAPTER, CLASSIFIER, ENCODER, READER, SCORER, SPACES, Index, mapped
from ontolink.indexer.names import MAX_NAME_WORDS, Words
from ontolink.indexer.ngrams import directions
from ontolink.indexer.ontology import Ontology
from ontolink.indexer.tables import LabelStatistics
from ontolink.indexer.vector_index import VECTORS_FILE


class KeptEncoder(TransformerEncoder):
    """An earlier index's transformer, which encodes only the names that are new."""

    def __init__(self, base: Index, number: int) -> None:
        super().__init__(base.folder / SPACES / str(number) / ENCODER)
        self._vectors = mapped(base.folder / SPACES / str(number) / VECTORS_FILE)
        self._rows = {
            tuple(base.language.content_words(name)[:MAX_NAME_WORDS]): row for row, name in enumerate(base.names)
        }

    def encode_names(self, names: Sequence[Words]) -> np.ndarray:
        rows = np.array([self._rows.get(words, -1) for words in names])
        units = directions(self._vectors[rows].astype(np.float32))[0]
        if len(new := np.flatnonzero(rows < 0)):
            units[new] = super().encode_names([names[at] for at in new.tolist()])
        return units


def moved(base: Index, ontology: Ontology) -> tuple[Ontology, LabelStatistics]:
    """A release with an earlier index's local synonyms, and that index's lessons in the release's IDs.

    LabelStatistics about a concept with no successor are kept under its old ID, unused.
    """
    if ontology.name != base.manifest["ontology"]:
        raise OntologyError(f"{base.folder} is an index of {base.manifest['ontology']}, and not of {ontology.name}")
    concepts, orphans = dict(ontology.concepts), set()
    for old in base.ontology.concepts.values():
        if local := tuple(synonym for synonym in old.synonyms if synonym.type == "local"):
            if new := ontology.resolve(old.id):
                concepts[new] = concepts[new]._replace(synonyms=tuple(dict.fromkeys(concepts[new].synonyms + local)))
            else:
                orphans.add(old.id)
    phrases: dict[str, Counter[str]] = defaultdict(Counter)
    for concept_id, counts in base.lessons.phrases.items():
        phrases[ontology.resolve(concept_id) or concept_id].update(counts)
    if orphans := orphans | {concept_id for concept_id in phrases if not ontology.is_live(concept_id)}:
        message = f"{len(orphans)} concepts with your wording have no successor: {', '.join(sorted(orphans)[:10])}"
        warnings.warn(message, OntologyWarning, stacklevel=2)
    lessons = replace(base.lessons, phrases={key: dict(counts) for key, counts in phrases.items()})
    return replace(ontology, concepts=concepts), lessons


def copy_training(base: Index, folder: Path) -> dict[str, Any]:
    """Copy a trained index's models, and return the manifest's fields about them."""
    for name in base.manifest["files"].keys() & {SCORER, CLASSIFIER, READER}:
        shutil.copy(base.folder / name, folder)
    if "tuned_model" in base.manifest:
        shutil.copytree(base.folder / ADAPTER, folder / ADAPTER)
    return {key: base.manifest[key] for key in ("threshold", "training", "tuned_model") if key in base.manifest}
