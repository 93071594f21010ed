"""Writing a run's results, and making sure beforehand that no input will be written over."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from ontolink.errors import InputError
from ontolink.formats.source import STDIN
from ontolink.formats.target import is_stream, text_file
from ontolink.formats.writing import write_run
from ontolink.linker.corpus.worker import Task


def write_batches(
    outputs: Iterable[Any], out: Path | None, format: str, task: Task, description: Mapping[str, Any]
) -> None:
    """Write what `Task.render` made of each batch. A file appears only once the last batch is in it."""
    if task.as_lines:
        try:
            with text_file(out) as file:
                file.writelines(outputs)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise InputError(f"Cannot write {out or 'standard output'}: {error.strerror or error}.") from None
        return
    write_run(chain.from_iterable(outputs), out, description, format=format, keep_text=task.keep_text)


def parts_folder(out: Path) -> Path:
    """Where Ray's workers keep their parts of an output until it is whole."""
    out = out.resolve()
    return out.with_name(f".{out.name[:100]}.parts")


def discard_parts(out: Path) -> None:
    """Remove them, unless a run is at work there."""
    if not is_stream(out) and (folder := parts_folder(out)).is_dir():
        from filelock import FileLock

        with suppress(OSError):
            with FileLock(folder / "lock", timeout=0):
                pass  # Windows removes no file that is held.
            shutil.rmtree(folder)


def protect_inputs(inputs: Sequence[Path], out: Path | None, db: Path | None) -> None:
    """Refuse an output or a store that is an input under any name, or that would replace a file in an input folder."""
    if out and db and (db.resolve().is_relative_to(out.resolve()) or _same(_file(out), _file(db))):
        raise InputError(f"The output {out} would replace the store. Choose another --out or --db.")
    targets = {"The output": _file(out or sys.stdout), "The store": _file(db) if db else None}
    for path in inputs:
        pair = [path.with_suffix(".txt"), path.with_suffix(".ann")] if path.suffix in (".txt", ".ann") else [path]
        for name, target in targets.items():
            if any(_same(target, _file(sys.stdin if each == STDIN else each)) for each in pair):
                raise InputError(f"{name} would overwrite the input {path}. Choose another place for it.")
        if db and path.is_dir() and _lies_in(db, path) and not db.stat().st_size:  # It would be made into a store.
            raise InputError(f"The store {db} would overwrite a file in the input {path}. Choose another --db.")
        if out and path != STDIN:
            if path.resolve().is_relative_to(out.resolve()):
                raise InputError(f"The output {out} would overwrite the input {path}. Choose another --out.")
            if path.is_dir() and _lies_in(out, path) and not _was_written(out, db):
                raise InputError(f"The output {out} would overwrite a file in the input {path}. Choose another --out.")


def _file(source: Path | IO[str]) -> os.stat_result | None:
    """What identifies a regular file, if this is one."""
    with suppress(OSError, ValueError):
        found = os.stat(source if isinstance(source, Path) else source.fileno())
        return found if stat.S_ISREG(found.st_mode) else None
    return None


def _same(one: os.stat_result | None, other: os.stat_result | None) -> bool:
    return one is not None and other is not None and os.path.samestat(one, other)


def _lies_in(out: Path, folder: Path) -> bool:
    """Whether `out` exists and would be read with the folder, which may link to it."""
    if not out.exists():
        return False
    real = out.resolve()
    links = (path for path in folder.rglob("*") if path.is_symlink())
    return any(real.is_relative_to(place.resolve()) for place in chain([folder], links))


def _was_written(out: Path, db: Path | None) -> bool:
    from ontolink.store import Store

    runs = Store(db, create=False).runs(kind="link") if db and db.exists() else []
    return any(run.status == "complete" and run.description.get("output") == str(out.resolve()) for run in runs)
