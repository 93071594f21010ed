"""Compile the linker's kernels while an index is being built, so that the first note need not wait for it.

Numba compiles on first use and keeps the result on disk. Linking one note against a tiny index does all of it.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def compile_in_background() -> Iterator[None]:
    """If it fails or is cut short, the first note does the rest."""
    quiet = subprocess.DEVNULL
    with (
        tempfile.TemporaryDirectory() as scratch,  # Windows lets it go only when the job has ended.
        subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, scratch], stdin=quiet, stdout=quiet, stderr=quiet
        ) as job,
    ):
        try:
            yield
        except BaseException:
            job.terminate()
            raise


def _link_once(scratch: Path) -> None:
    from ontolink import Linker
    from ontolink.indexer.build import build_index
    from ontolink.indexer.ontology import Concept, Ontology

    concepts = {label: Concept(label, label) for label in ("short neck", "wide neck")}
    index = build_index(Ontology("sample", "", "", concepts), scratch / "index")
    Linker(index.folder, fast=True).link("Short neck.")


if __name__ == "__main__":
    _link_once(Path(sys.argv[1]))
