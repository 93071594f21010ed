"""Where Numba keeps the compiled kernels when it cannot keep them beside their source."""

import atexit
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ontolink.errors import InputError
from ontolink.files import cache_dir


def place_kernels() -> None:
    """In a read-only install, point Numba to ontolink's cache. It chooses a kernel's folder when that is imported."""
    if os.environ.get("NUMBA_CACHE_DIR") or _writable(Path(__file__).with_name("__pycache__")):
        return
    kept = None
    with suppress(InputError):
        kept = cache_dir() / "kernels"
    os.environ["NUMBA_CACHE_DIR"] = str(kept) if kept and _writable(kept) else _temporary_copy(kept)
    if numba := sys.modules.get("numba"):
        numba.config.reload_config()


def _writable(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.W_OK) if folder.exists() else os.access(folder.parent, os.W_OK)


def _temporary_copy(kept: Path | None) -> str:
    """Numba reads no cache that it cannot write, such as one that was built into a container's image."""
    scratch = tempfile.mkdtemp(prefix="ontolink-")
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    for source in kept.glob("*/*") if kept else ():
        Path(scratch, source.parent.name).mkdir(exist_ok=True)
        shutil.copyfile(source, Path(scratch, source.parent.name, source.name))
    return scratch
