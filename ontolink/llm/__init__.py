"""Language models behind one contract."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

from ontolink.errors import ModelError
from ontolink.llm.base import Model, Question

__all__ = ["CPU_MODEL", "GPU_MODEL", "Model", "Question", "default_model", "is_url", "open_model"]

CPU_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
GPU_MODEL = "Qwen/Qwen3-4B-Instruct-2507"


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
    backend = os.environ.get("ONTOLINK_BACKEND") or ("vllm" if _vllm_has_gpu() else "transformers")
    if backend == "vllm":
        from ontolink.llm.vllm_model import VllmModel

        return VllmModel(spec, tuned)
    if backend == "transformers":
        from ontolink.llm.transformers_model import TransformersModel

        return TransformersModel(spec, tuned)
    raise ModelError(f"ONTOLINK_BACKEND is {backend!r}. Set it to vllm or transformers, or leave it unset.")


def default_model() -> str:
    """The model for this machine: a capable one with vLLM and a GPU, and otherwise a small one."""
    return GPU_MODEL if _vllm_has_gpu() else CPU_MODEL


def is_url(spec: str) -> bool:
    """Whether `spec` names a server."""
    return spec.lstrip().lower().startswith(("http://", "https://"))


def _vllm_has_gpu() -> bool:
    """Imports torch only where vLLM and NVIDIA's driver are installed."""
    if find_spec("vllm") is None or not (Path("/dev/nvidiactl").exists() or shutil.which("nvidia-smi")):
        return False
    import torch

    return bool(torch.cuda.is_available())
