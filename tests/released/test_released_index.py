"""Indexes that the release wrote open, and what the trained one learned still takes effect."""

import pytest
from pytest import approx

from ontolink import Linker
from ontolink.llm import Question, open_model
from tests.marked import labels
from tests.released.interface import ontolink

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("released")]
SLANG = "Has wobblies and zonking out."


def score(index, text):
    return max((mention.score for mention in Linker(index, "none", threshold=0.01).link(text)), default=0)


def test_a_plain_index_links_and_repairs_spelling():
    found = Linker("plain", "none").link("Has a small head. No siezures.")
    assert [(mention.label, mention.status) for mention in found] == [
        ("Microcephaly", "present"),
        ("Seizure", "absent"),
    ]


def test_learned_names_are_found():
    assert labels(Linker("plain", "none").link(SLANG)) == []
    assert labels(Linker("trained", "none").link(SLANG)) == ["Ataxia", "Seizure"]


def test_a_name_that_the_labels_passed_over_scores_lower():
    assert score("trained", "Has headache.") < score("plain", "Has headache.") - 0.1
    assert score("trained", "Has headache.") < score("trained", "Has scoliosis.") - 0.1


def test_the_learned_threshold_is_used(expected):
    assert Linker("trained", "none").threshold == expected["threshold"] != Linker("plain", "none").threshold


def test_the_adapter_answers_as_it_did(expected, no_network):
    mention, sentence, options = expected["question"]
    question = Question(mention, sentence, tuple(options))
    assert expected["tuned_answer"] != approx(expected["plain_answer"], abs=0.02)
    with Linker("trained") as linker:
        assert linker.model.choose([question])[0] == approx(expected["tuned_answer"], abs=0.01)
        assert labels(linker.link(SLANG)) == ["Ataxia", "Seizure"]
    alone = open_model("example/tiny", adapter="trained/adapter")
    assert alone.choose([question])[0] == approx(expected["tuned_answer"], abs=0.01)


@pytest.mark.usefixtures("quick_builds")
def test_what_it_learned_moves_to_a_new_release(expected):
    ontolink("index", "toy.obo", "--from", "trained", "--out", "moved")
    linker = Linker("moved", "none")
    assert (labels(linker.link(SLANG)), linker.threshold) == (["Ataxia", "Seizure"], expected["threshold"])
    assert linker.index.lessons.occurrences == expected["lessons"]["occurrences"]
    assert (linker.index.folder / "adapter" / "adapter_model.safetensors").exists()
