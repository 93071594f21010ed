"""Training LoRA adapters, for the choice task and for free text. It needs peft, and not outlines."""

import json
import math
import os
import random
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict
from safetensors.torch import save
from tqdm import tqdm

from ontolink.errors import InputError, ModelError
from ontolink.grammars.choice import letters
from ontolink.llm.base import Question
from ontolink.llm.network import attach_adapter, encode_prompts, load_network, logits_at, read_prefix
from ontolink.llm.prompts import PROMPT_VERSION, choice_prompt
from ontolink.llm.weights import (
    ADAPTER_CONFIG,
    ADAPTER_FORMAT,
    ADAPTER_MANIFEST,
    ADAPTER_WEIGHTS,
    locate,
    read_adapter,
)

WARM_UP = 0.05
BATCHES_SORTED_TOGETHER = 16


@dataclass(frozen=True)
class Schedule:
    """The keyword arguments of `tune_choices` and `tune_texts`.

    Attributes:
        epochs: Passes over the examples.
        rank: The adapter's rank. vLLM serves up to 16 unless it is given --max-lora-rank.
        learning_rate: The peak, reached after a warm-up and falling to zero by the end.
        batch_size: Examples in one step.
        seed: Decides the first weights and the order of examples.
        max_seconds: End by then, fitting the fall of the learning rate to the time.
        start: An adapter's folder to go on from, whose rank is kept.
    """

    epochs: int = 2
    rank: int = 8
    learning_rate: float = 5e-4
    batch_size: int = 16
    seed: int = 0
    max_seconds: float = math.inf
    start: str | Path | None = None


@dataclass(frozen=True, slots=True)
class _Example:
    """Tokens of a prompt and its answer. With `allowed`, the answer competes with those tokens alone."""

    prompt: list[int]
    answer: list[int]
    allowed: list[int] | None = None


def tune_choices(base: str, examples: Sequence[tuple[Question, int]], out: Path, **schedule: Any) -> list[float]:
    """Teach `base` to pick the right option, save the adapter in `out`, and return each epoch's mean loss.

    An answer is the position of the right option, or `len(question.options)` for "none". Options are shown in the
    order given. The loss is over the letters that the grammar allows, as in `Model.choose`.
    """
    if any(not 0 <= answer <= len(question.options) for question, answer in examples):
        raise InputError("An example's answer is neither one of its options nor the position after them.")
    plan, network, tokenizer = _prepare(base, len(examples), out, schedule)
    encoded = []
    prompts = encode_prompts(tokenizer, [choice_prompt(question) for question, _ in examples])
    for prompt, (question, answer) in zip(prompts, examples, strict=True):
        allowed = tokenizer.convert_tokens_to_ids(list(letters(len(question.options))))
        encoded.append(_Example(prompt, [allowed[answer]], allowed))
    losses = _train(network, encoded, plan)
    _save(network, base, Path(out), {"task": "choice", "prompt": PROMPT_VERSION})
    return losses


def tune_texts(base: str, pairs: Sequence[tuple[str, str]], out: Path, **schedule: Any) -> list[float]:
    """Teach `base` to write each prompt's answer and stop, save the adapter in `out`, and return each epoch's loss."""
    plan, network, tokenizer = _prepare(base, len(pairs), out, schedule)
    prompts = encode_prompts(tokenizer, [prompt for prompt, _ in pairs])
    answers = tokenizer([answer for _, answer in pairs], add_special_tokens=False)["input_ids"]
    encoded = [_Example(one, [*other, tokenizer.eos_token_id]) for one, other in zip(prompts, answers, strict=True)]
    losses = _train(network, encoded, plan)
    _save(network, base, Path(out), {"task": "text"})
    return losses


def _prepare(base: str, examples: int, out: Path, schedule: dict[str, Any]) -> tuple[Schedule, Any, Any]:
    """Check the job before any time is spent on it, and load the network with a trainable adapter."""
    plan = Schedule(**schedule)
    if not examples:
        raise InputError("There are no examples to tune on.")
    if min(plan.epochs, plan.rank, plan.batch_size, plan.learning_rate, plan.max_seconds) <= 0:
        raise InputError("The epochs, rank, batch size, learning rate and time limit must all be positive.")
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"The adapter cannot be saved in {out}: {error.strerror}.") from error
    network, tokenizer = load_network(locate(base), for_tuning=True)
    if plan.start is not None:
        return plan, attach_adapter(network, read_adapter(plan.start), trainable=True), tokenizer
    config = LoraConfig(task_type="CAUSAL_LM", r=plan.rank, lora_alpha=2 * plan.rank, target_modules="all-linear")
    with torch.random.fork_rng():
        torch.manual_seed(plan.seed)
        return plan, get_peft_model(network, config), tokenizer


