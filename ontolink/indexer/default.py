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
from ontolink.files import DATA, cache_dir, unwritable_cache
from ontolink.indexer.eviction import lock_of, mark_in_use, remove_unused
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
    default = default_folder()
    mark_in_use(default)
    remove_unused(default.parent)
    return _if_whole(default) or _built(default, while_building)


def default_folder() -> Path:
    return cache_dir() / f"hpo-{__version__}-{_data_digest()}"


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

    try:
        lock = FileLock(lock_of(folder)).acquire()
    except OSError as error:
        raise unwritable_cache(folder.parent, error) from None
    with lock:
        if index := _if_whole(folder):
            return index
        why = "The one there is damaged." if folder.exists() else "This happens once."
        print(f"ontolink: building the HPO index in {folder}, in a minute or two. {why}", file=sys.stderr)
        for leftover in (folder, *folder.parent.glob(f".{folder.name}.*")):
            shutil.rmtree(leftover, ignore_errors=True)
        with while_building():
            return build_index(read_ontology(bundled_hpo()), folder)
