"""Reports of unexpected errors that are safe to show: a library's message may quote the text it was given."""

import traceback


def crash_report(error: BaseException) -> str:
    """Where an error arose and of what type it is, without its message."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    return (
        f"ontolink has a fault: {type(error).__name__} at\n{frames}"
        "Its message is withheld because it may hold note text. ONTOLINK_DEBUG=1 shows it."
    )
