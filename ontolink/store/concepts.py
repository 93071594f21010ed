"""The part of an ontology that a run needs: the concepts that it found, and all those above them."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection as Connection

from ontolink.indexer.ontology import Concept, Ontology
from ontolink.store.rows import to_json

_FOUND = "SELECT concept_id, min(label) FROM mentions WHERE run_id = ? AND concept_id IS NOT NULL GROUP BY concept_id"
_UNPACK = """
CREATE OR REPLACE TEMP TABLE given AS SELECT unnest(
    from_json_strict(rows, '"STRUCT(concept_id VARCHAR, label VARCHAR, parents VARCHAR[], above VARCHAR[])[]"'),
    max_depth := 2
) FROM unnest([?]) AS given(rows)"""


def insert(
    connection: Connection, run_id: int, description: Mapping[str, Any], near: Path, ontology: Ontology | None = None
) -> None:
    """Without `ontology`, the description says where it is. If it has gone, each concept is only its own ancestor."""
    labels = dict(connection.execute(_FOUND, [run_id]).fetchall())
    if not labels:
        return
    ontology = ontology or find_ontology(description, near)
    if ontology is None and "sources" in description and "ontology_sha256" in description:
        warnings.warn(
            f"the ontology of run {run_id} was not found, so the store lacks the ancestors of its concepts; "
            f"`ontolink runs --map {run_id} --index DIR` makes a copy that has them",
            stacklevel=1,
        )
    rows = {
        concept: {"concept_id": concept, "label": label, "parents": ontology and (), "above": [concept]}
        for concept, label in labels.items()
    }
    if ontology:
        known = labels.keys() & ontology.concepts.keys()
        for concept in known.union(*map(ontology.ancestors, known)):
            label, parents = ontology.concepts[concept].label, ontology.concepts[concept].parents
            above = [concept, *sorted(ontology.ancestors(concept))]
            rows[concept] = {"concept_id": concept, "label": label, "parents": parents, "above": above}
    connection.execute(_UNPACK, [to_json([rows[concept] for concept in sorted(rows)])])
    for table, columns in (("concepts", "label, parents"), ("ancestors", "unnest(above)")):
        connection.execute(f"DELETE FROM {table} WHERE run_id = ?", [run_id])
        connection.execute(f"INSERT INTO {table} SELECT ?, concept_id, {columns} FROM given", [run_id])


def find_ontology(description: Mapping[str, Any], near: Path) -> Ontology | None:
    from ontolink.indexer.hierarchy import hierarchy_of  # It imports NumPy and Numba, which listing runs does without.

    return hierarchy_of(description, near)


def read(connection: Connection, run_id: int) -> dict[str, Concept]:
    """The run's concepts whose parents are known."""
    query = "SELECT concept_id, label, parents FROM concepts WHERE run_id = ? AND parents IS NOT NULL"
    rows = connection.execute(query, [run_id]).fetchall()
    return {concept: Concept(concept, label, parents=tuple(parents)) for concept, label, parents in rows}
