"""What the commands that start a server share."""

import argparse
import os
import re
import secrets
import signal
from contextlib import suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ontolink.cli.options import settings_from
from ontolink.cli.output import say
from ontolink.errors import InputError, OntolinkError

if TYPE_CHECKING:
    from socket import socket

    from fastapi import FastAPI

    from ontolink import Linker

TOKEN_VARIABLE = "ONTOLINK_TOKEN"


def require_extra(command: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise OntolinkError(f'`ontolink {command}` needs the serve extra. In the checkout: pip install ".[serve]"')


def port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def token() -> str:
    """The user's token, or else a new one."""
    chosen = os.environ.get(TOKEN_VARIABLE, "").strip() or secrets.token_urlsafe(24)
    if not re.fullmatch("[!-~]+", chosen):
        raise InputError(f"{TOKEN_VARIABLE} goes into a header, so it must be ASCII without spaces")
    return chosen


def open_linker(args: argparse.Namespace) -> "Linker":
    from ontolink import Linker

    linker = Linker.from_settings(settings_from(args))
    for notice in linker.notices:
        say(notice)
    return linker


def serve_until_stopped(app: "FastAPI", listener: "socket") -> None:
    """Ctrl-C is the usual way to stop a server, so it is no failure. A service manager's SIGTERM does the same."""
    from ontolink.servers.web import server_for

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server_for(app).run([listener])
