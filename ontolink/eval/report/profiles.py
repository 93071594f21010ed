"""The report's tables on one run's hallucinations."""

from collections.abc import Mapping

from ontolink.eval.tables import Table, p_value, share, words
from ontolink.records import text_at
from ontolink.store import Run


def profile_tables(run: Run, texts: Mapping[str, str]) -> list[Table]:
    """`texts` holds the notes that may be quoted, by ID."""
    profile, answers = run.metrics["hallucination"], run.metrics["answers"]
    kinds = [
        [words(kind), row["n"], share(row["micro"]), share(row["macro"])] for kind, row in profile["kinds"].items()
    ]
    tables = [Table("IDs by kind", ["kind", "n", "micro", "macro"], kinds)]
    if answers:
        counts = [["answers" if name == "n" else words(name), count] for name, count in answers.items()]
        tables.append(Table("The model's answers", ["", "n"], counts))
    if not profile["micro"]:
        return tables
    for measure, column in (("depth", "depth"), ("frequency", "uses, from")):
        trend = profile[f"by_{measure}"]
        test = "" if trend["r"] is None else f" (r {share(trend['r'])}, p {p_value(trend['p_value'])})"
        rows = [[group, row["n"], share(row["rate"])] for group, row in trend["bins"].items()]
        tables.append(Table(f"Invented IDs by the gold concept's {measure}{test}", [column, "IDs", "invented"], rows))
    phrases = [
        [text_at(texts[row["note_id"]], row["spans"]), row["invented"], row["n"], "yes" if row["in_gold"] else "no"]
        for row in profile["phrases"]
        if row["note_id"] in texts
    ]
    tables.append(Table("Phrases with the most invented IDs", ["phrase", "invented", "of", "in the gold"], phrases))
    return [table for table in tables if table.rows]
