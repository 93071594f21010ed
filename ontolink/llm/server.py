"""The back end that asks a running vLLM server, through its chat completions API."""

import math
import threading
from collections import defaultdict
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from typing import Any

from ontolink.errors import ModelError
from ontolink.llm.backend import PROBE_CHOICES, TOP_LOGPROBS, Backend, Completion, Request, probe_request
from ontolink.llm.connection import CONNECT_SECONDS, Connection, base_url, positive_setting
from ontolink.llm.prompts import TEMPLATE_OPTIONS, chat, end_of_thought
from ontolink.llm.weights import Adapter, full_name

DEFAULT_CONCURRENCY = 64
DEFAULT_TIMEOUT_SECONDS = 120
QUESTIONS_PER_REQUEST = 16
TOKENS_PER_TIMEOUT = 64

_MALFORMED = (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError)


class ServerModel(Backend):
    """One model on one or more servers, each of which has shown that it keeps to a constraint.

    `spec` is base URLs separated by commas, and may end in `#name` to pick among the models that they serve.
    ONTOLINK_CONCURRENCY bounds the prompts in flight for each server, and ONTOLINK_TIMEOUT the wait for an answer.
    """

    def __init__(self, spec: str, adapter: Adapter | None = None) -> None:
        addresses, _, wanted = spec.partition("#")
        urls = sorted({base_url(address) for address in addresses.split(",")})
        self._in_flight = math.ceil(positive_setting("ONTOLINK_CONCURRENCY", DEFAULT_CONCURRENCY)) * len(urls)
        self._seconds = positive_setting("ONTOLINK_TIMEOUT", DEFAULT_TIMEOUT_SECONDS)
        self._adapter = adapter
        self._connection = Connection(urls, self._in_flight)
        try:
            served = {self._served(url, wanted.strip()) for url in urls}
            if len(served) > 1:
                raise ModelError(f"The servers at {', '.join(urls)} do not serve the same model.")
            self._model, self._tuned_model, weights = served.pop()
            self.takes_batches = all([self._probe(url) for url in urls])  # noqa: C419 (every server is probed)
        except BaseException:
            self.close()
            raise
        self.name = full_name(f"{weights} at {','.join(urls)}", adapter)

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        size = 1
        if self.takes_batches and requests[0].choice is not None:
            size = max(1, min(QUESTIONS_PER_REQUEST, self._in_flight // (4 * len(self._connection.urls))))
        alike = defaultdict(list)
        for at, request in enumerate(requests):
            alike[tuple(request.choice.items) if request.choice else None].append(at)
        groups = [same[start : start + size] for same in alike.values() for start in range(0, len(same), size)]
        given_up = threading.Event()

        def ask(group: list[int]) -> dict[int, Completion]:
            return dict(zip(group, self._ask([requests[at] for at in group], given_up=given_up), strict=True))

        answers: dict[int, Completion] = {}
        # Unlike an executor, this pool does not wait for the other requests after a failure or an interrupt.
        with ThreadPool(min(len(groups), self._in_flight // size)) as pool:
            try:
                for part in pool.imap_unordered(ask, groups):
                    answers |= part
            finally:
                given_up.set()
        return [answers[at] for at in range(len(requests))]

    def close(self) -> None:
        self._connection.close()

    def _ask(self, requests: Sequence[Request], **how: Any) -> list[Completion]:
        return read_answers(self._send(requests, **how), len(requests))

    def _send(self, requests: Sequence[Request], fields: dict[str, Any] | None = None, **how: Any) -> Any:
        """Send one request, for prompts that differ in nothing else."""
        first, chats = requests[0], [chat(request.prompt) for request in requests]
        body = {
            "model": self._tuned_model if self._adapter and self._adapter.applies_to(first) else self._model,
            "messages": chats if len(chats) > 1 else chats[0],
            "chat_template_kwargs": TEMPLATE_OPTIONS,
            **first.sampling(),
            **(fields or {}),
        }
        if constraint := first.constraint():
            body["structured_outputs"] = constraint
        if first.choice is not None:
            body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
        path = "/chat/completions/batch" if len(chats) > 1 else "/chat/completions"
        seconds = self._seconds * (1 + first.max_tokens // TOKENS_PER_TIMEOUT)
        return self._connection.send(path, body, seconds=seconds, **how)

    def _served(self, url: str, wanted: str) -> tuple[str, str | None, str]:
        """The names under which a server has the model and the adapter, and what it says the weights are."""
        seconds = min(self._seconds, CONNECT_SECONDS)
        listing = self._connection.send("/models", None, seconds=seconds, url=url, public=True)
        try:
            cards = {str(card["id"]): card for card in listing["data"]}
            model = wanted or [name for name, card in cards.items() if not card.get("parent")][0]  # noqa: RUF015
        except _MALFORMED:
            raise ModelError(f"{url}/models does not list any model. Is it a vLLM server?") from None
        if model not in cards:
            raise ModelError(f"The model server at {url} has no {model!r}. It serves {', '.join(cards)}.")
        weights = " ".join(dict.fromkeys([model, str(cards[model].get("root") or model)]))
        if self._adapter is None:
            return model, None, weights
        folder = self._adapter.folder
        for name, card in cards.items():
            if card.get("root") == str(folder):
                return model, name, weights
        if folder.name not in cards:
            raise ModelError(
                f"The model server at {url} does not serve the adapter. "
                f"Start it with: --enable-lora --lora-modules {folder.name}={folder}"
            )
        return model, folder.name, weights

    def _probe(self, url: str) -> bool:
        """Refuse a server that ignores constraints or must think first, and say whether it takes batches."""
        request = probe_request()
        response = self._send([request], {"return_prompt_text": True}, url=url, public=True)
        (answer,) = read_answers(response, 1)
        if answer.thought or end_of_thought(str(response.get("prompt_text"))):
            raise ModelError(
                f"The model at {url} always thinks before it answers, so its first token is no answer. Serve a model "
                "that need not think, or give --model this one's name or folder: ontolink then skips the thought."
            )
        if answer.text.strip() not in PROBE_CHOICES:
            raise ModelError(
                f"The model server at {url} ignores the constraint in `structured_outputs`, so it could answer "
                "anything. Use vLLM 0.32 or newer, with nothing in between that drops the field."
            )
        try:
            answers = self._ask([request, request], url=url, attempts=1)
        except ModelError:
            return False
        return all(answer.text.strip() in PROBE_CHOICES and answer.logprobs for answer in answers)


def read_answers(body: Any, expected: int) -> list[Completion]:
    """The answers in a chat completion, in the order of their prompts."""
    try:
        choices = {choice.get("index", 0): choice for choice in body["choices"]}
        return [_read_answer(choices[index]) for index in range(expected)]
    except _MALFORMED:
        raise ModelError("The model server's answer is not a complete chat completion.") from None


def _read_answer(choice: Any) -> Completion:
    reason = choice.get("finish_reason")
    text = choice["message"]["content"]
    if reason in ("abort", "error", "content_filter") or not isinstance(text, str | None):
        raise ValueError("no answer")
    listed = []
    if tokens := (choice.get("logprobs") or {}).get("content"):
        listed = list(tokens[0].get("top_logprobs") or ())
        if all(entry["token"] != tokens[0]["token"] for entry in listed):
            listed.append(tokens[0])
    logprobs = [(str(entry["token"]), float(entry["logprob"])) for entry in listed]
    # gpt-oss spends its first tokens on naming a channel, which leaves neither content nor reasoning.
    thought = bool(choice["message"].get("reasoning")) or (text is None and reason == "length")
    return Completion(text or "", reason == "length", logprobs, thought)
