"""The back end that runs vLLM in this process."""

import gc
import json
import os
from collections.abc import Sequence
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

from ontolink.errors import ModelError
from ontolink.llm.backend import PROBE_CHOICES, TOP_LOGPROBS, Backend, Completion, Request, probe_request
from ontolink.llm.gpu import USUAL_SHARE, gpu_memory
from ontolink.llm.network import encode_prompts, load_tokenizer
from ontolink.llm.weights import Adapter, local_name, locate, weight_bytes

PRIVATE_SETTINGS = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
}
"""Left alone, vLLM reports usage, finds its address by a route to a public host, and listens on that address."""

DEFAULT_SETTINGS = {
    # A child process would import the caller's script again, and results go to standard output.
    "VLLM_ENABLE_V1_MULTIPROCESSING": "0",
    "VLLM_LOGGING_STREAM": "ext://sys.stderr",
    "VLLM_LOGGING_LEVEL": "WARNING",
}
MAX_CONTEXT = 8192
REQUESTS_PER_CALL = 1024
"""A call to the engine cannot be interrupted, so closing waits for at most this many."""

LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


class VllmModel(Backend):
    """vLLM's engine, with its sockets on loopback and usage reporting off.

    The JSON object in ONTOLINK_VLLM_OPTIONS adds to or replaces the arguments of `vllm.LLM`.

    vLLM's CUDA stream belongs to the thread that built the engine, and another thread could read tokens before they
    are computed. So one lasting thread builds, asks and closes it, whichever threads call this object.
    """

    def __init__(self, spec: str, adapter: Adapter | None = None) -> None:
        os.environ.update(DEFAULT_SETTINGS | dict(os.environ) | PRIVATE_SETTINGS)
        self._adapter = adapter
        self._engine: Any = None
        self._closed = False
        self._thread = ThreadPool(1)
        try:
            self._thread.apply(self._start, (spec,))
            if self.complete([probe_request()])[0].text not in PROBE_CHOICES:
                raise ModelError(
                    "This version of vLLM ignores `structured_outputs`, so it cannot be held to a grammar."
                )
        except BaseException:
            self.close()
            raise

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        answers = []
        for start in range(0, len(requests), REQUESTS_PER_CALL):
            if self._closed:
                raise ModelError("The model has been closed.")
            answers += self._thread.apply(self._ask, (requests[start : start + REQUESTS_PER_CALL],))
        return answers

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        stopped = self._thread.apply_async(self._stop)
        self._thread.close()
        if self._engine is not None:  # an interrupted start is not waited for
            stopped.get()

    def _start(self, spec: str) -> None:
        try:
            from vllm import LLM
        except ImportError as error:
            raise ModelError(f"vLLM cannot be imported ({error}). Install ontolink with its gpu extra.") from error

        folder = locate(spec)
        self.name = local_name(spec, folder, self._adapter)
        self._tokenizer = load_tokenizer(folder)
        try:
            self._engine = LLM(str(folder), **_options(folder, self._adapter))
        except Exception as error:
            raise ModelError(f"vLLM cannot load {spec}: {error}") from error

    def _ask(self, requests: Sequence[Request]) -> list[Completion]:
        from vllm.lora.request import LoRARequest

        lora = None
        if self._adapter and self._adapter.applies_to(requests[0]):
            lora = LoRARequest("adapter", 1, str(self._adapter.folder))
        try:
            rows = encode_prompts(self._tokenizer, [request.prompt for request in requests])
            outputs = self._engine.generate(
                [{"prompt_token_ids": row} for row in rows],
                [_sampling_params(request) for request in requests],
                lora_request=lora,
                use_tqdm=False,
            )
        except Exception as error:
            # vLLM's messages may quote a prompt or a pattern.
            raise ModelError(
                f"vLLM failed with {type(error).__name__}. A prompt may be too long, or the GPU out of memory."
            ) from None
        return [_answer(output.outputs[0]) for output in outputs]

    def _stop(self) -> None:
        if self._engine is not None:
            self._engine.llm_engine.engine_core.shutdown()
            self._engine = None
            gc.collect()


def _options(folder: Path, adapter: Adapter | None) -> dict[str, Any]:
    """The arguments of `vllm.LLM`."""
    config, memory = json.loads((folder / "config.json").read_bytes()), gpu_memory()
    options: dict[str, Any] = {
        "max_model_len": min(MAX_CONTEXT, config.get("max_position_embeddings", MAX_CONTEXT)),
        "gpu_memory_utilization": memory.share_for(weight_bytes(folder)) if memory else USUAL_SHARE,
        "enable_prefix_caching": True,
        # Prompts end where the answer starts, so vLLM must not wait for a thought to end, as it would for gpt-oss.
        "structured_outputs_config": {"enable_in_reasoning": True},
        "use_tqdm_on_load": False,
    }
    if adapter:
        rank = next((rank for rank in LORA_RANKS if rank >= adapter.rank), adapter.rank)
        options |= {"enable_lora": True, "max_lora_rank": rank}
    return options | json.loads(os.environ.get("ONTOLINK_VLLM_OPTIONS", "{}"))


def _sampling_params(request: Request) -> Any:
    from vllm.sampling_params import SamplingParams, StructuredOutputsParams

    constraint = request.constraint()
    return SamplingParams(
        **request.sampling(),
        logprobs=None if request.choice is None else TOP_LOGPROBS,
        structured_outputs=StructuredOutputsParams(**constraint) if constraint else None,
    )


def _answer(output: Any) -> Completion:
    first = output.logprobs[0].values() if output.logprobs else ()
    return Completion(
        output.text, output.finish_reason == "length", [(each.decoded_token, each.logprob) for each in first]
    )
