"""An index's ontology without its synonyms and definitions, which is quick to read and small in memory."""

import gzip
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from ontolink.errors import OntologyError
from ontolink.files import cache_dir
from ontolink.indexer.default import default_folder
from ontolink.indexer.index import ONTOLOGY, Index, read_manifest
from ontolink.indexer.ontology import Concept, Ontology


class _Line(msgspec.Struct, array_like=True, gc=False):
    """A Concept as an index writes it. Raw fields are passed over."""

    id: str
    label: str
    synonyms: msgspec.Raw
    definition: msgspec.Raw
    parents: tuple[str, ...]
    alt_ids: tuple[str, ...]
    obsolete: bool
    replaced_by: tuple[str, ...]


def read_hierarchy(index: Index) -> Ontology:
    """Every concept's label, parents and successors."""
    return _read(index.path(ONTOLOGY), *(index.manifest[key] for key in ("ontology", "release", "sha256")))


@lru_cache(maxsize=1)
def _read(path: Path, name: str, release: str, sha256: str) -> Ontology:
    with gzip.open(path) as lines:
        concepts = {
            line.id: Concept(line.id, line.label, (), "", line.parents, line.alt_ids, line.obsolete, line.replaced_by)
            for line in map(msgspec.json.Decoder(_Line).decode, lines)
        }
    return Ontology(name, release, sha256, concepts)


def hierarchy_of(description: Mapping[str, Any], near: Path = Path()) -> Ontology | None:
    """The hierarchy behind a `Linker.describe()`, if that very release is still at hand. No index is built for it.

    An index with a relative path is looked for in the current folder, and in `near`.
    """
    sha256, named = description.get("ontology_sha256"), description.get("settings", {}).get("index")
    if not sha256:
        return None
    for folder in [Path(named), near / named] if named else [default_folder(), *sorted(cache_dir().iterdir())]:
        with suppress(OntologyError, OSError):
            if read_manifest(folder).get("sha256") == sha256:
                return read_hierarchy(Index(folder))
    bundled = None if named else _bundled()
    return bundled if bundled and bundled.sha256 == sha256 else None


@lru_cache(maxsize=1)
def _bundled() -> Ontology:
    from ontolink.indexer.sources import bundled_hpo, read_ontology

    return read_ontology(bundled_hpo())
