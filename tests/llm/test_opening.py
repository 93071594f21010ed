import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ontolink.errors import ModelError
from ontolink.llm import CPU_MODEL, Question, open_model
from ontolink.llm.weights import locate
from tests.fake_server import FakeServer

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("embedded")]
QUESTIONS = [Question("fits", "He had fits. " * n, ("Fever", "Seizure")) for n in range(1, 30)]


def run(script, *arguments, **variables):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True)


@pytest.mark.skipif(bool(shutil.which("nvidia-smi")), reason="this machine has a GPU driver")
def test_neither_the_default_nor_a_server_needs_torch():
    script = """
import sys
from ontolink.llm import Question, default_model, open_model
open_model(sys.argv[1]).choose([Question("a", "a", ("b",))])
print(default_model(), "torch" in sys.modules)
"""
    with FakeServer() as server:
        assert run(script, server.url).stdout.split() == [CPU_MODEL, "False"]


def test_a_cached_model_contacts_nothing_and_prints_nothing(choice_adapter):
    script = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(event)
        raise OSError
sys.addaudithook(refuse)
from ontolink.llm import CPU_MODEL, Question, open_model
model = open_model(CPU_MODEL, adapter=sys.argv[1])
model.choose([Question("a", "a", ("b",))])
model.generate(["a"], max_tokens=1)
"""
    result = run(script, choice_adapter, HF_HUB_OFFLINE="0")
    assert (result.stdout, result.stderr) == ("", "")


def test_an_answer_does_not_depend_on_the_rest_of_its_batch(tiny_model):
    model = open_model(tiny_model)
    assert model.choose(QUESTIONS) == [pytest.approx(model.choose([each])[0], abs=1e-4) for each in QUESTIONS]
    prompts, settings = ["One", "A longer prompt than that"], {"max_tokens": 5, "temperature": 1}
    assert model.generate(prompts, **settings) == [model.generate([each], **settings)[0] for each in prompts]


def test_a_model_without_a_chat_template_is_asked_plainly(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "base", ignore=shutil.ignore_patterns("chat_template.*"))
    model = open_model(str(folder))
    assert model.tokenizer.chat_template is None
    assert sum(model.choose(QUESTIONS[:1])[0]) == pytest.approx(1)


def test_a_folders_name_changes_with_its_weights(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "tiny")
    before = open_model(str(folder)).name
    (folder / "model.safetensors").write_bytes(Path(tiny_model, "model.safetensors").read_bytes())
    assert before.startswith("tiny@")
    assert open_model(str(folder)).name != before


def test_what_is_not_a_model_is_refused_with_the_cause(tiny_model, tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="does not hold a model"):
        open_model(str(tmp_path))
    for spec in (str(tmp_path / "missing"), "127.0.0.1:8000/v1", ""):
        with pytest.raises(ModelError, match="is not a folder"):
            open_model(spec)
    folder = shutil.copytree(tiny_model, tmp_path / "cut")
    os.truncate(folder / "model.safetensors", 100)
    with pytest.raises(ModelError, match="cannot be loaded"):
        open_model(str(folder))
    monkeypatch.setenv("ONTOLINK_BACKEND", "other")
    with pytest.raises(ModelError, match="ONTOLINK_BACKEND"):
        open_model(tiny_model)


def test_a_model_with_a_shard_missing_is_not_complete(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model, tmp_path / "shards")
    (folder / "model.safetensors").rename(folder / "one.safetensors")
    index = '{"weight_map": {"a": "one.safetensors", "b": "two.safetensors"}}'
    (folder / "model.safetensors.index.json").write_text(index)
    with pytest.raises(ModelError, match="does not hold a model"):
        locate(str(folder))
    (folder / "two.safetensors").touch()
    assert locate(str(folder)) == folder


def test_a_large_model_answers_nearly_alike_in_bfloat16(tiny_model, monkeypatch):
    exact = open_model(tiny_model).choose(QUESTIONS[:3])
    monkeypatch.setattr("ontolink.llm.network.LARGE_BYTES", 0)
    monkeypatch.setattr("ontolink.llm.network.cpu_has_bfloat16", lambda: True)
    assert exact != open_model(tiny_model).choose(QUESTIONS[:3]) == [pytest.approx(own, abs=0.1) for own in exact]
