"""Moving a stored run to another release of its ontology."""

import time
from collections import Counter
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from ontolink.errors import StoreError
from ontolink.indexer.ontology import Ontology
from ontolink.records import Candidate, Mention
from ontolink.store.rows import pack, to_json
from ontolink.store.store import Store

_BATCH_NOTES = 1_000


class Change(NamedTuple):
    """A concept that is not live in the new release. `new_id` is None if nothing replaces it."""

    old_id: str
    new_id: str | None
    consider: tuple[str, ...]
    mentions: int


def map_run(store: Store, run_id: int, ontology: Ontology) -> tuple[int, list[Change]]:
    """Copy a run with the IDs and labels of another release. Returns the new run's ID and the concepts that changed.

    A mention whose concept has no successor stays, with no concept. The first run is left as it is.
    """
    started = time.monotonic()
    source = store.run(run_id)
    if source.status != "complete":
        raise StoreError(f"Run {run_id} is {source.status}. Only a complete run can be mapped.")
    changes = _changes(store, run_id, ontology)
    description = {
        **source.description,
        "ontology": ontology.name,
        "release": ontology.release,
        "ontology_sha256": ontology.sha256,
    }
    new_id = store.start_run(
        "mapped" if source.kind in ("link", "mapped") else source.kind,
        description,
        keep_text=source.keep_text,
        setting=source.setting,
        source_run=run_id,
    )
    try:
        notes, done = store.stored_notes(run_id), 0
        while some := list(islice(notes, _BATCH_NOTES)):
            mapped = [replace(note, mentions=tuple(_map(m, ontology) for m in note.mentions)) for note in some]
            store.add_batches(new_id, [pack(mapped, done, keep_text=source.keep_text)])
            done += len(some)
        with store.transaction(write=True) as connection:
            connection.execute(
                """INSERT INTO concept_changes SELECT ?, unnest(
                    ?::JSON::STRUCT(old_id VARCHAR, new_id VARCHAR, consider VARCHAR[], mentions BIGINT)[],
                    max_depth := 2
                )""",
                [new_id, to_json([change._asdict() for change in changes])],
            )
        store.finish_run(new_id, seconds=time.monotonic() - started, ontology=ontology)
    except BaseException:
        store.stop_run(new_id)
        raise
    return new_id, changes


def _changes(store: Store, run_id: int, ontology: Ontology) -> list[Change]:
    with store.transaction() as connection:
        query = "SELECT concept_id, count(*) FROM mentions WHERE run_id = ? AND concept_id IS NOT NULL GROUP BY ALL"
        counts = Counter(dict(connection.execute(query, [run_id]).fetchall()))
    if counts and not any(old in ontology.concepts or ontology.resolve(old) for old in counts):
        raise StoreError(f"The ontology {ontology.name} has none of the concepts in run {run_id}: it is another one.")
    return [
        Change(old, ontology.resolve(old), ontology.concepts[old].consider if old in ontology.concepts else (), count)
        for old, count in sorted(counts.items())
        if not ontology.is_live(old)
    ]


def _map(mention: Mention, ontology: Ontology) -> Mention:
    candidates: dict[str, Candidate] = {}
    for candidate in mention.candidates:
        if live := ontology.resolve(candidate.concept_id):
            candidates.setdefault(live, replace(candidate, concept_id=live, label=ontology.concepts[live].label))
    live = ontology.resolve(mention.concept_id) if mention.concept_id else None
    label = ontology.concepts[live].label if live else None
    return replace(mention, concept_id=live, label=label, candidates=tuple(candidates.values()))
