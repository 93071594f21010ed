"""The list that a clinician receives for each note: the concepts that are reported as present in the patient."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ontolink.eval.metrics.matching import ratio
from ontolink.eval.metrics.pairs import Rules, concept_of
from ontolink.eval.metrics.resampling import interval, weighted
from ontolink.formats.labels import is_patients
from ontolink.records import Mention, Note, Status

_RATES = ("false_rate", "missed_rate", "f1", "reversed_rate")


class Audit(NamedTuple):
    """One note's list against its labels, as sets of concepts.

    Attributes:
        required: The patient's present findings that are not optional.
        false: Reported, and neither such a finding, nor an `also_ok` of one, nor an ancestor of those.
        missed: Required, and reported neither as itself nor as an `also_ok`.
        reversed: Reported only as absent and labelled only as present, or the other way round.
    """

    reported: set[str]
    required: set[str]
    false: set[str]
    missed: set[str]
    reversed: set[str]


def audit(gold: Note, predicted: Note, rules: Rules) -> Audit:
    """Every concept counts here, whatever the roots of `rules`."""
    labels = rules.current(gold.mentions)
    mentions = predicted.mentions if rules.strict else rules.current(predicted.mentions)
    true, denied = _concepts(labels, "present"), _concepts(labels, "absent")
    reported, excluded = _concepts(mentions, "present"), _concepts(mentions, "absent")
    accepted: dict[str, set[str]] = defaultdict(set)
    for label in labels:
        if is_patients(label) and not label.optional:
            accepted[concept_of(label)].update((concept_of(label), *label.also_ok))
    false = reported.difference(true, *map(rules.hierarchy.steps_up, filter(rules.ontology.is_live, true)))
    missed = {concept for concept, right in accepted.items() if not right & reported}
    turned = ((excluded - reported) & (true - denied)) | ((false - excluded) & denied)
    return Audit(reported, set(accepted), false, missed, turned)


def audit_counts(gold: Sequence[Note], predicted: Sequence[Note], rules: Rules) -> np.ndarray:
    """A row for each note, with the size of each set of its `Audit`."""
    return np.array([list(map(len, audit(*notes, rules))) for notes in zip(gold, predicted, strict=True)])


def list_scores(counts: np.ndarray) -> dict[str, Any]:
    """The totals of `audit_counts`, and their rates with intervals."""
    totals, ranges = counts.sum(axis=0), interval(weighted(counts, _rates), len(counts))
    return {
        **dict(zip(Audit._fields, totals.tolist(), strict=True)),
        **dict(zip(_RATES, _rates(totals).tolist(), strict=True)),
        "ci": dict(zip(_RATES, ranges.tolist(), strict=True)),
    }


def list_f1(totals: np.ndarray) -> np.ndarray:
    return _rates(totals)[[_RATES.index("f1")]]


def _rates(totals: np.ndarray) -> np.ndarray:
    reported, required, false, missed, turned = totals
    wrong, lost = ratio(false, reported), ratio(missed, required)
    return np.array([wrong, lost, 2 * (1 - wrong) * (1 - lost) / max(2 - wrong - lost, 1e-9), ratio(turned, required)])


def _concepts(mentions: Sequence[Mention], status: Status) -> set[str]:
    return {concept for m in mentions if is_patients(m, status) for concept in (concept_of(m), *m.also_ok)}
