"""Gainers and losers in each bin of prior knowledge, with the paper's tests."""

from collections.abc import Mapping, Sequence
from typing import Any

from ontolink.eval.knowledge.measures import BINS
from ontolink.eval.significance import chi_square, paired_t
from ontolink.eval.tables import Table, p_value, share

Term = Mapping[str, Any]
"""A term's bins, and whether it is right "before", "after" (None without tuning) and for "ours"."""

_OUTCOMES = {"robust": (True, True), "gainers": (False, True), "losers": (True, False), "persistent": (False, False)}


def analyse(terms: Sequence[Term]) -> dict[str, Any]:
    tuned = terms[0]["after"] is not None
    right = [sum(bool(term[stage]) for term in terms) for stage in ("before", "after")]
    overall = _group(terms) | {"chi_square": chi_square([[n, len(terms) - n] for n in right]) if tuned else None}
    measures = {}
    for measure, names in BINS.items():
        if terms[0][measure]:
            bins = {name: _group([term for term in terms if term[measure] == name]) for name in names}
            flows = [[row["gainers"], row["losers"]] for row in bins.values() if row["n"] and tuned]
            measures[measure] = {"bins": bins, "chi_square": chi_square(flows) if tuned else None}
    return {"overall": overall, "measures": measures}


def _group(terms: Sequence[Term]) -> dict[str, Any]:
    row: dict[str, Any] = {"n": len(terms)}
    stages = {stage: [term[stage] for term in terms] for stage in ("before", "after", "ours")}
    row |= {stage: sum(right) / len(right) for stage, right in stages.items() if right and None not in right}
    if "after" in row:
        pairs = list(zip(stages["before"], stages["after"], strict=True))
        row |= {name: pairs.count(outcome) for name, outcome in _OUTCOMES.items()}
        row["paired_t"] = paired_t(stages["before"], stages["after"])
    return row


def knowledge_findings(study: Mapping[str, Any]) -> list[str]:
    """What the study found, in plain sentences."""
    overall = study["overall"]
    said = (
        f"Asked for the IDs of {overall['n']:,} terms, the model got {round(overall['before'] * overall['n']):,} right."
    )
    if "after" in overall:
        said += (
            f" After tuning on those terms it got {overall['robust'] + overall['gainers']:,} right: it learned "
            f"{overall['gainers']:,} (the gainers), and forgot {overall['losers']:,} that it had known (the losers)."
        )
    return [f"{said} ontolink, which looks terms up, got {round(overall['ours'] * overall['n']):,} right."]


def knowledge_tables(study: Mapping[str, Any]) -> list[Table]:
    header = ["bin", "terms", "before", "after", "gainers", "losers", "paired t, p", "Cohen's d", "ontolink"]
    overall = study["overall"]
    tables = [Table("All terms" + _tested("before against after", overall), header, [_row("all", overall)])]
    for measure, result in study["measures"].items():
        title = f"By {measure}{'' if measure == 'familiarity' else ' knowledge'}"
        rows = [_row(name, group) for name, group in result["bins"].items()]
        tables.append(Table(title + _tested("gainers against losers", result), header, rows))
    return tables


def _row(name: str, group: Mapping[str, Any]) -> list[object]:
    test = group.get("paired_t", {})
    accuracies = [share(group.get(stage)) for stage in ("before", "after")]
    flows = [group.get("gainers"), group.get("losers"), p_value(test.get("p_value")), share(test.get("d"))]
    return [name, group["n"], *accuracies, *flows, share(group.get("ours"))]


def _tested(what: str, result: Mapping[str, Any]) -> str:
    test = result["chi_square"]
    if not test or test["chi2"] is None:
        return ""
    return f" ({what}: chi-square {test['chi2']:.1f}, df {test['df']}, p {p_value(test['p_value'])})"
