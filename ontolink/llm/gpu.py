"""Whether this machine has a GPU that works, and how much of its memory a model may take."""

import os
import shutil
import warnings
from pathlib import Path
from typing import NamedTuple

from ontolink.errors import DeviceWarning

GIB = 2**30
WORKING_BYTES = 3 * GIB
"""What vLLM needs beside a model's weights: the keys and values of a full context, activations and CUDA graphs."""

RESERVED_BYTES = GIB
"""What is left free for FAISS and the encoders."""

USUAL_SHARE = 0.7


class GpuMemory(NamedTuple):
    """The memory of one GPU, in bytes."""

    free: int
    total: int

    def fits(self, weight_bytes: float) -> bool:
        return weight_bytes + WORKING_BYTES <= self.free - RESERVED_BYTES

    def share_for(self, weight_bytes: float) -> float:
        """vLLM's `gpu_memory_utilization`. vLLM refuses to start with a larger share than is free."""
        wanted = max(USUAL_SHARE * self.total, weight_bytes + WORKING_BYTES)
        return min(wanted, max(self.free - RESERVED_BYTES, self.free / 2)) / self.total


def has_driver() -> bool:
    """Whether NVIDIA's driver is installed, and the user has not hidden every GPU. It needs no torch."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not hidden and (Path("/dev/nvidiactl").exists() or shutil.which("nvidia-smi") is not None)


def gpu_memory() -> GpuMemory | None:
    """That of the GPU that a model would run on. Where a driver is there and CUDA cannot start, a warning says why."""
    if not has_driver():
        return None
    import torch

    try:
        # Unlike is_available, this gives the cause. A build of torch without CUDA raises an AssertionError.
        torch.cuda.init()
        return GpuMemory(*torch.cuda.mem_get_info())
    except (RuntimeError, AssertionError) as error:
        cause = str(error).partition("\n")[0]
    built = f"CUDA {torch.version.cuda}" if torch.version.cuda else "the CPU"
    message = f"the GPU cannot be used by this torch, which is built for {built}: {cause}"
    warnings.warn(message, DeviceWarning, stacklevel=2)
    return None
