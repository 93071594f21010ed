import random
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink import Mention, Note
from ontolink.patients import merge_patients, patient_terms
from ontolink.records import STATUSES

ABOVE = {"neuro": [], "seizure": ["neuro"], "febrile": ["seizure", "neuro"], "ataxia": ["neuro"], "ptosis": []}
SIGNS = {"+": "present", "-": "absent", "?": "uncertain", "~": "hypothetical"}


def notes(written, patient="p"):
    """ "2020 +seizure -ataxia; ?ptosis" is two notes, the second without a date."""
    found = []
    for number, words in enumerate(map(str.split, written.split(";"))):
        date = words.pop(0) if words and words[0].isdigit() else None
        mentions = tuple(Mention(word[1:], status=SIGNS[word[0]]) for word in words)
        found.append(Note(f"n{number}", "", mentions, patient, date))
    return found


def listed(terms):
    signs = {status: sign for sign, status in SIGNS.items()}
    return " ".join(signs[term.status] + term.concept_id for term in terms)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("2020 -seizure; 2021 +seizure", "+seizure"),
        ("2020 +seizure; 2021 -seizure", "+seizure"),
        ("2020 ?seizure; 2021 -seizure", "-seizure"),
        ("2020 -seizure; 2021 ?seizure", "?seizure"),
        ("2020 ?seizure -seizure", "?seizure"),
        ("?seizure; 2021 -seizure", "?seizure"),
        ("~seizure -ataxia; ?ptosis +febrile", "+febrile ?ptosis -ataxia"),
        ("+seizure; +febrile +neuro", "+febrile"),
        ("-seizure; +febrile", "+febrile"),
        ("+seizure; -febrile", "+seizure -febrile"),
        ("-febrile -seizure -ataxia", "-seizure -ataxia"),
        ("-neuro -febrile +ataxia", "+ataxia -febrile"),
        ("+seizure ?febrile ?neuro", "+seizure ?febrile"),
        ("2020 -seizure; 2021 ?febrile", "?febrile"),
        ("2020 ?febrile; 2021 -seizure", "-seizure"),
    ],
)
def test_the_rule(written, expected):
    assert listed(patient_terms(notes(written), ABOVE.get)) == expected


def test_only_the_patients_linked_findings_count():
    mentions = (Mention("seizure", subject="family"), Mention("ataxia", subject="other"), Mention(None))
    assert patient_terms([Note("n", "", mentions)]) == []


def test_a_term_names_its_evidence_and_what_it_stands_for():
    [term] = patient_terms(notes("2022 +febrile; 2019 -seizure; 2020 +febrile +neuro"), ABOVE.get)
    assert [(each.note_id, each.date) for each in term.evidence] == [("n2", "2020"), ("n0", "2022")]
    assert ([each.note_id for each in term.against], term.covers) == (["n1"], ("neuro", "seizure"))


@pytest.mark.parametrize(
    ("field", "values", "expected"),
    [
        ("onset", ["P2Y", "P18M", None], "P18M"),
        ("onset", ["infantile", "P9M"], "P9M"),
        ("onset", ["P2Y", "congenital"], "congenital"),
        ("severity", ["severe", "mild", None], "mild"),
        ("side", ["left", "unilateral"], "left"),
        ("side", ["left", "right"], "bilateral"),
        ("past", [False, True], True),
        ("past", [True, False], False),
    ],
)
def test_details_are_merged(field, values, expected):
    dated = [Note("n", "", (Mention("x", **{field: value}),), date=f"202{n}") for n, value in enumerate(values)]
    assert getattr(patient_terms(dated)[0], field) == expected


@pytest.mark.parametrize(("sides", "expected"), [(["left"], "left"), (["left", "right"], None), (["left", None], None)])
def test_a_denial_of_one_side_stays_limited_to_it(sides, expected):
    [term] = patient_terms([Note("n", "", tuple(Mention("ptosis", status="absent", side=side) for side in sides))])
    assert (term.status, term.side) == ("absent", expected)


@pytest.mark.parametrize(
    ("written", "past"),
    [("2020 +seizure; 2021 -seizure", True), ("+seizure; -seizure", False), ("2020 +seizure; 2021 -neuro", False)],
)
def test_a_later_denial_makes_a_finding_past(written, past):
    assert patient_terms(notes(written), ABOVE.get)[0].past is past


def test_patients_are_gathered_from_notes_in_any_order():
    first, second = notes("+seizure; +febrile", "b"), notes("-ptosis; ", "a")
    alone = Note("b", "", (Mention("ataxia"),))
    patients = merge_patients([first[0], second[0], alone, first[1], second[1]], ABOVE.get)
    assert [(patient.id, patient.note_ids, listed(patient.terms)) for patient in patients] == [
        ("b", ["b"], "+ataxia"),
        ("b", ["n0", "n1"], "+febrile"),
        ("a", ["n0", "n1"], "-ptosis"),
    ]


mentions = st.builds(Mention, st.sampled_from(list(ABOVE)), status=st.sampled_from(STATUSES))
dated_notes = st.builds(
    Note, st.just("n"), st.just(""), st.lists(mentions, max_size=4).map(tuple), date=st.sampled_from([None, "1", "2"])
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(dated_notes, max_size=4))
def test_a_list_meets_the_ancestry_rules_and_loses_no_finding(given_notes):
    terms = patient_terms(given_notes, ABOVE.get)
    present, absent = ({t.concept_id for t in terms if t.status == status} for status in ("present", "absent"))
    assert all(term.evidence for term in terms)
    assert not any({*ABOVE[concept]} & (present | absent) for concept in present)
    assert not any({*ABOVE[concept]} & absent for concept in absent)
    said = {m.concept_id for note in given_notes for m in note.mentions if m.status == "present"}
    assert present <= said <= present.union(*map(ABOVE.get, present))
    backwards = patient_terms(given_notes[::-1], ABOVE.get)
    assert sorted(listed(backwards).split()) == sorted(listed(terms).split())


def test_memory_does_not_grow_with_the_number_of_patients():
    draw = random.Random(0)
    many = (Note(str(n), "", (Mention("seizure", text="x" * 2000),), str(draw.randrange(1000))) for n in range(3000))
    tracemalloc.start()
    try:
        assert sum(len(patient.note_ids) for patient in merge_patients(many)) == 3000
        assert tracemalloc.get_traced_memory()[1] < 500_000
    finally:
        tracemalloc.stop()
