"""Reports of unexpected errors that are safe to show: a library's message may quote the text it was given."""

import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from ontolink.errors import OntolinkError


@contextmanager
def withholding_text(where: str) -> Iterator[None]:
    """Replace an unexpected error by an OntolinkError that has its type and its traceback, but not its message."""
    try:
        yield
    except (OntolinkError, OSError):
        raise
    except MemoryError:
        raise OntolinkError(f"Memory ran out {where}.") from None
    except Exception as error:
        if os.environ.get("ONTOLINK_DEBUG"):
            raise
        frames = "".join(traceback.format_tb(error.__traceback__))
        raise OntolinkError(
            f"ontolink has a fault: {type(error).__name__} {where}, at\n{frames}"
            "Its message is withheld because it may hold note text. ONTOLINK_DEBUG=1 shows it."
        ) from None
