"""Every score of one run, and the difference between two."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ontolink.eval.metrics.breakdown import breakdown
from ontolink.eval.metrics.calibration import calibration
from ontolink.eval.metrics.iou import CharacterIoU, Similarity
from ontolink.eval.metrics.matching import MEASURES, f1, ratio, tally
from ontolink.eval.metrics.pairs import Rules, in_gold_order, pair_up
from ontolink.eval.metrics.patient_list import audit_counts, list_f1, list_scores
from ontolink.eval.metrics.ranking import rank_counts, spans_were_given
from ontolink.eval.metrics.resampling import Statistic, interval, paired_p, weighted
from ontolink.records import Note

SCORES_VERSION = 1


def evaluate(
    gold: Sequence[Note],
    predicted: Sequence[Note],
    rules: Rules,
    *,
    given_spans: bool = False,
    similarity: Similarity | None = None,
    trained_ids: Collection[str] = (),
) -> dict[str, Any]:
    """The scores that `ontolink eval --json` prints. A part that does not apply is None."""
    gold_ids, predicted_ids = {note.id for note in gold}, {note.id for note in predicted}
    predicted = in_gold_order(gold, predicted)
    pairs = pair_up(gold, predicted, rules)
    measures = _precision_recall_f1(np.array([tally(pair) for pair in pairs]))
    iou = CharacterIoU(pairs, similarity)
    (plain, soft), (plain_range, soft_range) = iou.means(np.ones(len(pairs))), interval(iou.means, len(pairs))
    ranked = given_spans or spans_were_given(gold, predicted)
    return {
        "version": SCORES_VERSION,
        "notes": len(gold),
        "count": rules.count,
        **{name: measures[name] for name in ("note", "mention", "exact")},
        "patient_list": None if given_spans else list_scores(audit_counts(gold, predicted, rules)),
        "biocreative": {
            "normalization": measures["normalization"],
            "overlapping": measures["overlapping"],
            "exact": measures["exact_segments"],
        },
        "iou": {"macro": float(plain), "ci": plain_range.tolist()},
        "weighted_iou": {"macro": float(soft), "ci": soft_range.tolist()} if similarity else None,
        "given_spans": _recall_at_k(rank_counts(gold, predicted, rules)) if ranked else None,
        "calibration": calibration(pairs),
        "errors": breakdown(pairs, rules, trained_ids),
        "invalid_ids": sum(not rules.ontology.is_live(concept) for concept in _concepts(predicted)),
        "unknown_gold_ids": sum(rules.ontology.resolve(concept) is None for concept in _concepts(gold)),
        "gold_without_spans": sum(not mention.spans for pair in pairs for mention in pair.gold),
        "notes_without_prediction": len(gold_ids - predicted_ids),
        "notes_not_in_gold": len(predicted_ids - gold_ids),
    }


def compare(
    gold: Sequence[Note], first: Sequence[Note], second: Sequence[Note], rules: Rules, *, given_spans: bool = False
) -> dict[str, dict[str, Any]]:
    """By how much `first` beats `second` on the same notes, with an interval and a p-value for each measure."""
    runs = [in_gold_order(gold, run) for run in (first, second)]
    tallies = [np.array([tally(pair)[:3] for pair in pair_up(gold, run, rules)]) for run in runs]
    result = _differences(tallies, f1, MEASURES[:3])
    if not given_spans:
        result |= _differences([audit_counts(gold, run, rules) for run in runs], list_f1, ["patient_list"])
    if given_spans or all(spans_were_given(gold, run) for run in runs):
        result |= _differences([rank_counts(gold, run, rules)[:, :2] for run in runs], _shares, ["accuracy"])
    return result


def _concepts(notes: Sequence[Note]) -> list[str]:
    return [mention.concept_id for note in notes for mention in note.mentions if mention.concept_id]


def _precision_recall_f1(counts: np.ndarray) -> dict[str, dict[str, Any]]:
    def all_three(totals: np.ndarray) -> np.ndarray:
        return np.column_stack([ratio(totals[:, :1], totals[:, 1:]), f1(totals)])

    totals = counts.sum(axis=0)
    ranges = interval(weighted(counts, all_three), len(counts))
    return {
        name: dict(zip(("p", "r", "f1", "hits", "predicted", "gold"), values + amounts, strict=True))
        | {"ci": dict(zip(("p", "r", "f1"), bounds, strict=True))}
        for name, values, amounts, bounds in zip(
            MEASURES, all_three(totals).tolist(), totals.tolist(), ranges.tolist(), strict=True
        )
    }


def _shares(totals: np.ndarray) -> np.ndarray:
    return ratio(totals[1:], totals[0])


def _recall_at_k(counts: np.ndarray) -> dict[str, Any]:
    totals = counts.sum(axis=0)
    recalls = _shares(totals).tolist()
    return {
        "n": int(totals[0]),
        "accuracy": recalls[0],
        "ci": interval(weighted(counts, _shares), len(counts))[0].tolist(),
        "recall_at": {str(k): recall for k, recall in enumerate(recalls, 1)},
    }


def _differences(counts: Sequence[np.ndarray], score: Statistic, names: Sequence[str]) -> dict[str, dict[str, Any]]:
    first, second = (weighted(run, score) for run in counts)
    every_note = np.ones(len(counts[0]))
    columns = {
        "first": first(every_note),
        "second": second(every_note),
        "difference": first(every_note) - second(every_note),
        "ci": interval(lambda weights: first(weights) - second(weights), len(every_note)),
        "p_value": paired_p(counts[0], counts[1], score),
    }
    return {name: {key: values[row].tolist() for key, values in columns.items()} for row, name in enumerate(names)}
