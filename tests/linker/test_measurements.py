import re
from functools import cache
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.files import DATA
from ontolink.indexer.sources import bundled_hpo, read_ontology
from ontolink.linker.measurements import find_measurements, load_rules
from ontolink.records import text_at

SMALL_HEAD, LARGE_HEAD, SMALL_HEAD_AT_BIRTH = "HP:0000252", "HP:0000256", "HP:0011451"
SHORT, TALL, SHORT_AT_BIRTH = "HP:0004322", "HP:0000098", "HP:0003561"
LIGHT, LIGHT_AT_BIRTH, HEAVY_AT_BIRTH, OBESE = "HP:0004325", "HP:0001518", "HP:0001520", "HP:0001513"


def concepts(text):
    return [found.concept_id for found in find_measurements(text, load_rules("hp")) if found.concept_id]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HC <2nd percentile", [SMALL_HEAD]),
        ("Head circumference (OFC) is 44.1 cm, well below the third centile.", [SMALL_HEAD]),
        ("OFC 58 cm (>97th %ile)", [LARGE_HEAD]),
        ("OFC > 99TH PERCENTILE", [LARGE_HEAD]),
        ("Head\r\ncircumference 42 cm (−3,4 SD)", [SMALL_HEAD]),
        ("HC 43 cm (<P3)", [SMALL_HEAD]),
        ("HC: 43 cm (0.5%)", [SMALL_HEAD]),
        ("Head circumference Z-score of -2.8", [SMALL_HEAD]),
        ("Ht 90 cm (z = -2.6), Wt 14 kg (z = -0.4)", [SHORT]),
        ("Height was - 3 SD", [SHORT]),
        ("Height SDS -3.1", [SHORT]),
        ("Her height is 3 SD below the mean.", [SHORT]),
        ("Her height is more than two standard deviations below the mean.", [SHORT]),
        ("His height is 2.5 standard deviations above the mean.", [TALL]),
        ("Height +3 SDS, weight +3 SDS", [TALL]),
        ("Length between the 0.4th and 2nd centiles.", [SHORT]),
        ("Height and weight are both below the 3rd centile.", [SHORT, LIGHT]),
        ("Weight, height and OFC were -1 SD, -2.7 SD and +2.9 SD, respectively.", [SHORT, LARGE_HEAD]),
        ("Weight and height were 9 kg (<1st centile, -3 SD) and 88 cm (25th centile), respectively.", [LIGHT]),
        ("Weight: 20 kg (50th centile)\nHeight: 99 cm (1st centile)\nOFC: 50 cm", [SHORT]),
        ("HC <3rd.", [SMALL_HEAD]),
        ("She is below the 0.4th centile for height and weight, and on the 50th centile for OFC.", [SHORT, LIGHT]),
        ("BMI 31 (>99th centile)", [OBESE]),
        (
            "Birth weight 1.9 kg (<3rd centile), length 42 cm (-3 SD), OFC 29 cm (-3.5 SD).",
            [LIGHT_AT_BIRTH, SHORT_AT_BIRTH, SMALL_HEAD_AT_BIRTH],
        ),
        ("Birthweight was 4.9 kg (+3 SD).", [HEAVY_AT_BIRTH]),
        ("Born at term, and at 3 years her weight is -3 SD.", [LIGHT]),
    ],
)
def test_abnormal_values(text, expected):
    assert concepts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "OFC on the 25th centile.",
        "Height at the 3rd centile.",
        "Height above the 2nd centile.",
        "Height 3rd-10th centile.",
        "Height below the 10th centile.",
        "Height below the 98th centile.",
        "Height -1.9 SD.",
        "Height differs by 3 SD.",
        "Height above -2 SD.",
        "Height less than 2 SD below the mean.",
        "Femur length <3rd centile.",
        "Target height -2.5 SD.",
        "Height velocity <3rd centile.",
        "Weight loss (2%).",
        "Weight fell by 2% overnight.",
        "Height 120 cm. The test result was -3 SD.",
        "Height 120 cm, arm span <3rd centile.",
        "Mean height was 170 cm (SD 6).",
        "Mean height was 170 ± 6 SD.",
        "",
    ],
)
def test_values_that_are_no_finding(text):
    assert concepts(text) == []


def test_spans_hold_the_name_and_the_value():
    text = "İlkay 😀: OFC 44 cm (< 3rd centile)."
    (found,) = find_measurements(text, load_rules("hp"))
    assert text_at(text, found.spans) == "OFC < 3rd centile"


def test_a_borderline_value_scores_less():
    near, far = find_measurements("Height -2.1 SD. OFC -4 SD.", load_rules("hp"))
    assert near.score < far.score


