import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from ontolink import Linker, Mention, Note
from ontolink.formats import note_to_json
from ontolink.indexer.index import Index
from ontolink.scoring.cascade import Cascade
from ontolink.training.adapter_examples import choice_examples
from ontolink.training.train import taught_index
from tests.llm.conftest import embedded, tiny_model  # noqa: F401
from tests.marked import labels, marked_note, ward_notes
from tests.systems import is_private

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_builds")]
SLANG = "Has wobblies and zonking out."


@pytest.fixture
def notes(toy_ontology):
    return ward_notes(toy_ontology)


@pytest.fixture
def train(run, toy_index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(notes, *args, index=toy_index, out="trained", reader=False):
        Path("gold.jsonl").write_text("".join(json.dumps(note_to_json(note, True)) + "\n" for note in notes))
        return run("train", "gold.jsonl", "--index", index, "--out", out, *args, *["--keep-reader"] * (not reader))

    return command


def test_local_wording_is_learned_and_reported(train, notes, toy_linker, toy_index, tmp_path):
    assert toy_linker.link(SLANG) == []
    status, output, _ = train(notes)
    assert status == 0
    linker = Linker("trained", "none")
    assert labels(linker.link(f"{SLANG} Small head.")) == ["Ataxia", "Seizure", "Microcephaly"]
    before, after = linker.index.manifest["training"]["note_f1"]
    assert before < after
    assert f"{before:.3f}" in output and f"{after:.3f}" in output
    assert linker.index.trained_ids == {mention.concept_id for note in notes for mention in note.mentions}
    assert not Index(toy_index).trained_ids
    assert is_private(Path("trained"))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gold.jsonl", "trained"]


def test_removals_and_corrected_statuses_are_learned(train, notes, toy_linker, toy_ontology):
    text = "Known to the ataxia folk upstairs. Scoliosis is on our radar. Has a fever."
    assert [(m.label, m.status) for m in toy_linker.link(text)][:2] == [("Ataxia", "present"), ("Scoliosis", "present")]
    _, scoliosis, fever = toy_linker.link(text)
    assert (
        train([*notes, Note("corrected", text, (replace(scoliosis, status="hypothetical"), fever))], reader=True)[0]
        == 0
    )
    assert "reader.safetensors" in Index("trained").manifest["files"]
    for model in ("none", "reader"):
        linker = Linker("trained", model)
        assert [(m.label, m.status) for m in linker.link(text)] == [("Scoliosis", "hypothetical"), ("Fever", "present")]
        assert [m.status for m in linker.link("She has ataxia and scoliosis.")] == ["present", "present"]


def test_a_learned_word_is_not_taken_in_another_sense(train, notes, toy_ontology):
    assert train([*notes, marked_note("fits", "He has had two [fits|Seizure] this month.", toy_ontology)])[0] == 0
    linker = Linker("trained", "none")
    assert labels(linker.link("She has fits.")) == ["Seizure"]
    assert linker.link("She is fit and well.") == []


def test_the_figures_are_held_out(train, toy_ontology):
    words = ["blorp", "quixel", "zandry", "mufwig", "kreeb", "yolvat", "dwindix", "jubjub"]
    notes = [marked_note(word, f"Has [{word}|Ataxia].", toy_ontology) for word in words]
    assert train(notes + [replace(note, id=f"{note.id} again") for note in notes])[0] == 0
    assert Index("trained").manifest["training"]["note_f1"][1] < 0.5


def test_only_the_labelled_phrases_are_kept(train, notes):
    train([replace(note, text=f"{note.text} Lives with Quenthor.") for note in notes])
    assert not any(b"uenthor" in path.read_bytes() for path in Path("trained").rglob("*") if path.is_file())


def test_training_again_in_place_keeps_the_earlier_lessons(train, notes, toy_ontology):
    train(notes)
    more = [marked_note(str(day), f"Day {day}: has [bendy back|Scoliosis].", toy_ontology) for day in range(8)]
    assert train(more, index="trained")[0] == 0
    assert labels(Linker("trained", "none").link(f"{SLANG} Has bendy back.")) == ["Ataxia", "Seizure", "Scoliosis"]


def test_untidy_labels_are_taken_as_far_as_they_go(train, notes):
    extra = [
        Note("old", "Has jerkies.", (Mention("TOY:0000900", spans=((4, 11),)),)),
        Note("foreign", "Has a rash.", (Mention("XX:1", spans=((6, 10),)),)),
        Note("whole", "Has a cleft palate.", (Mention("TOY:0000019"),)),
        Note("normal", "Palate intact.", (Mention("TOY:0000019", spans=((0, 13),), status="absent"),)),
        Note("nothing", "Went home."),
    ]
    status, _, messages = train(notes + extra)
    assert status == 0, messages
    assert "1 label " in messages
    index = Index("trained")
    assert "jerkies" in index.lessons.phrases["TOY:0000004"]
    assert "Palate intact" not in index.names


def test_a_phrase_with_half_a_character_can_be_learned(toy_linker, tmp_path):
    note = Note("", "Has hot\ud800 brow.", (Mention("TOY:0000036", spans=((4, 13),)),))
    assert "hot? brow" in taught_index(tmp_path / "taught", toy_linker.index, [note]).names


def test_labels_without_spans_are_enough(train, notes):
    bare = [replace(note, mentions=tuple(Mention(m.concept_id) for m in note.mentions)) for note in notes]
    assert train(bare, "--count", "all")[0] == 0
    assert labels(Linker("trained", "none").link("Has scoliosis.")) == ["Scoliosis"]


def test_gold_that_cannot_teach_is_refused(train, notes):
    foreign = [replace(note, mentions=(Mention("XX:1"),)) for note in notes]
    for gold, cause in ((notes[:3], "at least"), (foreign, "no label"), ([Note("a", "Fever.")], "label")):
        status, _, messages = train(gold)
        assert status == 1
        assert cause in messages
    assert not Path("trained").exists()


def test_the_folder_of_the_gold_is_not_replaced(train, notes):
    assert train(notes, out=".")[0] == 1
    assert Path("gold.jsonl").exists()


def test_tuning_examples_point_at_the_labelled_option(toy_linker, toy_ontology):
    texts = [
        "Has a [small head|Microcephaly].",
        "Has [wide thumbs|Broad thumb].",
        "Saw the head nurse at a high table.",
    ]
    notes = [marked_note("", text, toy_ontology) for text in texts]
    examples = choice_examples(Cascade(toy_linker.index), notes, 5)
    answers = {(q.sentence[:8], (*q.options, None)[answer]) for q, answer in examples}
    assert {("Has a sm", "Microcephaly"), ("Has wide", "Broad thumb")} <= answers
    assert all(answer is None for start, answer in answers if start == "Saw the ")


@pytest.mark.usefixtures("embedded")
def test_a_tuned_adapter_goes_with_the_index(train, notes, tiny_model, monkeypatch, no_network):  # noqa: F811
    shutil.copytree(tiny_model, "model")
    status, _, messages = train(notes, "--tune-model", "model")
    assert status == 0, messages
    monkeypatch.chdir("trained")
    with Linker(".") as tuned, Linker(".", tiny_model) as plain:
        assert tuned.model.name != plain.model.name
        assert labels(tuned.link(SLANG)) == ["Ataxia", "Seizure"]
        assert tuned.usage["asked"]
    assert Linker(".", "none").model is None


def test_a_missing_model_is_named_before_any_training(train, notes, tmp_path, monkeypatch, no_network):
    monkeypatch.setattr("ontolink.training.train.taught_index", None)
    status, _, messages = train(notes, "--tune-model", tmp_path / "absent")
    assert status == 1
    assert "absent" in messages
