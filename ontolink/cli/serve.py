"""`ontolink serve`: the linker as a REST service."""

import argparse
import ipaddress
import os
import re

from ontolink.cli import serving
from ontolink.cli.options import add_linker_options
from ontolink.cli.output import say


def add_parser(subparsers: argparse._SubParsersAction) -> None:
    parser = subparsers.add_parser(
        "serve",
        help="link notes over HTTP",
        description="Run a REST service that links notes. /openapi.json describes it.",
        epilog=f"Clients send `Authorization: Bearer TOKEN`. The token is {serving.TOKEN_VARIABLE}, or else is made "
        "and printed.",
    )
    parser.add_argument(
        "--port", type=serving.port, default=8750, metavar="N", help="0 is any free one (default: %(default)s)"
    )
    parser.add_argument(
        "--host", default="127.0.0.1", metavar="ADDRESS", help="where to listen (default: this machine only)"
    )
    parser.add_argument(
        "--allow-host",
        action="append",
        default=[],
        type=_host_name,
        metavar="NAME",
        help="a further name that clients or a proxy call the service by; may be repeated",
    )
    add_linker_options(parser)
    parser.set_defaults(run=run)


def _host_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+|\[[\da-fA-F:.]+\]", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a host's name or address; leave out the scheme and port")
    return text


def run(args: argparse.Namespace) -> int:
    serving.require_extra("serve", "fastapi", "uvicorn")
    from ontolink.servers.rest import service
    from ontolink.servers.web import Access, listen, url_host, url_of

    access = Access(serving.token(), (url_host(args.host), *args.allow_host))
    with listen(args.host, args.port) as listener, serving.open_linker(args) as linker:
        linker.link("Ready.")  # What loads on first use loads now.
        app = service(linker, access)
        if not ipaddress.ip_address(listener.getsockname()[0]).is_loopback:
            say("warning: other machines can connect, and notes travel unencrypted unless a proxy adds TLS")
        if not os.environ.get(serving.TOKEN_VARIABLE, "").strip():
            print(f"Token: {access.token}")
        print(f"Listening on {url_of(listener)}", flush=True)
        serving.serve_until_stopped(app, listener)
    return 0
