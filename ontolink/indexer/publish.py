"""Put a finished index folder in place, whole or not at all."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ontolink.errors import InputError, OntologyError
from ontolink.files import replacing
from ontolink.indexer.index import FORMAT, MANIFEST, read_manifest
from ontolink.indexer.integrity import described, fingerprint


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
    sizes = {name: path.stat().st_size for name, path in _files(folder).items() if name != MANIFEST}
    manifest = {
        "format": FORMAT,
        **described(fields),
        "fingerprint": fingerprint(folder, sizes, fields),
        "files": sizes,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1))


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}
