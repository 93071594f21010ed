"""Open an index by its folder, or the default one: HPO, built on first use and kept in the cache."""

import sys
from pathlib import Path

from ontolink import __version__
from ontolink.files import cache_dir
from ontolink.indexer.index import Index


def open_index(folder: str | Path | None = None) -> Index:
    if folder is not None:
        return Index(folder)
    default = cache_dir() / f"hpo-{__version__}"
    if not default.exists():
        _build(default)
    return Index(default)


def _build(folder: Path) -> None:
    from filelock import FileLock

    from ontolink.indexer.build import build_index
    from ontolink.indexer.sources import bundled_hpo, read_ontology

    with FileLock(f"{folder}.lock"):
        if not folder.exists():
            print(f"ontolink: building the HPO index in {folder}. This happens once.", file=sys.stderr)
            build_index(read_ontology(bundled_hpo()), folder)
