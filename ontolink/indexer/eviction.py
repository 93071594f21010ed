"""Removing the default indexes that nothing uses any more. Several versions and environments may share one cache."""

import os
import re
import shutil
import sys
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO

from ontolink.errors import OntolinkError
from ontolink.indexer.index import MANIFEST
from ontolink.indexer.publish import check_destination

UNUSED_SECONDS = 30 * 24 * 3600

_DEFAULT_NAME = re.compile(r"hpo-\d+\.\d+\.\d+[\w.+]*(-[0-9a-f]{12})?")


def lock_of(folder: Path) -> Path:
    """The file that is locked while a default index is built."""
    return folder.with_name(f"{folder.name}.lock")


def mark_in_use(folder: Path) -> None:
    """Record that the index was used today, and keep it from being removed while this process lives."""
    with suppress(OSError):
        _used(folder).touch()
    with suppress(OSError):
        _held(_used(folder))


def remove_unused(cache_folder: Path) -> None:
    """A folder that holds anything but an index's own files stays, as does any that cannot be removed."""
    for folder in cache_folder.glob("hpo-*"):
        with suppress(OSError, OntolinkError):
            if _DEFAULT_NAME.fullmatch(folder.name) and time.time() - _last_use(folder) > UNUSED_SECONDS:
                _remove(folder)


def _used(folder: Path) -> Path:
    return folder.with_name(f"{folder.name}.used")


def _last_use(folder: Path) -> float:
    """ontolink 0.1.0 leaves no mark, but it reads the manifest, and most systems record that."""
    found = [path.stat() for path in (folder / MANIFEST, _used(folder)) if path.exists()] or [folder.stat()]
    return max(max(each.st_atime, each.st_mtime) for each in found)


@cache
def _held(mark: Path) -> IO[bytes]:
    return _locked(mark, alone=False)


def _locked(mark: Path, alone: bool) -> IO[bytes]:
    """Windows needs no lock: it removes no file that is open."""
    file = open(os.open(mark, os.O_RDWR | os.O_CREAT, 0o666), "rb")  # noqa: SIM115
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, (fcntl.LOCK_EX if alone else fcntl.LOCK_SH) | fcntl.LOCK_NB)
        except OSError:
            file.close()
            raise
    return file


def _remove(folder: Path) -> None:
    check_destination(folder)
    _locked(_used(folder), alone=True).close()
    _used(folder).unlink()
    shutil.rmtree(folder)
    lock_of(folder).unlink(missing_ok=True)
