"""Language models behind one contract."""

import os
import warnings
from importlib.util import find_spec
from pathlib import Path

from ontolink.errors import DeviceWarning, ModelError
from ontolink.llm.base import READINGS, Claim, Model, Question
from ontolink.llm.gpu import GIB, GpuMemory, gpu_memory, has_driver

__all__ = ["CPU_MODEL", "GPU_MODEL", "READINGS", "Claim", "Model", "Question", "default_model", "is_url", "open_model"]

CPU_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPU_MODEL = "Qwen/Qwen3-4B-Instruct-2507"
GPU_MODELS = {GPU_MODEL: 7.6 * GIB, "HuggingFaceTB/SmolLM3-3B": 5.8 * GIB, "Qwen/Qwen3-1.7B": 3.3 * GIB}
"""The defaults on a GPU, in order of preference, with the memory that their weights take."""


def open_model(spec: str, *, adapter: str | Path | None = None) -> Model:
    """Connect to a vLLM server, or load a model.

    Args:
        spec: A server's base URL (several are separated by commas), a Hugging Face name, or a folder. A name or a
            folder runs in vLLM where vLLM and a GPU are there, and otherwise in transformers. ONTOLINK_BACKEND, set
            to "vllm" or "transformers", overrides that.
        adapter: The folder of a LoRA adapter. A server must list it under the folder's name.
    """
    from ontolink.llm.weights import read_adapter

    tuned = None if adapter is None else read_adapter(adapter)
    if is_url(spec):
        from ontolink.llm.server import ServerModel

        return ServerModel(spec, tuned)
    backend = os.environ.get("ONTOLINK_BACKEND") or ("vllm" if _memory_for_vllm() else "transformers")
    if backend == "vllm":
        from ontolink.llm.vllm_model import VllmModel

        return VllmModel(spec, tuned)
    if backend == "transformers":
        from ontolink.llm.transformers_model import TransformersModel

        return TransformersModel(spec, tuned)
    raise ModelError(f"ONTOLINK_BACKEND is {backend!r}. Set it to vllm or transformers, or leave it unset.")


def default_model() -> str:
    """The model for this machine: with vLLM and a GPU, the best that fits in its free memory; otherwise a small one."""
    if not (memory := _memory_for_vllm()):
        return CPU_MODEL
    for name, weight_bytes in GPU_MODELS.items():
        if memory.fits(weight_bytes):
            return name
    message = f"the GPU has {memory.free / GIB:.1f} GiB free, which is too little for any default language model"
    warnings.warn(message, DeviceWarning, stacklevel=2)
    return CPU_MODEL


def is_url(spec: str) -> bool:
    """Whether `spec` names a server."""
    return spec.lstrip().lower().startswith(("http://", "https://"))


def _memory_for_vllm() -> GpuMemory | None:
    """None unless vLLM is installed and has a GPU that works."""
    return gpu_memory() if has_driver() and find_spec("vllm") else None
