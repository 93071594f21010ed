"""The back end that runs vLLM in this process."""

import gc
import json
import os
import threading
from collections.abc import Sequence
from typing import Any

from ontolink.errors import ModelError
from ontolink.llm.backend import PROBE_CHOICES, TOP_LOGPROBS, Backend, Completion, Request, probe_request
from ontolink.llm.prompts import TEMPLATE_OPTIONS, chat
from ontolink.llm.weights import Adapter, local_name, locate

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
LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)


class VllmModel(Backend):
    """vLLM's engine, with its sockets on loopback and usage reporting off.

    The JSON object in ONTOLINK_VLLM_OPTIONS adds to or replaces the arguments of `vllm.LLM`.
    """

    def __init__(self, spec: str, adapter: Adapter | None = None) -> None:
        os.environ.update(DEFAULT_SETTINGS | dict(os.environ) | PRIVATE_SETTINGS)
        try:
            from vllm import LLM
        except ImportError as error:
            raise ModelError(f"vLLM cannot be imported ({error}). Install ontolink with its gpu extra.") from error

        folder = locate(spec)
        self.name = local_name(spec, folder, adapter)
        self._adapter = adapter
        self._lock = threading.Lock()
        config = json.loads((folder / "config.json").read_bytes())
        options: dict[str, Any] = {
            "max_model_len": min(MAX_CONTEXT, config.get("max_position_embeddings", MAX_CONTEXT)),
            # FAISS and the encoders share the GPU.
            "gpu_memory_utilization": 0.7,
            "enable_prefix_caching": True,
            "use_tqdm_on_load": False,
        }
        if adapter:
            rank = next((rank for rank in LORA_RANKS if rank >= adapter.rank), adapter.rank)
            options |= {"enable_lora": True, "max_lora_rank": rank}
        try:
            self._engine = LLM(str(folder), **options | json.loads(os.environ.get("ONTOLINK_VLLM_OPTIONS", "{}")))
        except Exception as error:
            raise ModelError(f"vLLM cannot load {spec}: {error}") from error
        if self.complete([probe_request()])[0].text not in PROBE_CHOICES:
            raise ModelError("This version of vLLM ignores `structured_outputs`, so it cannot be held to a grammar.")

    def complete(self, requests: Sequence[Request]) -> list[Completion]:
        from vllm.lora.request import LoRARequest

        if self._engine is None:
            raise ModelError("The model has been closed.")
        lora = None
        if self._adapter and self._adapter.applies_to(requests[0]):
            lora = LoRARequest("adapter", 1, str(self._adapter.folder))
        try:
            with self._lock:
                outputs = self._engine.chat(
                    [chat(request.prompt) for request in requests],
                    [_sampling_params(request) for request in requests],
                    lora_request=lora,
                    chat_template_kwargs=TEMPLATE_OPTIONS,
                    use_tqdm=False,
                )
        except Exception as error:
            # vLLM's messages may quote a prompt or a pattern.
            raise ModelError(
                f"vLLM failed with {type(error).__name__}. A prompt may be too long, or the GPU out of memory."
            ) from None
        return [_answer(output.outputs[0]) for output in outputs]

    def close(self) -> None:
        if self._engine is not None:
            self._engine.llm_engine.engine_core.shutdown()
            self._engine = None
            gc.collect()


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
