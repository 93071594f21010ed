"""Reading sentences as they stand in letters: alone, and among unrelated text."""

import json
import random
from pathlib import Path

import pytest

from ontolink import Linker, Mention, Note

pytestmark = pytest.mark.slow
CASES = list(map(json.loads, Path(__file__).with_name("reading_sentences.jsonl").read_bytes().splitlines()))
FILLER = "The clinic ran on time today, and we went through the paperwork together.\n\n" * 30


@pytest.fixture(scope="module", params=["none", "reader"])
def linker(request, hpo_index):
    return Linker(model=request.param)


@pytest.fixture(scope="module")
def plain(hpo_index):
    return Linker(model="none")


def faults(linker, case):
    """What is missing, and what is wrongly present, with the sentence alone and in a long note."""
    expect = dict(case["expect"])
    tolerated = expect.pop("tolerated", {})
    wanted = {(group, concept_id) for group, concepts in expect.items() for concept_id in concepts}
    wrong = set()
    for text in (case["text"], f"{FILLER}{case['text']}\n\n{FILLER}"):
        given = {(m.status if m.subject == "patient" else m.subject, m.concept_id) for m in linker.link(text)}
        wrong |= wanted - given | {
            (group, c) for group, c in given - wanted if group == "present" and c not in tolerated
        }
    return wrong


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_hard_sentence(plain, case):
    assert not faults(plain, case)


def test_the_reader_seldom_spoils_a_hard_sentence(hpo_index):
    linker = Linker(model="reader")
    assert len([case["id"] for case in CASES if faults(linker, case)]) <= 5


def test_a_score_does_not_depend_on_the_length_of_the_note(hpo_index):
    linker, sentence = Linker(model="none"), "He has diabetes and a sore knee."
    alone, within = (
        [(m.label, m.score) for m in linker.link(text)] for text in (sentence, f"{FILLER}{sentence}\n\n{FILLER}")
    )
    assert alone == within
    assert [label for label, _ in alone] == ["Diabetes mellitus", "Knee pain"]


def test_a_label_plainly_stated_gives_its_concept_and_no_other(hpo_index):
    linker = Linker(model="none")
    labels = random.Random(0).sample(linker.index.labels, 600)
    results = linker.link_many(f"Thank you for seeing her. She has {label}. We will write again." for label in labels)
    right = sum([m.label for m in mentions] == [label] for label, mentions in zip(labels, results, strict=True))
    assert right >= 0.98 * len(labels)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("LEFT ANKLE\nThere is swelling.", "Ankle swelling"),
        ("Left wrist:\n- Inspection: swelling", "Wrist swelling"),
        ("Liver biopsy showed fibrosis.", "Hepatic fibrosis"),
        ("RENAL ULTRASOUND\n\nFindings: There is cortical atrophy.", "Renal cortical atrophy"),
        ("Platelets 112 (150-400)", "Thrombocytopenia"),
    ],
)
def test_a_finding_that_no_one_phrase_names(linker, text, label):
    assert [mention.label for mention in linker.link(text)] == [label]


@pytest.mark.parametrize("text", ["She is apyrexial.", "He has hypophosphatasia.", "She is fit and well."])
def test_a_word_is_not_read_as_its_opposite_or_its_homonym(linker, text):
    present = {m.label for m in linker.link(text) if m.status == "present"}
    assert present.isdisjoint({"Fever", "Elevated circulating alkaline phosphatase concentration", "Seizure"})


@pytest.mark.parametrize("text", ["He is not seizure-free.", "She is not pain free.", "He is not without pain."])
def test_a_double_negative_is_present(linker, text):
    assert [mention.status for mention in linker.link(text)] == ["present"]


def test_a_given_span_that_holds_its_denial(linker):
    note = Note(
        "", "She has no seizures. Has no speech.", tuple(Mention(None, spans=(s,)) for s in ((8, 19), (25, 34)))
    )
    (mentions,) = linker.link_batch([note], given_spans=True)
    assert [(m.label, m.status) for m in mentions] == [("Seizure", "absent"), ("Absent speech", "present")]
