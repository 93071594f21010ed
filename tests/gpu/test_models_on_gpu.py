"""Transformer encoders, the transformers back end and tuning run on a GPU, and agree with the CPU."""

import re

import numpy as np
import pytest
import torch

from ontolink import Linker
from ontolink.indexer.build import build_index
from ontolink.indexer.encoders import TransformerEncoder
from ontolink.llm import CPU_MODEL, Question, open_model

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
OPTIONS = ("Fever", "Headache", "Short stature")
QUESTIONS = [Question(words, f"She has {words}.", OPTIONS) for words in ("a temperature", "a sore head", "a cat")]


@pytest.fixture(autouse=True)
def transformers_back_end(monkeypatch):
    monkeypatch.setenv("ONTOLINK_BACKEND", "transformers")


def test_an_encoder_gives_the_vectors_of_the_cpu():
    encoder, phrases = TransformerEncoder(ENCODER), ["small head", "wide nasal bridge", "fits"]
    vectors = encoder.encode(phrases)
    assert encoder.model.device.type == "cuda"
    encoder.model.to("cpu")
    np.testing.assert_allclose(vectors, encoder.encode(phrases), atol=1e-4)


def test_an_index_is_built_and_searched_with_an_encoder(toy_ontology, tmp_path):
    index = build_index(toy_ontology, tmp_path / "index", encoders=[ENCODER])
    found = Linker(index.folder, model="none").search_many(index.labels * 10, k=1)
    assert [best.label for (best,) in found] == index.labels * 10


def test_the_back_end_gives_the_probabilities_of_the_cpu(monkeypatch):
    gpu = open_model(CPU_MODEL)
    answers = gpu.choose(QUESTIONS)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    cpu = open_model(CPU_MODEL)
    assert (gpu.device, cpu.device) == ("cuda", "cpu")
    np.testing.assert_allclose(answers, cpu.choose(QUESTIONS), atol=0.08)  # bfloat16 against float32


@pytest.mark.parametrize("temperature", [0.0, 1.0])
def test_the_back_end_keeps_to_a_pattern(temperature):
    patterns = ["HP:[0-9]{7}", "(yes|no)"]
    prompts = ["Write a poem.", "Say something long about the sea."]
    written = open_model(CPU_MODEL).generate(prompts, max_tokens=16, patterns=patterns, temperature=temperature)
    assert all(map(re.fullmatch, patterns, written))


def test_a_tuned_adapter_gives_the_answers_that_it_was_taught(tmp_path):
    from ontolink.llm.tuning import tune_choices

    answers = [0, 1, 3]
    tune_choices(CPU_MODEL, list(zip(QUESTIONS, answers, strict=True)), tmp_path, epochs=40)
    assert np.argmax(open_model(CPU_MODEL, adapter=tmp_path).choose(QUESTIONS), axis=1).tolist() == answers
