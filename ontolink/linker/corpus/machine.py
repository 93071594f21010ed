"""The cores, memory and GPUs that this process may use. In a container these are less than the host has."""

import math
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from ontolink.llm.gpu import has_driver

CGROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def cores() -> int:
    """Those that the process may run on, or fewer under a quota of CPU time."""
    limits = [len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1]
    for group in _groups("cpu"):
        match _numbers(group, "cpu.max") or _numbers(group, "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                limits.append(math.ceil(quota / period))
    return min(limits)


def free_memory() -> int:
    """Bytes. Files that the system has cached count as free."""
    import psutil

    limits = [psutil.virtual_memory().available]
    for group in _groups("memory"):
        for limit in _numbers(group, "memory.max") or _numbers(group, "memory.limit_in_bytes"):
            counts = _words(group / "memory.stat")
            held = dict(zip(counts[::2], counts[1::2], strict=True))
            limits.append(limit - int(held.get("anon") or held.get("total_rss") or 0))
    return max(0, min(limits))


def gpus() -> list[str]:
    """For each NVIDIA GPU that the process may use, the CUDA_VISIBLE_DEVICES that selects it alone."""
    if not has_driver():
        return []
    if visible := os.environ.get("CUDA_VISIBLE_DEVICES"):
        return [device.strip() for device in visible.split(",") if device.strip()]
    with suppress(OSError, subprocess.SubprocessError):
        listed = subprocess.run(["nvidia-smi", "-L"], capture_output=True, check=True, timeout=30).stdout
        return [str(number) for number in range(sum(line.startswith(b"GPU ") for line in listed.splitlines()))]
    return ["0"]


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of those above it, in either version of Linux's scheme."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = PurePosixPath(name.lstrip("/"))
                yield from (CGROUPS / controllers / group for group in (own, *own.parents))


def _numbers(group: Path, *files: str) -> list[int]:
    """A limit that is not set reads "max" or -1, and is left out."""
    return [int(word) for file in files for word in _words(group / file) if word.isdecimal()]


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []
