"""The errors and warnings that ontolink raises. No message holds note text."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager


class OntolinkError(Exception):
    """The root of all errors. The message names the cause and, where there is one, the fix."""


class InputError(OntolinkError):
    """A note, file or option cannot be used as given."""


class OntologyError(OntolinkError):
    """An ontology or an index cannot be read or built."""


class ModelError(OntolinkError):
    """A model cannot be loaded or reached, or does not keep to its constraint."""


class StoreError(OntolinkError):
    """A run store cannot be opened or written."""


class InputWarning(UserWarning):
    """Part of a file was not read, or may have been misread."""


class OntologyWarning(UserWarning):
    """An ontology has a defect that was worked around."""


class DeviceWarning(UserWarning):
    """A GPU is present and cannot be used."""


def missing_extra(error: BaseException) -> str | None:
    """What to install, if this error comes from an install with neither the `cpu` nor the `gpu` extra."""
    if isinstance(error, ModuleNotFoundError) and error.name == "faiss":
        return 'FAISS is not installed. Install "ontolink[cpu]", or "ontolink[gpu]" for an NVIDIA GPU.'
    return None


@contextmanager
def withholding_text(where: str) -> Iterator[None]:
    """Replace an unexpected error by an OntolinkError that has its type and its traceback, but not its message.

    A library's message may quote the text that it was given.
    """
    try:
        yield
    except (OntolinkError, OSError):
        raise
    except MemoryError:
        raise OntolinkError(f"Memory ran out {where}.") from None
    except Exception as error:
        if advice := missing_extra(error):
            raise InputError(advice) from None
        if os.environ.get("ONTOLINK_DEBUG"):
            raise
        frames = "".join(traceback.format_tb(error.__traceback__))
        raise OntolinkError(
            f"ontolink has a fault: {type(error).__name__} {where}, at\n{frames}"
            "Its message is withheld because it may hold note text. ONTOLINK_DEBUG=1 shows it."
        ) from None
