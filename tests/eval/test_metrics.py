"""Every expected value here was worked out on paper."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from ontolink.errors import InputError
from ontolink.eval.metrics import Rules, compare, evaluate
from ontolink.eval.metrics.hierarchy import Hierarchy
from ontolink.eval.metrics.iou import CharacterIoU
from ontolink.eval.metrics.matching import tally
from ontolink.eval.metrics.pairs import pair_up
from ontolink.records import Note
from tests.eval.marks import at, notes


def prf(score):
    return score["p"], score["r"], score["f1"]


def test_note_overlap_and_exact_scores(rules):
    gold = notes([at(4, 0, 5), at(4, 10, 15), at(6, 20, 25)], [at(7, 0, 4)])
    predicted = notes([at(4, 0, 5), at(6, 22, 30), at(9, 40, 45)], [at(7, 4, 8), at(3, 0, 4)])
    scores = evaluate(gold, predicted, rules)
    assert prf(scores["note"]) == approx((3 / 5, 3 / 3, 6 / 8))
    assert prf(scores["mention"]) == approx((2 / 5, 2 / 4, 4 / 9))
    assert prf(scores["exact"]) == approx((1 / 5, 1 / 4, 2 / 9))


def test_biocreative_forgives_a_wrong_span_in_precision_and_pairs_spans_that_touch(rules):
    gold = notes([at(4, 0, 5, 9, 12), at(6, 20, 25), at(7, 30, 35), at(5, 40, 45), at(3, 50, 55, status="absent")])
    predicted = notes([at(4, 0, 5, 9, 12), at(6, 25, 28), at(7, 60, 65), at(3, 50, 55), at(4, 70, 75)])
    # Three IDs are right; the normal finding and the repeat are the two false positives.
    scores = evaluate(gold, predicted, replace(rules, count="all"))["biocreative"]
    assert prf(scores["normalization"]) == approx((3 / 5, 3 / 4, 6 / 9))
    assert prf(scores["overlapping"]) == approx((2 / 4, 2 / 4, 4 / 8))
    assert prf(scores["exact"]) == approx((1 / 3, 1 / 4, 2 / 7))


def test_absent_mentions_count_only_when_asked(rules):
    gold = notes([at(4, 0, 5), at(6, 9, 12, status="absent")])
    predicted = notes([at(4, 0, 5, status="uncertain")])
    assert evaluate(gold, predicted, rules)["note"]["r"] == 1
    assert evaluate(gold, predicted, replace(rules, count="all"))["note"]["r"] == 0.5


def test_old_ids_are_resolved_and_only_concepts_below_the_root_count(tree):
    gold = notes([at(8, 0, 5), at(7, 6, 9), at(9, 10, 15), at(2, 16, 19)])
    predicted = notes([at(4, 0, 5), at(70, 6, 9), at(999, 20, 25), at(None, 30, 35)])
    scores = evaluate(gold, predicted, Rules(tree, roots=("X:002",)))
    assert prf(scores["mention"]) == (1, 1, 1)
    assert scores["invalid_ids"] == 2
    assert prf(evaluate(gold, predicted, Rules(tree, roots=("X:002",), strict=True))["mention"]) == (1 / 3, 1 / 2, 0.4)


def test_character_iou_pools_notes_and_averages_over_concepts_of_either_side(rules):
    gold = notes([at(4, 0, 10)], [at(4, 0, 10), at(6, 20, 24)])
    predicted = notes([at(4, 5, 15), at(7, 30, 32)], [at(4, 0, 10), at(6, 20, 23)])
    assert evaluate(gold, predicted, rules)["iou"]["macro"] == approx((15 / 25 + 3 / 4 + 0) / 3)


def test_a_later_span_overwrites_an_earlier_one(rules):
    scores = evaluate(notes([at(4, 0, 4), at(6, 4, 8)]), notes([at(4, 0, 8), at(6, 2, 8)]), rules)
    assert scores["iou"]["macro"] == approx((2 / 4 + 4 / 6) / 2)


def test_weighted_iou_credits_a_similar_concept_and_nothing_for_unlabelled_text(rules):
    gold, predicted = notes([at(4, 0, 10)]), notes([at(4, 0, 4), at(5, 4, 12)])
    scores = evaluate(gold, predicted, rules, similarity=lambda pairs: [0.5] * len(pairs))
    assert scores["iou"]["macro"] == approx((4 / 10 + 0) / 2)
    assert scores["weighted_iou"]["macro"] == approx(((4 + 6 * 0.5) / 10 + 6 * 0.5 / 8) / 2)


def test_accuracy_and_recall_at_k_on_given_spans(rules):
    gold = notes([at(4, 0, 5), at(6, 0, 5), at(7, 10, 15), at(5, 20, 25), at(3, 30, 35, status="absent")])
    predicted = notes(
        [
            at(4, 0, 5, candidates=(4, 6, 7), status="absent"),
            at(4, 0, 5, candidates=(4, 6, 7)),
            at(4, 10, 15, candidates=(4, 6, 7)),
            at(None, 20, 25),
            at(3, 30, 35),
        ]
    )
    scores = evaluate(gold, predicted, rules)["given_spans"]
    assert (scores["n"], scores["accuracy"]) == (4, 0.25)
    assert scores["recall_at"] == {"1": 0.25, "2": 0.5, "3": 0.75}
    assert evaluate(gold, notes([at(4, 0, 5)]), rules)["given_spans"] is None


def test_expected_calibration_error(rules):
    gold = notes([at(4, 0, 1), at(5, 2, 3), at(6, 4, 5)])
    right = [at(4, 0, 1, score=0.95), at(5, 2, 3, score=1.0), at(6, 4, 5, score=0.25)]
    predicted = notes([*right, at(7, 6, 7, score=0.9), at(9, 8, 9, score=0.25)])
    result = evaluate(gold, predicted, rules)["calibration"]
    assert result["ece"] == approx(3 / 5 * (0.95 - 2 / 3) + 2 / 5 * (0.5 - 0.25))
    assert result["brier"] == approx((0.0025 + 0 + 0.5625 + 0.81 + 0.0625) / 5)
    assert evaluate(gold, gold, rules)["calibration"] is None


def test_the_interval_of_a_proportion_is_the_binomial_one(rules):
    gold = notes(*[[at(4, 0, 5)]] * 100)
    predicted = notes(*[[at(4, 0, 5)], [at(6, 0, 5)]] * 50)
    scores = evaluate(gold, predicted, rules)
    for low, high in (scores["note"]["ci"]["f1"], scores["given_spans"]["ci"]):
        assert (low, high) == approx((0.5 - 1.96 * 0.05, 0.5 + 1.96 * 0.05), abs=0.015)


def test_the_paired_test_is_the_sign_test_when_each_note_is_right_or_wrong(rules):
    right, wrong = [at(4, 0, 5)], [at(6, 0, 5)]
    gold = notes(*[right] * 20)
    result = compare(gold, gold, notes(*[wrong] * 5, *[right] * 15), rules)
    for measure in ("note", "accuracy"):
        assert result[measure]["difference"] == approx(0.25)
        assert result[measure]["p_value"] == approx(2 / 2**5, abs=0.008)
    same = compare(gold, gold, gold, rules)["mention"]
    assert (same["p_value"], same["ci"]) == (1, [0, 0])


def test_depths_and_paths(tree):
    hierarchy = Hierarchy(tree)
    assert [hierarchy.depth(concept) for concept in ("X:001", "X:009", "X:005")] == [0, 1, 4]
    assert hierarchy.path_length("X:005", "X:007") == 4


def test_each_kind_of_error(rules):
    cases = {
        "parent": ([at(4, 0, 5)], [at(3, 0, 5)]),
        "ancestor": ([at(5, 0, 5)], [at(3, 0, 5)]),
        "child": ([at(4, 0, 5)], [at(5, 0, 5)]),
        "descendant": ([at(3, 0, 5)], [at(5, 0, 5)]),
        "sibling": ([at(4, 0, 5)], [at(6, 0, 5)]),
        "unrelated": ([at(5, 0, 5)], [at(9, 0, 5)]),
        "invalid_id": ([at(5, 0, 5)], [at(999, 0, 5)]),
        "wrong_status": ([at(4, 0, 5, status="absent")], [at(4, 0, 5)]),
        "wrong_span": ([at(4, 0, 5)], [at(4, 7, 9)]),
        "missed": ([at(4, 0, 5)], []),
        "spurious": ([], [at(4, 0, 5)]),
    }
    gold, predicted = (notes(*side) for side in zip(*cases.values(), strict=True))
    errors = evaluate(gold, predicted, rules)["errors"]
    assert errors["kinds"] == dict.fromkeys(cases, 1) | {"wrong_subject": 0}
    assert errors["path_length"] == {"1": 2, "2": 3, "5": 1}
    assert errors["depth_difference"] == {"-3": 1, "-2": 1, "-1": 1, "0": 1, "1": 1, "2": 1}
    assert errors["status"] == {"absent": {"present": 1}}


def test_recall_by_depth_shape_and_training(rules):
    gold = notes([at(4, 0, 2, 4, 6), at(6, 10, 12), at(7, 14, 16)])
    errors = evaluate(gold, notes([at(6, 10, 12), at(7, 14, 16)]), rules, trained_ids={"X:007"})["errors"]
    assert errors["by_depth"] == {"2": {"n": 1, "recall": 1}, "3": {"n": 2, "recall": 0.5}}
    assert errors["by_shape"] == {"continuous": {"n": 2, "recall": 1}, "discontinuous": {"n": 1, "recall": 0}}
    assert errors["by_training"] == {"seen": {"n": 1, "recall": 1}, "unseen": {"n": 2, "recall": 0.5}}


def test_labels_for_a_whole_note_count_by_note_only(rules):
    scores = evaluate(notes([at(4)]), notes([at(4, 0, 5)]), rules)
    assert (scores["note"]["f1"], scores["mention"]["f1"], scores["gold_without_spans"]) == (1, 0, 1)
    assert not any(scores["errors"]["kinds"].values())


def test_notes_on_one_side_only_are_counted(rules):
    scores = evaluate(notes([at(4, 0, 5)], [at(4, 0, 5)]), [*notes([at(4, 0, 5)]), Note("other", "")], rules)
    assert (scores["note"]["r"], scores["notes_without_prediction"], scores["notes_not_in_gold"]) == (0.5, 1, 1)


def test_no_mentions_at_all_give_zeros_that_are_valid_json(rules):
    scores = json.loads(json.dumps(evaluate(notes([]), notes([]), rules), allow_nan=False))
    assert (scores["note"]["f1"], scores["iou"]["macro"]) == (0, 0)


@pytest.mark.parametrize(
    ("gold", "predicted", "message"),
    [(notes([]) * 2, [], "occurs 2 times"), (notes([]), [Note("other", "")], "No note ID"), ([], [], "no notes")],
)
def test_notes_that_cannot_be_paired_are_refused(rules, gold, predicted, message):
    with pytest.raises(InputError, match=message):
        evaluate(gold, predicted, rules)


mentions = st.lists(
    st.builds(
        lambda n, start, size: at(n, start, start + size), st.integers(3, 7), st.integers(0, 30), st.integers(1, 9)
    )
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(mentions, mentions)
def test_iou_equals_that_of_sets_of_characters_and_stricter_measures_find_less(tree, gold, predicted):
    (pair,) = pair_up(notes(gold), notes(predicted), Rules(tree))
    painted = [{i: m.concept_id for m in side for i in range(*m.spans[0])} for side in (gold, predicted)]
    shares = []
    for concept in {*painted[0].values(), *painted[1].values()}:
        first, second = ({i for i, c in side.items() if c == concept} for side in painted)
        shares.append(len(first & second) / len(first | second))
    assert CharacterIoU([pair]).means(np.ones(1))[0] == approx(sum(shares) / max(len(shares), 1))
    _, overlapping, exact, by_id, *_ = (row[0] for row in tally(pair))
    assert max(exact, overlapping) <= by_id <= min(len(gold), len(predicted))
