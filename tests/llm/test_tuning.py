import json
import math
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ontolink.errors import InputError, ModelError
from ontolink.llm import Question, open_model
from ontolink.llm.tuning import tune_choices, tune_texts

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("embedded")]
OPTIONS = ("Fever", "Rash")
EXAMPLES = [(Question(word, word, OPTIONS), answer) for answer, word in enumerate(["hot", "spots", "tall"])]


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_choices_are_learnt_none_included(tiny_model, tmp_path):
    losses = tune_choices(tiny_model, EXAMPLES, tmp_path, epochs=60, learning_rate=0.01)
    assert losses[-1] < losses[0] / 10
    votes = open_model(tiny_model, adapter=tmp_path).choose([question for question, _ in EXAMPLES])
    assert [vote.index(max(vote)) for vote in votes] == [0, 1, 2]


def test_the_training_loss_is_that_of_the_probabilities_served(tiny_model, tmp_path):
    votes = open_model(tiny_model).choose([question for question, _ in EXAMPLES])
    expected = -sum(math.log(vote[answer]) for vote, (_, answer) in zip(votes, EXAMPLES, strict=True)) / 3
    assert tune_choices(tiny_model, EXAMPLES, tmp_path, epochs=1) == [pytest.approx(expected, abs=1e-4)]


def test_texts_are_learnt_with_their_end(tiny_model, tmp_path):
    pairs = [("Fever", "X:12"), ("A rash on the arm", "X:7")]
    tune_texts(tiny_model, pairs, tmp_path, epochs=100, learning_rate=0.01)
    answers = open_model(tiny_model, adapter=tmp_path).generate([prompt for prompt, _ in pairs], max_tokens=8)
    assert answers == ["X:12", "X:7"]


def test_an_adapter_depends_on_the_seed_alone_and_names_no_folder(tiny_model, tmp_path):
    for name, seed in [("a", 0), ("b", 0), ("c", 1)]:
        tune_choices(tiny_model, EXAMPLES, tmp_path / name, seed=seed)
    assert files(tmp_path / "a") == files(tmp_path / "b") != files(tmp_path / "c")
    assert sorted(files(tmp_path / "a")) == ["adapter_config.json", "adapter_model.safetensors", "ontolink.json"]
    assert all(str(Path(tiny_model).parent).encode() not in content for content in files(tmp_path / "a").values())


def test_tuning_goes_on_from_an_adapter_and_stops_on_time(tiny_model, tmp_path):
    first = tune_choices(tiny_model, EXAMPLES, tmp_path / "a", epochs=20, learning_rate=0.01)
    second = tune_choices(tiny_model, EXAMPLES, tmp_path / "b", epochs=20, start=tmp_path / "a", max_seconds=1e-9)
    assert second == [pytest.approx(first[-1], abs=0.05)]


@pytest.mark.parametrize(("examples", "schedule"), [([], {}), ([(EXAMPLES[0][0], 3)], {}), (EXAMPLES, {"epochs": 0})])
def test_a_job_that_makes_no_sense_is_refused(tiny_model, tmp_path, examples, schedule):
    with pytest.raises(InputError):
        tune_choices(tiny_model, examples, tmp_path, **schedule)


def test_an_adapter_for_another_model_prompt_or_format_is_refused(tiny_model, choice_adapter, tmp_path):
    with pytest.raises(ModelError, match="does not fit this model"):
        open_model(tiny_model, adapter=choice_adapter)
    with pytest.raises(ModelError, match="does not hold a LoRA adapter"):
        open_model(tiny_model, adapter=tmp_path)
    manifest = shutil.copytree(choice_adapter, tmp_path / "old") / "ontolink.json"
    current = json.loads(manifest.read_text())
    for field in ("prompt", "format"):
        manifest.write_text(json.dumps(current | {field: 0}))
        with pytest.raises(ModelError, match="Train it again"):
            open_model(tiny_model, adapter=manifest.parent)


def test_tuning_runs_without_outlines(tiny_model, tmp_path):
    script = """
import sys
sys.modules["outlines"] = sys.modules["outlines_core"] = None
from ontolink.llm import Question, tuning
tuning.tune_choices(sys.argv[1], [(Question("a", "a", ("b",)), 0)], sys.argv[2])
"""
    subprocess.run([sys.executable, "-c", script, tiny_model, tmp_path], check=True)
    assert (tmp_path / "adapter_model.safetensors").exists()