def test_other_ontologies_have_no_rules():
    assert load_rules("doid") is None
    assert load_rules("../hp") is None


@settings(derandomize=True, deadline=None)
@given(st.integers(-600, 600), st.sampled_from(["{:+.2f} SD", "(Z = {:.2f})", "z-score {:.2f}", "{:+.2f}SDS"]))
def test_the_threshold_is_two_sd(hundredths, form):
    expected = [SHORT] if hundredths <= -200 else [TALL] if hundredths >= 200 else []
    assert concepts("Height 101 cm " + form.format(hundredths / 100)) == expected


PIECES = """OFC height and , . ( ) [ ] < - – 3 2.5 1,200 0,5 120/80 SD centile % z = below two P3
    Na K Hb CK BP T urine CSF H L ↑ +
    2+ low raised normal fell to ref ULN x mmol/L born at weeks 30 /40 weeker walked months years İ ı K ſ ٣ ² for"""


@settings(derandomize=True, deadline=None, max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(PIECES.split()), st.sampled_from([" ", " ", " ", "", "\n"])), max_size=30))
def test_any_text_gives_ordered_spans(pieces):
    text = "".join(map("".join, pieces))
    for found in find_measurements(text, load_rules("hp")):
        edges = [edge for span in found.spans for edge in span]
        assert edges == sorted(edges) and 0 <= edges[0] < edges[-1] <= len(text)


@cache
def labels():
    return {
        concept.id: concept.label for concept in read_ontology(bundled_hpo()).concepts.values() if not concept.obsolete
    }


def sentences():
    for line in Path(__file__).with_name("value_sentences.txt").read_text("utf-8").splitlines():
        if " =>" in line and not line.startswith("#"):
            text, _, answers = line.replace(r"\n", "\n").replace(r"\t", "\t").partition(" =>")
            yield text, [answer.strip() for answer in answers.split(" | ") if answer]


@pytest.mark.slow
@pytest.mark.parametrize(("text", "expected"), list(sentences()))
def test_sentence(text, expected):
    assert sorted(labels()[concept_id] for concept_id in concepts(text)) == sorted(expected)


@pytest.mark.slow
def test_the_rules_name_live_concepts_by_their_labels():
    cells = re.findall(r"(HP:\d+) ([^\t\n]+)", (DATA / "hp" / "analytes.tsv").read_text("utf-8"))
    assert len(cells) > 500
    assert [(concept_id, label) for concept_id, label in cells if labels()[concept_id] != label] == []
    assert set(re.findall(r"HP:\d+", (DATA / "hp" / "measurements.toml").read_text("utf-8"))) <= labels().keys()


def test_every_name_of_an_analyte_is_read():
    for line in (DATA / "hp" / "analytes.tsv").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            specimen, names, low, high = [*line.split("\t"), ""][:4]
            for name in names.split("|"):
                text = f"{specimen}:\n{name}: 12.5 ({'L' if low else 'H'})"
                assert concepts(text) == [(low or high).split()[0]], text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Creatinine 80 umol/L today.", "Creatinine 80 umol/L"),
        ("Her CK 88 U/L (25-200).", "CK 88 U/L (25-200)"),
        ("Neutrophils are normal.", "Neutrophils are normal"),
        ("OFC 50th centile.", "OFC 50th centile"),
    ],
)
def test_a_normal_or_unflagged_value_has_no_concept(text, words):
    (found,) = find_measurements(text, load_rules("hp"))
    assert (found.concept_id, text_at(text, found.spans)) == (None, words)


@settings(derandomize=True, deadline=None)
@given(
    st.integers(1, 999),
    st.integers(1, 400),
    st.integers(1, 400),
    st.sampled_from(["({}-{})", "[ref {} to {}]", " {} – {}"]),
)
def test_the_note_s_own_range_decides(value, least, width, form):
    expected = ["HP:0002902"] if value < least else ["HP:0003228"] if value > least + width else []
    assert concepts(f"Sodium {value} mmol/L " + form.format(least, least + width)) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("CK 900 U/L (normal <200).", "CK 900 U/L"),
        ("CRP 148 mg/L (N: 0-5).", "CRP 148 mg/L (N: 0-5)"),
        ("ALT is twice normal.", "ALT"),
        ("Sodium (128 mmol/L) is low.", "Sodium (128 mmol/L) is low"),
        ("ALT and AST are raised.", "ALT raised"),
    ],
)
def test_a_finding_s_spans_leave_out_the_word_normal(text, words):
    assert text_at(text, find_measurements(text, load_rules("hp"))[0].spans) == words
