"""Where ontolink's cache and its own data lie, and how it replaces a file or a folder."""

import glob
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ontolink.errors import InputError

DATA = Path(__file__).parent / "data"

MAPS_FILES = sys.platform != "win32"
"""Windows cannot move or remove a file that is mapped into memory, as training and rebuilding do. There it is read."""


def cache_dir() -> Path:
    """The folder for the default index and for measurements of models. It never holds note text."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("ONTOLINK_CACHE") or user_cache_path("ontolink"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise unwritable_cache(folder, error) from None
    return folder


def unwritable_cache(folder: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write the cache {folder}: {error.strerror}. Set ONTOLINK_CACHE to a writable folder.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A place at which to make a file or a folder. It replaces `path` if nothing fails, and is dropped otherwise.

    It lies in a private, hidden folder beside `path`. What a killed writer left there is removed.
    """
    from filelock import FileLock

    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    prefix = f".{path.name[:50]}."
    for left in path.parent.glob(f"{glob.escape(prefix)}*.partial/new"):
        with suppress(OSError):
            with FileLock(left.with_name("lock"), timeout=0):
                pass  # Windows removes no file that is held.
            shutil.rmtree(left.parent)
    with (
        tempfile.TemporaryDirectory(".partial", prefix, path.parent, ignore_cleanup_errors=True) as stage,
        FileLock(Path(stage, "lock")),
    ):
        new, old = Path(stage, "new"), Path(stage, "old")
        yield new
        try:
            if new.is_dir() and path.is_dir():
                path.rename(old)
            new.replace(path)
        finally:
            if old.exists() and not path.exists():
                shutil.move(old, path)