def _train(network: Any, examples: Sequence[_Example], plan: Schedule) -> list[float]:
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    optimizer = torch.optim.AdamW(weights, weight_decay=0.0)
    shuffler = random.Random(plan.seed)
    steps = [(epoch, batch) for epoch in range(plan.epochs) for batch in _batches(examples, plan.batch_size, shuffler)]
    losses: dict[int, list[float]] = {}
    began = time.monotonic()
    for step, (epoch, batch) in enumerate(tqdm(steps, desc="Tuning the model", unit="step", disable=None)):
        done = max((step + 0.5) / len(steps), (time.monotonic() - began) / plan.max_seconds if step else 0)
        if done >= 1:
            break
        optimizer.param_groups[0]["lr"] = plan.learning_rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
        loss = _loss(network, batch)
        if not loss.isfinite():
            raise ModelError("Tuning diverged. Lower the learning rate.")
        loss.backward()
        torch.nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.setdefault(epoch, []).append(loss.item())
    return [sum(own) / len(own) for own in losses.values()]


def _batches(examples: Sequence[_Example], size: int, shuffler: random.Random) -> list[list[_Example]]:
    """One epoch in random order, with examples of like length together to save padding."""
    shuffled, pool = shuffler.sample(examples, len(examples)), size * BATCHES_SORTED_TOGETHER
    batches = []
    for start in range(0, len(shuffled), pool):
        alike = sorted(shuffled[start : start + pool], key=lambda example: len(example.prompt) + len(example.answer))
        batches += [alike[at : at + size] for at in range(0, len(alike), size)]
    shuffler.shuffle(batches)
    return batches


def _loss(network: Any, batch: Sequence[_Example]) -> Any:
    """The mean cross-entropy of the answers' tokens. What the prompts share is computed once."""
    places = [(row, len(each.prompt) - 1 + at) for row, each in enumerate(batch) for at in range(len(each.answer))]
    prefix = read_prefix(network, [each.prompt for each in batch])
    logits = logits_at(network, [each.prompt + each.answer[:-1] for each in batch], places, prefix)
    mask = torch.zeros_like(logits)
    for at, (row, _) in enumerate(places):
        if (allowed := batch[row].allowed) is not None:
            mask[at] = -torch.inf
            mask[at, allowed] = 0
    targets = torch.tensor([token for each in batch for token in each.answer], device=logits.device)
    return torch.nn.functional.cross_entropy(logits + mask, targets)


def _save(network: Any, base: str, out: Path, manifest: dict[str, Any]) -> None:
    """Write peft's layout in half precision, naming no folder of this machine. The weights land last."""
    config = network.peft_config["default"]
    folder = Path(base).expanduser()
    settings = {
        "peft_type": "LORA",
        "task_type": "CAUSAL_LM",
        "base_model_name_or_path": folder.resolve().name if folder.is_dir() else base,
        "r": config.r,
        "lora_alpha": config.lora_alpha,
        "use_rslora": config.use_rslora,
        "fan_in_fan_out": config.fan_in_fan_out,
        "bias": "none",
        "target_modules": sorted({name.rpartition(".")[2] for name in network.targeted_module_names}),
    }
    state = get_peft_model_state_dict(network, save_embedding_layers=False)
    files = {
        ADAPTER_MANIFEST: json.dumps({"format": ADAPTER_FORMAT, **manifest}, indent=2).encode() + b"\n",
        ADAPTER_CONFIG: json.dumps(settings, indent=2).encode() + b"\n",
        ADAPTER_WEIGHTS: save({name: weight.detach().half().cpu().contiguous() for name, weight in state.items()}),
    }
    try:
        with tempfile.TemporaryDirectory(dir=out) as staging:
            for name, content in files.items():
                Path(staging, name).write_bytes(content)
            for name in files:
                os.replace(Path(staging, name), out / name)
    except OSError as error:
        raise ModelError(f"The adapter cannot be saved in {out}: {error.strerror}.") from error
