"""Put a finished index folder in place, whole or not at all."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ontolink.errors import InputError, OntologyError
from ontolink.files import replacing
from ontolink.indexer.index import FORMAT, MANIFEST, read_manifest


def check_destination(out: Path) -> None:
    """Refuse to replace anything but an empty folder or an index that holds only its own files."""
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    try:
        own = {MANIFEST, *read_manifest(out)["files"]}
    except OntologyError:
        raise InputError(f"{out} exists and is not an index. Name a new folder.") from None
    if other := sorted(_files(out).keys() - own):
        raise InputError(f"{out} holds {other[0]}, which is not part of the index. Move it, or name a new folder.")


@contextmanager
def staged(out: Path) -> Iterator[Path]:
    """A folder to fill, which becomes `out` if nothing fails."""
    out = out.resolve()
    check_destination(out)
    try:
        with replacing(out) as new:
            new.mkdir()
            yield new
            check_destination(out)
    except OSError as error:
        raise OntologyError(f"cannot write the index {out}: {error}") from error


def write_manifest(folder: Path, fields: dict[str, Any]) -> None:
    """Describe a folder whose other files are complete. The fingerprint changes if any of them does."""
    files = {name: path for name, path in _files(folder).items() if name != MANIFEST}
    fields = {key: value for key, value in fields.items() if key not in ("format", "fingerprint", "files")}
    digest = hashlib.sha256(json.dumps(fields, sort_keys=True).encode())
    for path in files.values():
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    sizes = {name: path.stat().st_size for name, path in files.items()}
    manifest = {"format": FORMAT, **fields, "fingerprint": digest.hexdigest(), "files": sizes}
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1))


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
