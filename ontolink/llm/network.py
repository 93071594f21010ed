"""Loading a transformers model and turning prompts into its tokens, for answering and for tuning alike."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from ontolink.errors import ModelError
from ontolink.llm.prompts import TEMPLATE_OPTIONS, chat


def load_network(folder: Path) -> tuple[Any, Any]:
    """A causal language model and its tokenizer: on a GPU if there is one, otherwise in float32 on the CPU."""
    device, dtype = "cpu", torch.float32
    if torch.cuda.is_available():
        device = "cuda"
        dtype = torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float32
    bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True, trust_remote_code=False)
        network = AutoModelForCausalLM.from_pretrained(
            folder, dtype=dtype, local_files_only=True, trust_remote_code=False
        ).to(device)
    except Exception as error:
        raise ModelError(f"{folder} cannot be loaded as a causal language model: {error}") from error
    finally:
        if bars:
            logging.enable_progress_bar()
    if tokenizer.eos_token_id is None:
        raise ModelError(f"The model in {folder} has no end-of-text token, so it is not one that writes text.")
    return network.eval(), tokenizer


def encode_prompts(tokenizer: Any, prompts: Sequence[str]) -> list[list[int]]:
    """The tokens of each prompt up to where the answer starts, as vLLM's chat API would make them."""
    chats = [chat(prompt) for prompt in prompts]
    if tokenizer.chat_template is None:
        return tokenizer([messages[0]["content"] + "\n" for messages in chats])["input_ids"]
    texts = tokenizer.apply_chat_template(chats, add_generation_prompt=True, tokenize=False, **TEMPLATE_OPTIONS)
    return tokenizer(texts, add_special_tokens=False)["input_ids"]


def logits_at(network: Any, rows: Sequence[Sequence[int]], places: Sequence[tuple[int, int]], past: Any = None) -> Any:
    """The next-token logits after each (row, position), without computing those of other positions.

    Rows are padded on the right, where a causal model cannot see it, so no attention mask is needed.
    """
    width = max(map(len, rows))
    tokens = torch.tensor([[*row, *[row[-1]] * (width - len(row))] for row in rows], device=network.device)
    row_numbers, positions = torch.tensor(places, device=network.device).T
    kept, columns = positions.unique(return_inverse=True)
    output = network(input_ids=tokens, past_key_values=past, use_cache=past is not None, logits_to_keep=kept)
    # A few architectures ignore logits_to_keep.
    return output.logits[row_numbers, positions if output.logits.shape[1] == width else columns].float()
