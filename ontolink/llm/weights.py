"""Finding a model's files and its adapter's, and naming them."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

from ontolink.errors import ModelError
from ontolink.llm.backend import Request, digest
from ontolink.llm.prompts import CHOICE_INSTRUCTION, PROMPT_VERSION

ADAPTER_FORMAT = 1
ADAPTER_MANIFEST = "ontolink.json"
ADAPTER_CONFIG = "adapter_config.json"
ADAPTER_WEIGHTS = "adapter_model.safetensors"

_SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
_WEIGHT_FILES = {"model.safetensors": "model*.safetensors", "pytorch_model.bin": "pytorch_model*.bin"}


@dataclass(frozen=True)
class Adapter:
    """A LoRA adapter's folder. One tuned for choices is left out of every other question."""

    folder: Path
    base: str
    rank: int
    choices_only: bool
    fingerprint: str

    def applies_to(self, request: Request) -> bool:
        return not self.choices_only or (request.choice is not None and request.prompt.startswith(CHOICE_INSTRUCTION))


def read_adapter(folder: str | Path) -> Adapter:
    """The adapter that `ontolink.llm.tuning`, or peft itself, saved in a folder."""
    folder = Path(folder).expanduser().absolute()
    try:
        config = (folder / ADAPTER_CONFIG).read_bytes()
        fingerprint = hashlib.sha256(config + (folder / ADAPTER_WEIGHTS).read_bytes()).hexdigest()
        settings, manifest = json.loads(config), {"format": ADAPTER_FORMAT, "task": "text"}
        if (folder / ADAPTER_MANIFEST).exists():
            manifest = json.loads((folder / ADAPTER_MANIFEST).read_bytes())
        if manifest["format"] != ADAPTER_FORMAT:
            raise ModelError(f"The adapter in {folder} was saved by another version of ontolink. Train it again.")
        choices_only = manifest["task"] == "choice"
        if choices_only and manifest["prompt"] != PROMPT_VERSION:
            raise ModelError(f"The adapter in {folder} was tuned on another version of the prompt. Train it again.")
        return Adapter(folder, settings["base_model_name_or_path"], settings["r"], choices_only, fingerprint)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{folder} does not hold a LoRA adapter in safetensors: {error}") from error


def locate(spec: str) -> Path:
    """The folder of a model, given as a folder or a Hugging Face name. One that is cached causes no request."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    folder = Path(spec).expanduser()
    if spec and folder.is_dir():
        if not _is_complete(folder):
            raise ModelError(f"{folder} does not hold a model: it needs config.json, a tokenizer and weights.")
        return folder.resolve()
    try:
        config = try_to_load_from_cache(spec, "config.json")
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Path(config).parent
        for weights in _WEIGHT_FILES.values():
            folder = Path(snapshot_download(spec, allow_patterns=[*_SMALL_FILES, weights], ignore_patterns="*/*"))
            if _is_complete(folder):
                return folder
    except Exception as error:
        raise ModelError(
            f"The model {spec!r} is not a folder, is not cached and cannot be downloaded ({type(error).__name__}). "
            "Give a Hugging Face name, a folder, the http:// URL of a vLLM server, or none."
        ) from error
    raise ModelError(f"{spec!r} has no weights and tokenizer that transformers can read.")


def weight_bytes(folder: Path) -> int:
    """The size of a model's weights on disk."""
    return max(sum(file.stat().st_size for file in folder.glob(pattern)) for pattern in _WEIGHT_FILES.values())


def same_model(one: str, other: str) -> bool:
    """Whether two specs are one name, or paths to one folder."""
    first, second = (Path(spec).expanduser() for spec in (one, other))
    return one == other or (first.is_dir() and second.is_dir() and first.samefile(second))


def local_name(spec: str, folder: Path, adapter: Adapter | None) -> str:
    """A name that changes with the weights: a download's commit, or a hash of a folder's file sizes and times."""
    if Path(spec).expanduser().is_dir():
        files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.glob("*.*")]
        return full_name(f"{folder.name}@{digest(*sorted(files))[:8]}", adapter)
    return full_name(f"{spec}@{folder.name[:8]}", adapter)


def full_name(weights: str, adapter: Adapter | None) -> str:
    """`Model.name`: the weights, the adapter and the prompt."""
    tuned = f"adapter {adapter.fingerprint[:8]}, " if adapter else ""
    return f"{weights} ({tuned}prompt {PROMPT_VERSION})"


def _is_complete(folder: Path) -> bool:
    """Whether a download went to its end."""
    tokenizer = any((folder / name).exists() for name in ("tokenizer.json", "tokenizer.model", "vocab.json"))
    if not (tokenizer and (folder / "config.json").exists()):
        return False
    for name in _WEIGHT_FILES:
        index = folder / f"{name}.index.json"
        shards = set(json.loads(index.read_bytes())["weight_map"].values()) if index.exists() else {name}
        if all((folder / shard).exists() for shard in shards):
            return True
    return False
