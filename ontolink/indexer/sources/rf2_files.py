"""Finds the files of an RF2 release, in a folder or a zip."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp

from ontolink.errors import OntologyError

_KINDS = {
    "concept": "sct2_Concept_",
    "description": "sct2_(?:Description|TextDefinition)_",
    "relationship": "sct2_Relationship_",
    "stated": "sct2_StatedRelationship_",
    "language": r"der2_cRefset_[^_]*Language",
    "association": r"der2_cRefset_[^_]*Association",
}
_RELEASE_TYPES = ("snapshot", "full", "delta")
_NAME = re.compile(
    f"x?(?:{'|'.join(f'(?P<{kind}>{start})' for kind, start in _KINDS.items())})"
    r"[^_]*?(?P<type>snapshot|full|delta)[^_]*_.+\.txt",
    re.IGNORECASE,
)


def release_files(source: Path, scratch: Path, first: bool) -> list[tuple[str, Path]]:
    """The kind and path of each file that is needed. Those of a zip are unpacked into `scratch`."""
    if source.is_dir():
        names = (path.relative_to(source).as_posix() for path in source.rglob("*") if path.is_file())
        return [(kind, source / name) for kind, name in _choose(names, source, first)]
    try:
        with zipfile.ZipFile(source) as archive:
            files = []
            for kind, name in _choose(archive.namelist(), source, first):
                files.append((kind, Path(mkdtemp(dir=scratch), _base(name))))
                with archive.open(name) as packed, files[-1][1].open("wb") as unpacked:
                    shutil.copyfileobj(packed, unpacked)
            return files
    except (OSError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise OntologyError(f"{source} cannot be unpacked: {error}") from error


def _base(name: str) -> str:
    return PurePosixPath(name.replace("\\", "/")).name


def _choose(names: Iterable[str], source: Path, first: bool) -> list[tuple[str, str]]:
    """Of each file the snapshot, or else the full history, or else the delta."""
    found = []
    for name in names:
        if match := _NAME.fullmatch(_base(name)):
            kind = next(kind for kind in _KINDS if match[kind])
            content = match.string[: match.start("type")] + match.string[match.end("type") :]
            found.append((content, _RELEASE_TYPES.index(match["type"].lower()), kind, name))
    best: dict[str, tuple[str, str]] = {}
    for content, _, kind, name in sorted(found):
        best.setdefault(content, (kind, name))
    if not best:
        raise OntologyError(
            f"{source} is not an RF2 release: it has no file like sct2_Concept_Snapshot_INT_20250101.txt. "
            "For another kind of ontology, name its file."
        )
    if first and all(_RELEASE_TYPES[order] == "delta" for _, order, _, _ in found):
        raise OntologyError(f"{source} is a delta release. Name the snapshot or full release that it changes first.")
    inferred = any(kind == "relationship" for kind, _ in best.values())
    return [
        ("relationship" if kind == "stated" else kind, name)
        for kind, name in best.values()
        if kind != "stated" or not inferred
    ]
