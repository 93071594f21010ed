"""What the service and the review page share: who may ask, how errors are told, and the listening socket."""

import logging
import os
import secrets
import socket
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.datastructures import Headers
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ontolink import __version__
from ontolink.errors import InputError, ModelError, OntolinkError, withholding_text
from ontolink.records import JSON

MAX_REQUEST_BYTES = 16 * 2**20
LOOPBACK = ("127.0.0.1", "localhost", "[::1]")

_HEADERS = [
    (b"cache-control", b"no-store"),
    (
        b"content-security-policy",
        b"default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; object-src 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Access:
    """The token that clients must send, and the names that they may call the server by, besides the loopback's."""

    token: str
    hosts: tuple[str, ...] = ()


def make_app(access: Access, public: Collection[str], **options: Any) -> FastAPI:
    """An app on which every path but the `public` ones needs the token. `options` go to FastAPI."""
    app = FastAPI(
        version=__version__,
        docs_url=None,  # These two pages load their scripts from the internet.
        redoc_url=None,
        max_body_size=MAX_REQUEST_BYTES,
        # FastAPI's telemetry would hand requests and error messages to any collector that the machine has.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        exception_handlers={RequestValidationError: _invalid},
        **options,
    )
    app.add_middleware(_Guard, token=access.token, public=frozenset(public))
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[*LOOPBACK, *access.hosts], www_redirect=False)
    return app


def answer(content: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(JSON.encode(content), status, headers, "application/json")


async def _invalid(_: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer repeats the input, which would put notes into the client's logs."""
    return answer({"detail": [{key: each[key] for key in ("loc", "msg", "type")} for each in error.errors()[:20]]}, 422)


@dataclass
class _Guard:
    """Refuses a request before its body is read, and keeps the messages of unexpected errors out of the log."""

    app: ASGIApp
    token: str
    public: frozenset[str]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        try:
            with withholding_text("while answering a request"):
                await (self._refusal(scope) or self.app)(scope, receive, send_with_headers)
        except (OntolinkError, OSError) as error:
            status = 422 if isinstance(error, InputError) else 502 if isinstance(error, ModelError) else 500
            if status >= 500:
                _log.error("ontolink: error: %s", error)
            await answer({"detail": str(error)}, status)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        if "origin" in headers and headers["origin"].partition("://")[2].lower() != headers["host"].lower():
            return answer({"detail": "Pages of other origins may not use this server."}, 403)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        known = scheme.lower() == "bearer" and secrets.compare_digest(token.strip().encode(), self.token.encode())
        if known or scope["path"] in self.public:
            return None
        detail = "Send the server's token in the header `Authorization: Bearer TOKEN`."
        return answer({"detail": detail}, 401, {"www-authenticate": "Bearer"})


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is any free one. Clients that connect before the server runs wait for it."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "the address is unknown"
        raise InputError(f"cannot listen on {host}, port {port}: {reason}. Choose another with --port.") from None
    # asyncio does not set this on a socket made so, and every answer would then wait 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_host(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://{url_host(host)}:{port}"


def server_for(app: FastAPI) -> uvicorn.Server:
    """Run it with `.run([listener])`. It logs no request."""
    config = uvicorn.Config(
        app,
        log_config=None,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    return uvicorn.Server(config)
