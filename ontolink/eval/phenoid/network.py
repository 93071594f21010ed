"""What the tagger and the classifier share: a pretrained encoder, and the loop that tunes it."""

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import torch
from tqdm import tqdm
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup
from transformers.utils.logging import disable_progress_bar

from ontolink.llm.network import cpu_has_bfloat16
from ontolink.llm.weights import locate

MAX_TOKENS = 256
TRAINING_BATCH = 32
READING_BATCH = 128
SORTED_TOGETHER = 8 * TRAINING_BATCH
ENCODER_RATE = 1e-4

Item = TypeVar("Item")


class Encoder:
    """A transformer with its tokenizer, on a GPU if there is one."""

    def __init__(self, name: str) -> None:
        disable_progress_bar()
        folder = locate(name)
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.tokenizer = AutoTokenizer.from_pretrained(folder, local_files_only=True)
        self.network = AutoModel.from_pretrained(folder, local_files_only=True).to(self.device).eval()

    def states(self, rows: Sequence[Sequence[int]]) -> Any:
        """A vector for each token of each row. Shorter rows are padded."""
        pad = torch.nn.utils.rnn.pad_sequence
        tokens = pad([torch.tensor(row) for row in rows], True, self.tokenizer.pad_token_id).to(self.device)
        mask = pad([torch.ones(len(row), dtype=torch.long) for row in rows], True).to(self.device)
        with mixed_precision(self.device):
            return self.network(input_ids=tokens, attention_mask=mask).last_hidden_state.float()

    def tune(self, head: Any, head_rate: float, batches: Sequence[Item], loss: Callable[[Item], Any]) -> None:
        """Train the encoder and the parameters of a head together, with one step for each batch."""
        groups = [{"params": self.network.parameters(), "lr": ENCODER_RATE}, {"params": head, "lr": head_rate}]
        optimizer = torch.optim.AdamW(groups, fused=True)
        schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 10, len(batches))
        self.network.train()
        for batch in tqdm(batches, desc="Training PhenoID", unit="step", disable=None):
            loss(batch).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        self.network.eval()


def chunks(items: Sequence[Item], size: int = READING_BATCH) -> Iterator[Sequence[Item]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def shuffled_batches(items: Sequence[Item], length: Callable[[Item], int], draw: random.Random) -> list[Sequence[Item]]:
    """One epoch in random order, with items of like length together to save padding."""
    pools = chunks(draw.sample(items, len(items)), SORTED_TOGETHER)
    batches = [batch for pool in pools for batch in chunks(sorted(pool, key=length), TRAINING_BATCH)]
    return draw.sample(batches, len(batches))


def mixed_precision(device: str) -> torch.autocast:
    """Compute in bfloat16 where the hardware has it. Emulating it is slower than float32."""
    if device == "cuda":
        return torch.autocast(device, torch.bfloat16, torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast(device, torch.bfloat16, cpu_has_bfloat16())
