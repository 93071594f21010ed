"""Find clinical findings in notes and link them to ontology concepts."""

from typing import TYPE_CHECKING

from ontolink.errors import OntolinkError
from ontolink.records import Candidate, Mention, Note

if TYPE_CHECKING:
    from ontolink.linker.linker import Linker

__all__ = ["Candidate", "Linker", "Mention", "Note", "OntolinkError"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    """Import the linker, and with it NumPy and FAISS, only when it is asked for."""
    if name == "Linker":
        from ontolink.linker.linker import Linker

        return Linker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
