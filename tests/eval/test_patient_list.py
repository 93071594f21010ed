import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from ontolink.eval.metrics import Rules, compare, evaluate
from ontolink.eval.metrics.patient_list import audit
from tests.eval.marks import at, notes


def errors(gold, predicted, rules):
    found = audit(*notes(gold, predicted), rules)
    return " ".join(f"{kind} {concept}" for kind in ("false", "missed", "reversed") for concept in getattr(found, kind))


@pytest.mark.parametrize(
    ("gold", "predicted", "expected"),
    [
        ([at(4), at(4)], [at(4)], ""),
        ([at(4)], [at(3)], "missed X:004"),
        ([at(4)], [at(5)], "false X:005 missed X:004"),
        ([at(7, also_ok=("X:005",))], [at(5), at(3)], ""),
        ([at(4, optional=True)], [], ""),
        ([at(4, optional=True)], [at(4)], ""),
        ([at(4, subject="family")], [at(4)], "false X:004"),
        ([at(4)], [at(4, subject="family")], "missed X:004"),
        ([at(4, status="hypothetical")], [at(4)], "false X:004"),
        ([at(4)], [at(4, status="uncertain")], "missed X:004"),
        ([at(4)], [at(4, status="absent")], "missed X:004 reversed X:004"),
        ([at(4, status="absent")], [at(4)], "false X:004 reversed X:004"),
        ([at(4, status="absent")], [at(4), at(4, status="absent")], "false X:004"),
        ([at(8), at(6, also_ok=("X:070",))], [at(4), at(7)], ""),
        ([], [at(999)], "false X:999"),
    ],
)
def test_each_kind_of_error(rules, gold, predicted, expected):
    assert errors(gold, predicted, rules) == expected


def test_rates_are_over_all_notes_and_have_intervals(rules):
    gold, predicted = notes([at(4), at(7)], [at(6)], [at(9)]), notes([at(4), at(7)], [at(6), at(5)], [at(7)])
    scores = evaluate(gold, predicted, rules)["patient_list"]
    assert [scores[name] for name in ("reported", "required", "false", "missed", "reversed")] == [5, 4, 2, 1, 0]
    assert (scores["false_rate"], scores["missed_rate"], scores["f1"]) == approx((0.4, 0.25, 2 * 0.6 * 0.75 / 1.35))
    assert scores["ci"]["false_rate"][0] < 0.4 < scores["ci"]["false_rate"][1]
    assert compare(gold, gold, predicted, rules)["patient_list"]["difference"] == approx(1 - scores["f1"])


def test_a_relatives_finding_is_not_the_patients(rules):
    gold = notes([at(4, 0, 4, subject="family"), at(7, 5, 9), at(6, 10, 14, subject="other")])
    predicted = notes([at(4, 0, 4), at(7, 5, 9, subject="family"), at(6, 10, 14, subject="family")])
    scores = evaluate(gold, predicted, rules)
    assert [scores[name]["hits"] for name in ("note", "mention", "exact")] == [1, 1, 1]
    assert {kind: n for kind, n in scores["errors"]["kinds"].items() if n} == {"wrong_subject": 2}
    assert scores["errors"]["subject"] == {"family": {"patient": 1}, "patient": {"family": 1}, "other": {"family": 1}}
    assert evaluate(gold, predicted, replace(rules, subjects=False))["note"]["f1"] == 1


def test_gold_that_never_says_whose_does_not_judge_subjects(rules):
    scores = evaluate(notes([at(4, 0, 4)]), notes([at(4, 0, 4, subject="family")]), rules)
    assert (scores["note"]["f1"], scores["errors"]["subject"], scores["patient_list"]["missed"]) == (1, {}, 1)


MENTIONS = st.lists(
    st.builds(
        at,
        st.sampled_from([2, 3, 4, 5, 6, 7, 9]),
        status=st.sampled_from(["present", "absent", "uncertain"]),
        subject=st.sampled_from(["patient", "family"]),
    )
)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(mentions=MENTIONS)
def test_labels_have_no_errors_against_themselves(tree, mentions):
    assert errors(mentions, mentions[::-1], Rules(tree)) == ""


def test_the_command_lists_the_errors(command, gold, tmp_path):
    wrong = [{"concept_id": "TOY:0000004", "spans": [[41, 48]]}, {"concept_id": "TOY:0000006", "spans": [[19, 25]]}]
    (tmp_path / "other.jsonl").write_text(json.dumps({"id": "<i>0", "mentions": wrong}))
    out = command("eval", gold, "--predictions", "other.jsonl", "--limit", 1, "--list-errors").out
    assert "1 of 2" in out
    listed = [line.split()[1:4:2] for line in out.partition("Errors in the patients' lists\n")[2].splitlines()[1:]]
    assert listed == [["false", "Seizure"], ["missed", "Tremor"], ["reversed", "Seizure"]]
