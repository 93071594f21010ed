"""What tests need in order to run on Windows too."""

import sys

import pytest

WINDOWS = sys.platform == "win32"

posix_only = pytest.mark.skipif(WINDOWS, reason="it needs the signals, limits, pipes or permissions of POSIX")


def is_private(path):
    """Whether only its owner may use a file. On Windows that is up to its folder."""
    return WINDOWS or path.stat().st_mode & 0o077 == 0
