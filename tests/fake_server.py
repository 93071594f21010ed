"""A loopback server that speaks vLLM's chat API, for faults and for models that cannot be downloaded.

with FakeServer(lambda mention, sentence, options: options.index("Seizure")) as server:
    Linker(model=server.url)
"""

import json
import math
import random
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from ontolink.llm import READINGS
from ontolink.llm.prompts import CHOICE_INSTRUCTION, WHETHER, WHY_NOT


def first_option(mention, sentence, options):
    return 0


def random_option(mention, sentence, options):
    """A confident pick, "none" included, that depends on the question and means nothing."""
    return random.Random(repr((mention, sentence, options))).randint(0, len(options))


def no_opinion(text, label):
    return [1 / len(READINGS)] * len(READINGS)


def random_reading(text, label):
    """A confident reading, "present" half of the time, that depends on the claim and means nothing."""
    draw = random.Random(repr((text, label)))
    return draw.choice(("present", draw.choice(READINGS[1:])))


def read_claim(prompt, wording):
    """The text, with its mention in brackets, and the label, as a prompt in this wording shows them."""
    question = re.escape(wording.question).replace(re.escape("{}"), "(.*)")
    return re.fullmatch(f'Text: "(.*)"\n{question}', prompt.removeprefix(wording.opening)).groups()


def read_question(prompt):
    """The mention, the sentence and the options, as a choice prompt shows them."""
    sentence, mention, *options, _ = prompt.removeprefix(CHOICE_INSTRUCTION).split("\n")
    quoted = [re.fullmatch(r'\w+: "(.*)"', line)[1] for line in (mention, sentence)]
    return *quoted, tuple(line[len("A. ") :] for line in options)


def completion(text, probabilities=None, finish_reason="stop", index=0):
    """One of a response's `choices`. `probabilities` maps first tokens to theirs."""
    choice = {"index": index, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    if probabilities:
        top = [{"token": token, "logprob": math.log(p) if p else -9999.0} for token, p in probabilities.items()]
        choice["logprobs"] = {"content": [max(top, key=lambda entry: entry["logprob"]) | {"top_logprobs": top}]}
    return choice


class FakeServer:
    """Serves from a thread while it is open.

    Args:
        answer: From a mention, its sentence and the options' labels to the position of the pick, to None for "none",
            or to the probability of each option and of "none".
        reads: From a claim's text and label to one of `READINGS`, or to the probability of each.
        write: From a prompt and its pattern, or None, to a text.
        confidence: The probability of a pick.
        batches: Whether it has the route for many prompts in one request.
        models: What /v1/models lists.

    `fault`, when set, is called with each request's path and body. It returns None to let the request through, or
    (status, body) or (status, body, headers) to answer in its place, or `DROP`. `requests` has the path, headers and
    body of every request, `questions` every choice that was answered, and `claims` every claim.
    """

    DROP = object()

    def __init__(
        self,
        answer=first_option,
        *,
        reads=no_opinion,
        write=lambda prompt, pattern: "Hello.",
        confidence=0.98,
        batches=True,
        models=None,
    ):
        self.answer, self.reads, self.write, self.confidence, self.batches = answer, reads, write, confidence, batches
        self.models = models or [{"id": "fake-model"}]
        self.fault = None
        self.requests = []
        self.questions = []
        self.claims = []
        self._http = _Listener(("127.0.0.1", 0), _Handler)
        self._http.fake = self
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.fault = lambda path, body: self.DROP
        self._http.shutdown()
        self._http.server_close()

    def respond(self, path, body):
        if self.fault and (response := self.fault(path, body)) is not None:
            return response
        if path == "/v1/models":
            return 200, {"object": "list", "data": self.models}
        if path == "/v1/chat/completions":
            chats = [body["messages"]]
        elif path == "/v1/chat/completions/batch" and self.batches:
            chats = body["messages"]
        else:
            return 404, {"detail": "Not Found"}
        constraint = body.get("structured_outputs", {})
        choices = [self._complete(chat[-1]["content"], constraint) | {"index": at} for at, chat in enumerate(chats)]
        return 200, {"object": "chat.completion", "choices": choices}

    def _complete(self, prompt, constraint):
        allowed = constraint.get("choice")
        if allowed is None:
            return completion(self.write(prompt, constraint.get("regex")))
        if prompt.startswith(CHOICE_INSTRUCTION):
            self.questions.append(question := read_question(prompt))
            vote = self.answer(*question)
            vote = self._spread(len(allowed) - 1 if vote is None else vote, len(allowed))
        elif prompt.startswith(WHETHER.opening):
            self.claims.append(claim := read_claim(prompt, WHETHER))
            yes = self._readings(*claim)[0]
            vote = [yes, 1 - yes]
        elif prompt.startswith(WHY_NOT.opening):
            others = self._readings(*read_claim(prompt, WHY_NOT))[1:]
            vote = [each / sum(others) for each in others]
        else:
            return completion(allowed[0], {allowed[0]: 1.0})
        probabilities = dict(zip(allowed, vote, strict=True))
        return completion(max(probabilities, key=probabilities.get), probabilities, "length")

    def _readings(self, text, label):
        vote = self.reads(text, label)
        return self._spread(READINGS.index(vote) if isinstance(vote, str) else vote, len(READINGS))

    def _spread(self, vote, count):
        """A pick as probabilities."""
        if not isinstance(vote, int):
            return vote
        return [self.confidence if at == vote else (1 - self.confidence) / (count - 1) for at in range(count)]


class _Listener(ThreadingHTTPServer):
    request_queue_size = 256


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        self.server.fake.requests.append((self.path, dict(self.headers), body))
        response = self.server.fake.respond(self.path, body)
        if response is FakeServer.DROP:
            self.close_connection = True
            return
        status, content, *headers = response
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(content),
            **dict(*headers),
        }.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST

    def log_message(self, *_):
        pass
