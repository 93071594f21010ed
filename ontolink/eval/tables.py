"""Results as tables of text, for the terminal and the report alike."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ontolink.eval.metrics.pairs import Rules, in_gold_order
from ontolink.eval.metrics.patient_list import audit
from ontolink.eval.passages import around
from ontolink.records import Note

Scores = Mapping[str, Any]
QUOTED_CHARS = 40


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


def share(value: float | None) -> str | None:
    return None if value is None else f"{value:.3f}"


def between(bounds: Sequence[float]) -> str:
    return f"{bounds[0]:.3f} to {bounds[1]:.3f}"


def p_value(value: float | None) -> str | None:
    return "<0.001" if value is not None and value < 0.001 else share(value)


def words(name: str) -> str:
    return name.replace("_", " ")


def score_tables(scores: Scores) -> list[Table]:
    """One run's scores, as `evaluate` gives them."""
    measures = {"note": scores["note"], "overlapping span": scores["mention"], "exact span": scores["exact"]}
    measures |= {f"BioCreative {name}": row for name, row in scores["biocreative"].items()}
    rows = [
        [name, *(share(row[key]) for key in ("p", "r", "f1")), between(row["ci"]["f1"])]
        for name, row in measures.items()
    ]
    others = [
        [name, share(scores[key]["macro"]), between(scores[key]["ci"])]
        for name, key in (("macro character IoU", "iou"), ("embedding-weighted IoU", "weighted_iou"))
        if scores[key]
    ]
    if given := scores["given_spans"]:
        others.append([f"accuracy on {given['n']} given spans", share(given["accuracy"]), between(given["ci"])])
        others += [[f"recall@{k}", share(recall), None] for k, recall in list(given["recall_at"].items())[1:]]
    if scores["calibration"]:
        others.append(["expected calibration error", share(scores["calibration"]["ece"]), None])
    errors = scores["errors"]
    groups = {f"depth {depth}": row for depth, row in errors["by_depth"].items()} | errors["by_shape"]
    groups |= {f"{name} in training": row for name, row in errors["by_training"].items()}
    tables = [
        Table(
            f"{scores['notes']} notes, counting {scores['count']} mentions",
            ["by", "P", "R", "F1", "95% interval"],
            rows,
        ),
        _patient_list(scores["patient_list"]),
        Table("Other scores", ["measure", "value", "95% interval"], others),
        Table("Errors", ["kind", "n"], [[words(kind), n] for kind, n in errors["kinds"].items() if n]),
        Table("Steps from a wrong concept to the right one", ["steps", "n"], list(errors["path_length"].items())),
        Table(
            "Recall",
            ["gold mentions", "n", "recall"],
            [[name, r["n"], share(r["recall"])] for name, r in groups.items()],
        ),
        *(
            Table(
                f"{field.capitalize()} of the mentions that were found",
                ["gold", "predicted", "n"],
                [[gold, predicted, n] for gold, row in errors[field].items() for predicted, n in row.items()],
            )
            for field in ("status", "subject")
        ),
    ]
    if against := scores.get("against"):
        differences = [
            [
                words(name),
                *(share(row[key]) for key in ("first", "second", "difference")),
                between(row["ci"]),
                p_value(row["p_value"]),
            ]
            for name, row in against.items()
        ]
        header = ["F1 by", "this run", "the other", "difference", "95% interval", "p"]
        tables.append(Table("Paired test", header, differences))
    return [table for table in tables if table.rows]


def _patient_list(scores: Scores | None) -> Table:
    rows: list[list[object]] = []
    if scores:
        for kind, whole in (("false", "reported"), ("missed", "required"), ("reversed", "required")):
            rate = f"{kind}_rate"
            rows.append([kind, f"{scores[kind]} of {scores[whole]}", share(scores[rate]), between(scores["ci"][rate])])
        rows.append(["F1", None, share(scores["f1"]), between(scores["ci"]["f1"])])
    return Table("The list of what each patient has", ["findings", "n", "rate", "95% interval"], rows)


def error_table(gold: Sequence[Note], predicted: Sequence[Note], rules: Rules) -> Table:
    """Each error in the patients' lists, with the words around it."""
    rows = []
    for labelled, linked in zip(gold, in_gold_order(gold, predicted), strict=True):
        errors = audit(labelled, linked, rules)
        for kind, status in (("false", "present"), ("missed", "present"), ("reversed", None)):
            mentions = rules.current((labelled if kind == "missed" else linked).mentions)
            own = (m for m in reversed(mentions) if m.subject == "patient" and status in (None, m.status))
            places = {mention.concept_id: mention.spans for mention in own}
            for concept_id in sorted(getattr(errors, kind)):
                concept, spans = rules.ontology.concepts.get(concept_id), places.get(concept_id)
                quoted = around(labelled.text, spans, QUOTED_CHARS) if spans else None
                rows.append([labelled.id, kind, concept_id, concept and concept.label, quoted])
    return Table("Errors in the patients' lists", ["note", "kind", "concept", "label", "where"], rows)
