"""What ontolink does with a GPU and with vLLM, on stand-ins for both. None of it needs a GPU."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.machinery import ModuleSpec
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.errors import DeviceWarning, ModelError
from ontolink.llm import CPU_MODEL, GPU_MODEL, Question, default_model, open_model
from ontolink.llm.gpu import GIB, WORKING_BYTES, GpuMemory

QUESTION = Question("fits", "He had fits.", ("Seizure",))


@pytest.fixture
def calls(monkeypatch):
    """Installs a vLLM that picks each first option, and lists what it is asked to do, with the thread that asks."""
    calls = []

    def record(name, detail=None):
        calls.append((name, threading.current_thread(), detail))

    class LLM:
        def __init__(self, folder, **options):
            record("build", options)
            self.llm_engine = SimpleNamespace(engine_core=SimpleNamespace(shutdown=lambda: record("close")))

        def generate(self, prompts, settings, **_):
            record("ask")
            texts = [each["structured_outputs"]["choice"][0] for each in settings]
            return [SimpleNamespace(outputs=[written(text)]) for text in texts]

    def written(text):
        top = {0: SimpleNamespace(decoded_token=text, logprob=0.0)}
        return SimpleNamespace(text=text, finish_reason="stop", logprobs=[top])

    for name, members in {
        "vllm": {"LLM": LLM, "__spec__": ModuleSpec("vllm", None)},
        "vllm.lora.request": {"LoRARequest": tuple},
        "vllm.sampling_params": {"SamplingParams": dict, "StructuredOutputsParams": dict},
    }.items():
        monkeypatch.setitem(sys.modules, name, SimpleNamespace(**members))
    hidden = ("CUDA_VISIBLE_DEVICES", "ONTOLINK_BACKEND", "ONTOLINK_VLLM_OPTIONS")
    monkeypatch.setattr(os, "environ", {name: value for name, value in os.environ.items() if name not in hidden})
    return calls


@pytest.fixture
def card(calls, monkeypatch):
    """Installs a driver, and gives a function that sets the card's free and total GiB."""
    monkeypatch.setattr("ontolink.llm.gpu.shutil", SimpleNamespace(which=lambda name: name))
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    return lambda free, total: monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (free * GIB, total * GIB))


@pytest.mark.parametrize(
    ("free", "total", "expected"),
    [
        (78, 79, GPU_MODEL),
        (15.3, 15.7, GPU_MODEL),
        (11.3, 11.7, "HuggingFaceTB/SmolLM3-3B"),
        (10, 79, "HuggingFaceTB/SmolLM3-3B"),
        (7.4, 7.7, "Qwen/Qwen3-1.7B"),
    ],
)
def test_the_default_is_the_best_model_that_fits(card, no_network, free, total, expected):
    card(free, total)
    assert default_model() == expected


def test_a_card_that_no_model_fits_is_told_of(card):
    card(3.5, 4)
    with pytest.warns(DeviceWarning, match=r"3\.5 GiB free"):
        assert default_model() == CPU_MODEL


def test_an_old_driver_is_named_unless_the_gpu_is_hidden(card, monkeypatch, recwarn):
    def init():
        raise RuntimeError("The NVIDIA driver on your system is too old (found version 11040).")

    monkeypatch.setattr(torch.cuda, "init", init)
    with pytest.warns(DeviceWarning, match="driver on your system is too old"):
        assert default_model() == CPU_MODEL
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert (default_model(), recwarn.list) == (CPU_MODEL, [])


@settings(derandomize=True)
@given(st.floats(2, 200), st.floats(0.01, 1), st.floats(0.1, 100))
def test_vllm_is_given_what_a_fitting_model_needs_and_never_more_than_is_free(total, share_free, weights):
    memory = GpuMemory(int(share_free * total * GIB), int(total * GIB))
    given_bytes = memory.share_for(weights * GIB) * memory.total
    assert 0 < given_bytes < memory.free
    assert not memory.fits(weights * GIB) or given_bytes + 1 >= weights * GIB + WORKING_BYTES


@pytest.mark.slow
def test_one_thread_builds_asks_and_closes_the_engine(calls, card):
    card(5, 10)
    model = open_model(CPU_MODEL)
    for _ in range(2):
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(model.choose, [QUESTION]).result() == [(1, 0)]
    model.close()
    model.close()
    names, threads, details = zip(*calls, strict=True)
    assert names == ("build", "ask", "ask", "ask", "close")
    assert len(set(threads)) == 1
    assert details[0]["gpu_memory_utilization"] == pytest.approx(0.4)
    with pytest.raises(ModelError, match="closed"):
        model.choose([QUESTION])
