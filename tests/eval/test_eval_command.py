import json
from pathlib import Path

import pytest
from pytest import approx

from ontolink.eval.similarity import label_cosines
from ontolink.formats import read_gold
from ontolink.indexer.index import Index
from ontolink.indexer.sources import bundled_hpo, read_ontology

TESTS = Path(__file__).parents[1]


@pytest.fixture
def other_tool(tmp_path):
    """One right mention and one unknown ID, with no text and no line for the second note."""
    mentions = [{"concept_id": "TOY:0000006", "spans": [[19, 22]]}, {"concept_id": "TOY:0004242", "spans": [[0, 3]]}]
    (tmp_path / "other.jsonl").write_text(json.dumps({"id": "<i>0", "mentions": mentions}))
    return tmp_path / "other.jsonl"


def test_the_notes_are_linked_when_no_predictions_are_named(command, gold):
    scores = command("eval", gold, "--model", "none", "--json")
    assert (scores["note"]["f1"], scores["mention"]["f1"], scores["weighted_iou"]["macro"]) == (1, 1, 1)
    assert scores["errors"]["status"] == {"absent": {"absent": 1}, "present": {"present": 3}}
    given = command("eval", gold, "--model", "none", "--given-spans", "--limit", 1, "--json")["given_spans"]
    assert (given["n"], given["accuracy"]) == (2, 1)


def test_another_tools_predictions_need_no_index(command, gold, other_tool):
    arguments = ("eval", gold, "--predictions", other_tool, "--ontology", TESTS / "toy.obo")
    assert command(*arguments, "--json")["note"]["f1"] == approx(2 / 5)
    assert command(*arguments, "--root", "TOY:0000002", "--json")["note"]["f1"] == approx(2 / 4)
    out, err = command(*arguments)
    assert out.splitlines()[2].split()[:4] == ["note", "0.500", "0.333", "0.400"]
    assert "gold notes with no prediction" in err


def test_a_stored_run_is_tested_against_a_file(command, gold, other_tool):
    command("link", gold, "--model", "none", "--db", "ontolink.duckdb")
    against = command("eval", gold, "--run", 1, "--against", other_tool, "--json")["against"]
    assert against["note"]["difference"] == approx(1 - 2 / 5)


def test_gold_that_cannot_be_scored_is_refused(command, tmp_path):
    (tmp_path / "notes.txt").write_text("Ataxia.")
    assert "no labelled mention" in command("eval", "notes.txt", status=1).err
    assert "No gold ID is a concept of toy" in command("eval", TESTS.parent / "examples/notes.jsonl", status=1).err


def test_related_labels_are_nearer_than_others(toy_index):
    others = ("TOY:0000004", "TOY:0000005", "TOY:0000007", "TOY:0004242")
    same, child, unrelated, invented = label_cosines(Index(toy_index), [("TOY:0000004", other) for other in others])
    assert (same, invented) == approx((1, 0), abs=1e-5)
    assert child > unrelated


def test_the_example_notes_have_the_labels_of_their_ids():
    concepts = read_ontology(bundled_hpo()).concepts
    mentions = [mention for note in read_gold(TESTS.parent / "examples/notes.jsonl") for mention in note.mentions]
    assert [concepts[mention.concept_id].label for mention in mentions] == [mention.label for mention in mentions]
