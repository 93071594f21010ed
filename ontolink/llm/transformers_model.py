"""The transformers back end, with outlines' automata as the constraint."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import torch
from outlines.types.dsl import to_regex
from transformers import GenerationConfig

from ontolink.errors import ModelError
from ontolink.llm.backend import Backend, Completion, Request
from ontolink.llm.masks import Automata, Steering
from ontolink.llm.network import Prefix, attach_adapter, encode_prompts, load_network, logits_at, read_prefix
from ontolink.llm.prompts import OPENINGS
from ontolink.llm.weights import Adapter, local_name, locate

BATCH_TOKENS = {"cpu": 1024, "cuda": 4096}
WRITING_BATCH_TOKENS = {"cpu": 8192, "cuda": 65536}


class TransformersModel(Backend):
    """A model in this process, on a GPU if there is one."""

    def __init__(self, spec: str, adapter: Adapter | None = None) -> None:
        folder = locate(spec)
        self.name = local_name(spec, folder, adapter)
        self._network, self.tokenizer = load_network(folder)
        self.device: str = self._network.device.type
        self._context = getattr(self._network.config, "max_position_embeddings", None)
        self._automata = Automata(self.tokenizer)
        self._lock = threading.Lock()
        self._adapter = adapter
        if adapter:
            self._network = attach_adapter(self._network, adapter)
            self._merge()
        self._prefixes: dict[str, Prefix | None] = {}
        self._closed = threading.Event()
        for layers in self._network.modules():
            for layer in layers if isinstance(layers, torch.nn.ModuleList) else ():
                layer.register_forward_pre_hook(partial(_refuse_if, self._closed))

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        choosing = requests[0].choice is not None
        answer_batch = self._pick if choosing else self._write
        budget = (BATCH_TOKENS if choosing else WRITING_BATCH_TOKENS)[self.device]
        answers: dict[int, Completion] = {}
        with self._lock, torch.no_grad(), self._adapter_for(requests[0]):
            rows = encode_prompts(self.tokenizer, [request.prompt for request in requests])
            sizes = [len(row) + request.max_tokens for row, request in zip(rows, requests, strict=True)]
            if self._context and max(sizes) > self._context:
                raise ModelError(f"A prompt and its answer need {max(sizes)} tokens; the model takes {self._context}.")
            shared = len(prefix.tokens) if choosing and (prefix := self._prefix(requests[0])) else 0
            for batch in _batches([size - shared for size in sizes], budget):
                try:
                    done = answer_batch([requests[at] for at in batch], [rows[at] for at in batch])
                except RuntimeError as error:
                    raise ModelError(f"The model failed: {error}") from error
                answers.update(zip(batch, done, strict=True))
        return [answers[at] for at in range(len(requests))]

    def close(self) -> None:
        """A pass that another thread is making ends at its next layer."""
        self._closed.set()
        with self._lock:
            self._network, self._prefixes = None, {}
        if self.device == "cuda":
            torch.cuda.empty_cache()

    def _pick(self, requests: Sequence[Request], rows: list[list[int]]) -> list[Completion]:
        """One pass over the prompts, then a softmax over the tokens that the grammar allows."""
        places = [(at, len(row) - 1) for at, row in enumerate(rows)]
        logits = logits_at(self._network, rows, places, self._prefix(requests[0]))
        answers = []
        for request, row in zip(requests, logits, strict=True):
            allowed = self._automata.guide(to_regex(request.choice)).get_tokens()
            texts = [self.tokenizer.decode([token], clean_up_tokenization_spaces=False) for token in allowed]
            logprobs = row[allowed].log_softmax(0).tolist()
            pairs = sorted(zip(texts, logprobs, strict=True), key=lambda pair: (-pair[1], pair[0]))
            answers.append(Completion(pairs[0][0], True, pairs))
        return answers

    def _prefix(self, request: Request) -> Prefix | None:
        """The network's state after the opening that this kind of question has. It is computed on first use."""
        opening = next((opening for opening in OPENINGS if request.prompt.startswith(opening)), "")
        if opening not in self._prefixes:
            rows = encode_prompts(self.tokenizer, [opening + word for word in ("Sentence", "Other")])
            self._prefixes[opening] = read_prefix(self._network, rows)
        return self._prefixes[opening]

    def _write(self, requests: Sequence[Request], rows: list[list[int]]) -> list[Completion]:
        end, width = self.tokenizer.eos_token_id, max(map(len, rows))
        own_ends = self._network.generation_config.eos_token_id or []
        ends = [end, *([own_ends] if isinstance(own_ends, int) else own_ends)]
        settings = GenerationConfig(
            max_new_tokens=requests[0].max_tokens,
            do_sample=False,
            repetition_penalty=1.0,
            eos_token_id=ends,
            pad_token_id=end,
        )
        output = self._network.generate(
            input_ids=torch.tensor([[end] * (width - len(row)) + row for row in rows], device=self.device),
            attention_mask=torch.tensor(
                [[0] * (width - len(row)) + [1] * len(row) for row in rows], device=self.device
            ),
            generation_config=settings,
            logits_processor=[Steering(requests, self._automata, end)],
        )
        answers = []
        for written in output[:, width:].tolist():
            length = next((at for at, token in enumerate(written) if token in ends), len(written))
            text = self.tokenizer.decode(written[:length], skip_special_tokens=True, clean_up_tokenization_spaces=False)
            answers.append(Completion(text, length == len(written)))
        return answers

    def _merge(self) -> None:
        """Fold the adapter into the weights, where it costs nothing. In bfloat16 that would round it away."""
        if self._network.dtype == torch.float32:
            self._network.merge_adapter()

    @contextmanager
    def _adapter_for(self, request: Request) -> Iterator[None]:
        _refuse_if(self._closed)
        if self._adapter is None or self._adapter.applies_to(request):
            yield
            return
        try:
            with self._network.disable_adapter():
                yield
        finally:
            self._merge()


def _refuse_if(closed: threading.Event, *_: object) -> None:
    if closed.is_set():
        raise ModelError("The model has been closed.")


def _batches(sizes: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Positions in groups of like size, each within `budget` tokens once padded."""
    batch: list[int] = []
    for at in sorted(range(len(sizes)), key=sizes.__getitem__):
        if batch and (len(batch) + 1) * sizes[at] > budget:
            yield batch
            batch = []
        batch.append(at)
    yield batch
