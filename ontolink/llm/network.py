"""Loading a transformers model and turning prompts into its tokens, for answering and for tuning alike."""

import copy
import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.cache_utils import DynamicCache, DynamicLayer
from transformers.utils import logging

from ontolink.errors import ModelError
from ontolink.llm.prompts import TEMPLATE_OPTIONS, chat, end_of_thought
from ontolink.llm.weights import Adapter, weight_bytes

LARGE_BYTES = 2**31


def load_network(folder: Path, *, for_tuning: bool = False) -> tuple[Any, Any]:
    """A causal language model and its tokenizer, on a GPU if there is one.

    A CPU computes in float32. One with bfloat16 instructions uses those to answer with a large model, in half the
    memory and less time.
    """
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cuda":
        halved = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        halved = not for_tuning and weight_bytes(folder) > LARGE_BYTES and cpu_has_bfloat16()
    dtype, tokenizer = torch.bfloat16 if halved else torch.float32, load_tokenizer(folder)
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        network = AutoModelForCausalLM.from_pretrained(
            folder, dtype=dtype, local_files_only=True, trust_remote_code=False
        ).to(device)
    except Exception as error:
        raise ModelError(f"{folder} cannot be loaded as a causal language model: {error}") from error
    finally:
        if bars:
            logging.enable_progress_bar()
    return network.eval(), tokenizer


def load_tokenizer(folder: Path) -> Any:
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
    except Exception as error:
        raise ModelError(f"The tokenizer in {folder} cannot be loaded: {error}") from error
    if tokenizer.eos_token_id is None:
        raise ModelError(f"The model in {folder} has no end-of-text token, so it is not one that writes text.")
    return tokenizer


def encode_prompts(tokenizer: Any, prompts: Sequence[str]) -> list[list[int]]:
    """The tokens of each prompt up to where the answer starts, as vLLM's chat API would make them.

    A thought that the chat template starts is closed, or the grammar would hold the thought and not the answer.
    """
    chats = [chat(prompt) for prompt in prompts]
    if tokenizer.chat_template is None:
        return tokenizer([messages[0]["content"] + "\n" for messages in chats])["input_ids"]
    texts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False, **TEMPLATE_OPTIONS)
    return tokenizer([text + end_of_thought(text) for text in texts], add_special_tokens=False)["input_ids"]


@dataclass(frozen=True)
class Prefix:
    """Tokens that begin many prompts, with their keys and values."""

    tokens: list[int]
    cache: Any


def read_prefix(network: Any, rows: Sequence[list[int]]) -> Prefix | None:
    """Run the network over the beginning that all rows share. None if there is none, or it cannot be reused."""
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, zip(*(row[:-1] for row in rows), strict=False))))
    if not shared:
        return None
    tokens = rows[0][:shared]
    output = network(input_ids=torch.tensor([tokens], device=network.device), use_cache=True, logits_to_keep=1)
    for cache in output.values():
        if isinstance(cache, DynamicCache) and {type(layer) for layer in cache.layers} == {DynamicLayer}:
            return Prefix(tokens, cache)
    return None


def logits_at(
    network: Any, rows: Sequence[list[int]], places: Sequence[tuple[int, int]], prefix: Prefix | None = None
) -> Any:
    """The next-token logits after each (row, position), without computing those of other positions.

    Rows are padded on the right, where a causal model cannot see it, so no attention mask is needed.
    """
    skipped, reuse = 0, {}
    if prefix and all(row[: len(prefix.tokens)] == prefix.tokens for row in rows):
        cache = copy.copy(prefix.cache)
        cache.layers = [copy.copy(layer) for layer in cache.layers]
        cache.batch_repeat_interleave(len(rows))
        skipped, reuse = len(prefix.tokens), {_cache_argument(network): cache}
    width = max(map(len, rows))
    tokens = torch.tensor([(row + row[-1:] * (width - len(row)))[skipped:] for row in rows], device=network.device)
    row_numbers, positions = torch.tensor([(row, at - skipped) for row, at in places], device=network.device).T
    kept, columns = positions.unique(return_inverse=True)
    logits = network(input_ids=tokens, use_cache=bool(reuse), logits_to_keep=kept, **reuse).logits
    # A few architectures ignore logits_to_keep.
    return logits[row_numbers, positions if logits.shape[1] == tokens.shape[1] else columns].float()


def attach_adapter(network: Any, adapter: Adapter, *, trainable: bool = False) -> Any:
    """The network with a LoRA adapter on it."""
    from peft import PeftModel

    try:
        return PeftModel.from_pretrained(network, adapter.folder, is_trainable=trainable, local_files_only=True)
    except Exception as error:
        raise ModelError(
            f"The adapter in {adapter.folder} is for {adapter.base}, and does not fit this model."
        ) from error


def cpu_has_bfloat16() -> bool:
    features = torch.cpu.get_capabilities() if hasattr(torch.cpu, "get_capabilities") else {}
    return any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))


def _cache_argument(network: Any) -> str:
    """transformers has renamed this argument within the supported versions."""
    base = network.get_base_model() if hasattr(network, "get_base_model") else network
    return "cache" if "cache" in inspect.signature(base.forward).parameters else "past_key_values"
