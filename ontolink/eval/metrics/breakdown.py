"""What kinds of error a run makes, and on which mentions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from ontolink.eval.metrics.matching import Places, by_concept, hits, match, overlap
from ontolink.eval.metrics.pairs import Pair, Rules, concept_of
from ontolink.records import Mention

ERROR_KINDS = (
    *("parent", "ancestor", "child", "descendant", "sibling", "unrelated"),
    *("invalid_id", "wrong_status", "wrong_subject", "wrong_span", "missed", "spurious"),
)


def breakdown(pairs: Sequence[Pair], rules: Rules, trained_ids: Collection[str] = ()) -> dict[str, Any]:
    """Errors by kind, distances of wrong concepts, recall by group of gold mentions, and confusions of context."""
    hierarchy, is_live = rules.hierarchy, rules.ontology.is_live
    kinds = dict.fromkeys(ERROR_KINDS, 0)
    paths: Counter[int] = Counter()
    depth_gaps: Counter[int] = Counter()
    outcomes = []
    for pair in pairs:
        paired = hits(pair)
        found = set(paired.values())
        outcomes += [(mention, place in found) for place, mention in enumerate(pair.gold)]
        for kind, gold, predicted in _errors(pair, paired):
            if kind == "wrong_concept" and is_live(gold) and is_live(predicted):
                kind = hierarchy.relation(predicted, gold)
                depth_gaps[hierarchy.depth(predicted) - hierarchy.depth(gold)] += 1
                paths.update(filter(None, [hierarchy.path_length(predicted, gold)]))
            elif kind in ("wrong_concept", "spurious") and not is_live(predicted):
                kind = "invalid_id"
            kinds["unrelated" if kind == "wrong_concept" else kind] += 1
    depths = ((hierarchy.depth(concept_of(m)), right) for m, right in outcomes if is_live(concept_of(m)))
    shapes = (("discontinuous" if len(m.spans) > 1 else "continuous", right) for m, right in outcomes if m.spans)
    seen = (("seen" if m.concept_id in trained_ids else "unseen", right) for m, right in outcomes if trained_ids)
    return {
        "kinds": kinds,
        "path_length": {str(steps): times for steps, times in sorted(paths.items())},
        "depth_difference": {str(steps): times for steps, times in sorted(depth_gaps.items())},
        "by_depth": rates(depths, "recall"),
        "by_shape": rates(shapes, "recall"),
        "by_training": rates(seen, "recall"),
        "status": _confusions(pairs, "status"),
        "subject": _confusions(pairs, "subject") if pairs[0].subjects else {},
    }


def rates(outcomes: Iterable[tuple[Any, bool]], name: str) -> dict[str, dict[str, float]]:
    """For each group, in order, its size and, under `name`, the share of its outcomes that are true."""
    groups = defaultdict(list)
    for group, outcome in outcomes:
        groups[group].append(outcome)
    return {str(group): {"n": len(found), name: sum(found) / len(found)} for group, found in sorted(groups.items())}


def _errors(pair: Pair, paired: dict[int, int]) -> Iterator[tuple[str, str, str]]:
    """Each error's kind, gold concept and predicted concept. A miss and the prediction that explains it are one."""
    missed = set(range(len(pair.gold))) - set(paired.values())
    extra = set(range(len(pair.predicted))) - paired.keys()
    for left, own, others in ((missed, pair.gold, pair.every_predicted), (extra, pair.predicted, pair.every_gold)):
        alike = by_concept(others)
        for place in sorted(left):
            if any(_differ_in_presence(own[place], others[other]) for other in alike[own[place].concept_id]):
                left.remove(place)
                yield "wrong_status", "", ""
    places, alike = Places(pair.predicted), by_concept(pair.predicted)
    for kind in ("wrong_subject", "wrong_concept", "wrong_span"):
        for place in sorted(missed):
            gold = pair.gold[place]
            rivals = places.overlapping(gold.spans) if kind == "wrong_concept" else alike[gold.concept_id]
            if kind == "wrong_subject":
                rivals = [other for other in rivals if _together(gold, pair.predicted[other])]
                rivals = [other for other in rivals if pair.finding(gold) != pair.finding(pair.predicted[other])]
            if (rival := next((other for other in rivals if other in extra), None)) is not None:
                missed.remove(place)
                extra.remove(rival)
                yield kind, concept_of(gold), concept_of(pair.predicted[rival])
    yield from (("missed", concept_of(pair.gold[place]), "") for place in missed)
    yield from (("spurious", "", concept_of(pair.predicted[place])) for place in extra)


def _together(first: Mention, second: Mention) -> bool:
    return not first.spans or not second.spans or overlap(first.spans, second.spans)


def _differ_in_presence(first: Mention, second: Mention) -> bool:
    return _together(first, second) and (first.status == "absent") != (second.status == "absent")


def _confusions(pairs: Sequence[Pair], field: str) -> dict[str, dict[str, int]]:
    """For mentions found with the right concept: the gold's value of a field, the predicted one, and how often."""
    table: dict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs:
        for position, place in match(pair.every_gold, pair.every_predicted, overlap).items():
            table[getattr(pair.every_gold[place], field)][getattr(pair.every_predicted[position], field)] += 1
    return {value: dict(row) for value, row in sorted(table.items())}
