"""Find clinical findings in notes and link them to ontology concepts."""

from typing import TYPE_CHECKING

from ontolink.environment import prepare_environment
from ontolink.errors import OntolinkError, missing_extra
from ontolink.records import Candidate, Mention, Note

if TYPE_CHECKING:
    from ontolink.linker.linker import Linker

__all__ = ["Candidate", "Linker", "Mention", "Note", "OntolinkError"]
__version__ = "0.1.0"

prepare_environment()


def __getattr__(name: str) -> object:
    """Import the linker, and with it NumPy and FAISS, only when it is asked for."""
    if name == "Linker":
        try:
            from ontolink.linker.linker import Linker
        except ModuleNotFoundError as error:
            raise ModuleNotFoundError(missing_extra(error) or error.msg, name=error.name) from None
        return Linker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
