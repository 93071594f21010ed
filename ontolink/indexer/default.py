"""Open an index by its folder, or the default one: HPO, built on first use and kept in the cache."""

import hashlib
import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from ontolink import __version__
from ontolink.compiling import report_compiling
from ontolink.errors import OntologyError
from ontolink.files import DATA, cache_dir
from ontolink.indexer.index import Index

_MADE_FROM = (
    "hp/profile.toml",
    "hp/phrases/*",
    "hp/lessons*",
    "english/*words*",
    "english/wording.tsv",
    "english/modifiers.txt",
)
"""The files in the data folder that go into the default index."""


def open_index(
    folder: str | Path | None = None, while_building: Callable[[], AbstractContextManager[None]] = nullcontext
) -> Index:
    report_compiling()
    if folder is not None:
        return Index(folder)
    default = cache_dir() / f"hpo-{__version__}-{_data_digest()}"
    return _if_whole(default) or _built(default, while_building)


def _data_digest() -> str:
    paths = sorted(path for pattern in _MADE_FROM for path in DATA.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:12]


def _if_whole(folder: Path) -> Index | None:
    try:
        return Index(folder)
    except OntologyError:
        return None


def _built(folder: Path, while_building: Callable[[], AbstractContextManager[None]]) -> Index:
    """Whatever is left of an earlier one is removed: cleaners of caches delete single files."""
    from filelock import FileLock

    from ontolink.indexer.build import build_index
    from ontolink.indexer.sources import bundled_hpo, read_ontology

    with FileLock(f"{folder}.lock"):
        if index := _if_whole(folder):
            return index
        print(f"ontolink: building the HPO index in {folder}. This happens once.", file=sys.stderr)
        for leftover in (folder, *folder.parent.glob(f".{folder.name}.*")):
            shutil.rmtree(leftover, ignore_errors=True)
        with while_building():
            return build_index(read_ontology(bundled_hpo()), folder)
