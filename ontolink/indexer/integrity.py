"""Whether an index's files are still the ones that were written.

Hashing a large index takes longer than linking a note. So the cache remembers that it was found whole, until the file
system shows a change to one of its files. A failing disk shows none, so that memory also lapses after a day.
"""

import hashlib
import json
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ontolink.errors import InputError, OntologyError
from ontolink.files import cache_dir

ALWAYS_HASHED_BYTES = 8_000_000
TRUSTED_SECONDS = 24 * 3600


def fingerprint(folder: Path, files: Iterable[str], manifest: Mapping[str, Any]) -> str:
    """A hash of the files, and of what the manifest says besides listing them."""
    digest = hashlib.sha256(json.dumps(described(manifest), sort_keys=True).encode())
    for name in files:
        with (folder / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def described(manifest: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in manifest.items() if key not in ("format", "fingerprint", "files")}


def check_whole(folder: Path, manifest: Mapping[str, Any]) -> None:
    state: list[object] = [str(folder), manifest]
    for name, size in manifest["files"].items():
        if not (path := folder / name).is_file() or (found := path.stat()).st_size != size:
            raise OntologyError(f"the index {folder} is damaged: {name} is missing or cut short. Build it again.")
        state.append((found.st_ino, found.st_mtime_ns, found.st_ctime_ns))
    record = _record(state) if sum(manifest["files"].values()) > ALWAYS_HASHED_BYTES else None
    if record and _is_fresh(record):
        return
    if fingerprint(folder, manifest["files"], manifest) != manifest["fingerprint"]:
        raise OntologyError(f"the index {folder} is damaged: a file has changed since it was built. Build it again.")
    if record:
        _remember(record)


def _record(state: object) -> Path | None:
    """The empty file that stands for an index that was found whole in this state."""
    try:
        return cache_dir() / "verified" / hashlib.sha256(json.dumps(state).encode()).hexdigest()[:32]
    except InputError:
        return None


def _is_fresh(record: Path) -> bool:
    try:
        return abs(time.time() - record.stat().st_mtime) < TRUSTED_SECONDS
    except OSError:
        return False


def _remember(record: Path) -> None:
    with suppress(OSError):
        record.parent.mkdir(exist_ok=True)
        record.touch()
        for other in record.parent.iterdir():
            if not _is_fresh(other):
                other.unlink(missing_ok=True)
