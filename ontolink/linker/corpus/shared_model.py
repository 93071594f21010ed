"""One process's model, asked by others. A GPU has room for one engine, which many workers keep busy."""

import pickle
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from ontolink.errors import ModelError, OntolinkError, withholding_text
from ontolink.llm.base import Claim, Model, Question, judged

Call = tuple[str, tuple[Any, ...], dict[str, Any]]
"""The name of a method, and its arguments."""


def outcome(call: Callable[[], object], where: str) -> bytes:
    """A call's result or its error, as a value for `result`. Ray would write a raised error to its logs."""
    try:
        with withholding_text(where):
            return pickle.dumps(call())
    except (OntolinkError, OSError) as error:
        return pickle.dumps(error)


def result(packed: bytes) -> Any:
    if isinstance(value := pickle.loads(packed), Exception):
        raise value
    return value


def answer(model: Model | None, call: Call) -> bytes:
    """The outcome of a `SharedModel`'s call. Without a model, its name is None."""
    method, args, options = call
    if model is None or method == "name":
        return pickle.dumps(model and model.name)
    asked = (lambda claims: judged(model, claims)) if method == "judge" else getattr(model, method)
    return outcome(lambda: asked(*args, **options), "in the shared model")


class SharedModel:
    """A `Model` whose calls are sent to the process that has it, and are answered there by `answer`."""

    def __init__(self, name: str, send: Callable[[Call], bytes]) -> None:
        self.name, self._send = name, send

    @classmethod
    def behind(cls, send: Callable[[Call], bytes]) -> "SharedModel | None":
        """None if the other process has no model."""
        name = result(send(("name", (), {})))
        return name and cls(name, send)

    def choose(self, questions: Sequence[Question]) -> list[tuple[float, ...]]:
        return list(result(self._send(("choose", (questions,), {}))))

    def judge(self, claims: Sequence[Claim]) -> list[tuple[float, ...]]:
        return list(result(self._send(("judge", (claims,), {}))))

    def generate(self, prompts: Sequence[str], **options: Any) -> list[str]:
        return list(result(self._send(("generate", (prompts,), options))))

    def close(self) -> None:
        """The process that has the model closes it."""


def serve(model: Model | None, pipe: Connection) -> None:
    """Answer the calls that come down a pipe, in a thread, until the other end closes."""

    def loop() -> None:
        with pipe, suppress(EOFError, OSError):
            while True:
                pipe.send_bytes(answer(model, pipe.recv()))

    threading.Thread(target=loop, daemon=True).start()


def through(pipe: Connection) -> Callable[[Call], bytes]:
    """Sends calls to the process that serves the pipe's other end."""
    lock = threading.Lock()

    def send(call: Call) -> bytes:
        try:
            with lock:
                pipe.send(call)
                return pipe.recv_bytes()
        except (EOFError, OSError):
            raise ModelError("The process that ran the model was killed. Memory may have run out.") from None

    return send
