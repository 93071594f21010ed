"""The files of notes in a folder, and the patients whose folders they are in."""

import os
import re
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from ontolink.errors import InputError, InputWarning
from ontolink.formats.source import STDIN, stem_of, suffix_of
from ontolink.formats.target import MARKER

_NO_NOTES = re.compile(
    r"\..*|~\$.*|~.*\.tmp|.*~|__MACOSX|thumbs\.db|desktop\.ini"  # hidden files, and those of editors and systems
    r"|_SUCCESS|_(started|committed)_.*|_(common_|spark_)?metadata|_temporary|_delta_log|.*\.crc"  # Spark's
    r"|.*\.(ann|ann\.gz|conf|dtd|key|duckdb(\..*)?)",  # labels, the settings of annotation tools, and run stores
    re.IGNORECASE,
)
# A name such as patient-007, MRN12345 or, in a partitioned table, patient_id=7.
_ONE_PATIENT = re.compile(
    r"(?:(?:patient|person|subject)_?id|mrn)=(.+)"
    r"|(?:patient|proband|mrn)[ _-]?(?:id)?[ _-]?(?!(?:19|20)\d\d$)[a-z]?\d+",
    re.IGNORECASE,
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class File(NamedTuple):
    """`id` is that of its note, if it holds one. A file that is not `named` was found in a folder."""

    path: Path
    id: str
    patient: str | None
    named: bool


class Finder:
    """Lists the files under each path that the user names.

    With `patient_folders`, each folder inside a named one is a patient's. Without, only a folder whose name says so.
    """

    def __init__(self, skip: set[Path], patient_folders: bool, with_results: bool) -> None:
        self._skip, self._patient_folders, self._with_results = skip, patient_folders, with_results
        self._folders: dict[str, Path] = {}

    def files(self, path: Path) -> Iterator[File]:
        if path == STDIN:
            yield File(path, "stdin", None, True)
        elif not path.is_dir():
            if suffix_of(path) == ".ann":
                path = path.with_name(path.name.replace(".ann", ".txt"))
            yield self._file(path, path.parent, True, flat=True)
        else:
            root = path / "Text" if is_gsc(path) else path
            flat = self._patient_folders and not any(entry.is_dir() for entry in self._entries(root))
            yield from (self._file(file, root, False, flat) for file in self._walk(root, ()))

    def _entries(self, folder: Path) -> Iterator[Path]:
        real = folder.resolve()
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            raise InputError(f"{folder}: {error.strerror}") from None
        for name in names:
            if _NO_NOTES.fullmatch(name) or real / name in self._skip or (name == "Annotations" and is_gsc(folder)):
                continue
            yield folder / name

    def _walk(self, folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
        real = folder.resolve()
        if real in above:
            return
        for path in self._entries(folder):
            if not path.is_dir():
                if path.is_file() or not path.exists():
                    yield path
            elif self._with_results or not os.path.exists(path / MARKER):
                yield from self._walk(path, (*above, real))
            else:
                warn_of_results(path)

    def _file(self, path: Path, root: Path, named: bool, flat: bool) -> File:
        """In a `flat` root, which has no folders, the root is the patient's."""
        inside = path.relative_to(root)
        id, folders = stem_of(inside), [root / folder for folder in reversed(inside.parents[:-1])]
        if not self._patient_folders:
            said = (f for f in (*reversed(folders), root) if _ONE_PATIENT.fullmatch(f.name))
            return File(path, id, self._patient(next(said, None)), named)
        if flat:
            patient = self._patient(root)
            return File(path, f"{patient}/{id}", patient, named)
        if not folders:
            warnings.warn(f"{root}: the files beside the patients' folders have no patient", InputWarning, stacklevel=1)
        return File(path, id, self._patient(folders[0] if folders else None), named)

    def _patient(self, folder: Path | None) -> str | None:
        """Two folders of one name may be two people's, so the second is known by its path."""
        if folder is None:
            return None
        whole = Path(os.path.abspath(folder))
        if (said := _ONE_PATIENT.fullmatch(whole.name)) and said[1]:
            return None if said[1] == _NULL_PARTITION else unquote(said[1])
        first = self._folders.setdefault(whole.name, whole)
        if first == whole:
            return whole.name
        warnings.warn(f"{folder}: taken for another patient than {first}", InputWarning, stacklevel=1)
        return folder.as_posix()


def is_gsc(folder: Path) -> bool:
    return (folder / "Text").is_dir() and (folder / "Annotations").is_dir()


def warn_of_results(path: Path) -> None:
    warnings.warn(f"{path}: passed over as the results of a run; name it to read it", InputWarning, stacklevel=1)
