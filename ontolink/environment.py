"""Variables that libraries read once, as they load. On Linux with a writable install, none is set."""

import atexit
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from ontolink.errors import InputError
from ontolink.files import cache_dir


def prepare_environment() -> None:
    """A variable that the user has set is left as it is."""
    _reconcile_openmp()
    _place_kernels()


def _reconcile_openmp() -> None:
    """FAISS, PyTorch and LightGBM each load an OpenMP runtime of their own.

    On macOS and Windows the second one aborts the process unless it is allowed. On macOS its threads then call into
    the first one and crash, so none is started. The reader's threads and worker processes are not OpenMP's.
    """
    if sys.platform in ("darwin", "win32"):
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "TRUE")
    if sys.platform == "darwin":
        os.environ.setdefault("OMP_MAX_ACTIVE_LEVELS", "0")


def _place_kernels() -> None:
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
