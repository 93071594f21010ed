"""HTTP to the servers that the user named, and to no other host."""

import math
import os
import re
import ssl
import threading
from collections.abc import Sequence
from itertools import count, cycle, islice, repeat
from typing import Any, cast

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from ontolink.errors import ModelError

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 30.0
CONNECT_SECONDS = 10.0
KEY_VARIABLES = ("ONTOLINK_API_KEY", "VLLM_API_KEY")

_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}


class _PassingError(Exception):
    """A failure that another attempt may not meet. It counts as `cost` attempts, and the server may ask for a wait."""

    def __init__(self, message: str, cost: int = 1, wait: float | None = None) -> None:
        super().__init__(message)
        self.cost, self.wait = cost, wait


class Connection:
    """Takes turns among base URLs, and tries a failed request again on the next.

    Proxies in the environment are ignored and redirects are refused. A server's own messages may quote a prompt, so
    they are shown only for a request marked `public`.
    """

    def __init__(self, urls: Sequence[str], size: int) -> None:
        self.urls = urls
        self._turns = count()
        self._client = httpx.Client(
            headers=_authorization(),
            limits=httpx.Limits(max_connections=size, max_keepalive_connections=size, keepalive_expiry=4),
            verify=ssl.create_default_context(),
            trust_env=False,
            follow_redirects=False,
        )

    def send(
        self,
        path: str,
        body: dict[str, Any] | None,
        *,
        seconds: float,
        url: str | None = None,
        attempts: int = ATTEMPTS,
        public: bool = False,
        given_up: threading.Event | None = None,
    ) -> Any:
        """The JSON that a POST of `body` brings, or a GET where there is no body. A time-out counts as two attempts."""
        if self._client.is_closed:
            raise ModelError("The model has been closed.")
        bases = repeat(url) if url else islice(cycle(self.urls), next(self._turns) % len(self.urls), None)
        given_up, costs = given_up or threading.Event(), []

        def spent(state: RetryCallState) -> bool:
            costs.append(_failure(state).cost)
            return sum(costs) >= attempts

        def sleep(seconds: float) -> None:
            given_up.wait(seconds)

        def attempt() -> Any:
            if given_up.is_set():
                raise ModelError("The request was given up.")
            return self._request(next(bases), path, body, seconds, public)

        passing = retry_if_exception_type(_PassingError)
        try:
            return Retrying(retry=passing, stop=spent, wait=_pause, sleep=sleep, reraise=True)(attempt)
        except _PassingError as error:
            raise ModelError(str(error)) from None

    def close(self) -> None:
        self._client.close()

    def _request(self, base: str, path: str, body: dict[str, Any] | None, seconds: float, public: bool) -> Any:
        """One attempt. A library's error may hold what was sent or received, so none is chained."""
        server = f"The model server at {base}"
        timeout = httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS))
        try:
            response = self._client.request("POST" if body else "GET", base + path, json=body, timeout=timeout)
            if response.is_success:
                return response.json()
        except httpx.ConnectError as error:
            advice = "Check the URL, and that the server is running"
            raise _PassingError(f"{server} cannot be reached ({error}). {advice}.") from None
        except httpx.TimeoutException:
            advice = "Raise ONTOLINK_TIMEOUT or lower ONTOLINK_CONCURRENCY"
            raise _PassingError(f"{server} did not answer in {seconds:.3g} seconds. {advice}.", cost=2) from None
        except httpx.RequestError as error:
            raise _PassingError(f"{server} broke off the connection ({type(error).__name__}).") from None
        except (ValueError, RecursionError):
            raise _PassingError(f"{server} answered with something other than JSON.") from None
        message, asked = f"{server} {_explain(response, body, public)}.", response.headers.get("Retry-After", "")
        if response.status_code not in _PASSING_STATUSES:
            raise ModelError(message)
        raise _PassingError(message, wait=min(float(asked), LONGEST_WAIT_SECONDS) if asked.isdecimal() else None)


def _failure(state: RetryCallState) -> _PassingError:
    assert state.outcome is not None
    return cast(_PassingError, state.outcome.exception())


def _pause(state: RetryCallState) -> float:
    asked = _failure(state).wait
    return wait_exponential(multiplier=FIRST_WAIT_SECONDS)(state) if asked is None else asked


def base_url(text: str) -> str:
    """A server's URL without a closing slash, with /v1 added where it has no path."""
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or not 0 <= (url.port or 0) < 2**16:
        raise ModelError("A model server's URL looks like http://127.0.0.1:8000/v1. Separate several with commas.")
    if url.userinfo or url.query:
        raise ModelError(f"A model server's URL is stored with each run. Put its key in {KEY_VARIABLES[0]} instead.")
    return str(url.copy_with(path=url.path.rstrip("/") or "/v1"))


def positive_setting(variable: str, default: float) -> float:
    """A number from the environment."""
    try:
        value = float(os.environ.get(variable) or default)
    except ValueError:
        value = math.nan
    if not 0 < value < 1e6:
        raise ModelError(f"{variable} must be a positive number under a million.")
    return value


def _authorization() -> dict[str, str]:
    for variable in KEY_VARIABLES:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise ModelError(f"{variable} holds a character that an API key cannot have.")
            return {"Authorization": f"Bearer {key}"}
    return {}


def _explain(response: httpx.Response, body: dict[str, Any] | None, public: bool) -> str:
    status = f"answered HTTP {response.status_code}"
    if response.status_code in (401, 403):
        return f"{status}. Put its API key in {KEY_VARIABLES[0]}"
    if 300 <= response.status_code < 400:
        return f"{status}, a redirect. Notes go only to the host that you name, so give the final URL"
    if response.status_code == 404:
        return f"{status}. Check that the URL ends in /v1, and that the model is still served"
    if "input_tokens" in response.text or "maximum context length" in response.text:
        return f"{status}: a prompt is too long. Serve the model with a larger --max-model-len"
    if public:
        return f"{status}: {response.text[:300]!r}"
    field = re.search(r'"param": ?"(\w+)"', response.text)
    if field and field[1] in (body or {}):
        return f"{status}: it refuses the value of `{field[1]}`"
    return f"{status}. Its message is not shown, since it may quote a note"
