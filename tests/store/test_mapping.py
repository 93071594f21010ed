import pytest

from ontolink.errors import StoreError
from ontolink.indexer.ontology import Concept, Ontology
from ontolink.records import Candidate, Mention, Note
from ontolink.store import Store, text_hash
from ontolink.store.mapping import map_run

NEW = [
    Concept("T:1", "Renamed", alt_ids=("T:2",)),
    Concept("T:3", "Replaced", obsolete=True, replaced_by=("T:5",)),
    Concept("T:4", "Dropped", obsolete=True, consider=("T:1",)),
    Concept("T:5", "Successor"),
]
RELEASE = Ontology("toy", "2025", "hash", {concept.id: concept for concept in NEW})


def save(store, ids):
    candidates = tuple(Candidate(concept_id, "Old", "name", 0.5) for concept_id in ids)
    mentions = tuple(Mention(concept_id, "Old", ((0, 4),), "fits", candidates=candidates) for concept_id in ids)
    return store.save_run("link", {"ontology": "toy", "release": "2024"}, [Note("a", "fits", mentions), Note("b", "")])


def test_a_mapped_run_follows_the_release_and_keeps_every_mention(tmp_path):
    store = Store(tmp_path / "runs.duckdb")
    old = save(store, ["T:1", "T:2", "T:3", "T:4", "T:9"])
    before = list(store.stored_notes(old))

    new, changes = map_run(store, old, RELEASE)

    note, _ = store.stored_notes(new)
    assert [(m.concept_id, m.label) for m in note.mentions] == [
        ("T:1", "Renamed"),
        ("T:1", "Renamed"),
        ("T:5", "Successor"),
        (None, None),
        (None, None),
    ]
    assert [candidate.concept_id for candidate in note.mentions[0].candidates] == ["T:1", "T:5"]
    assert note.sha256 == text_hash("fits")
    assert changes == [("T:2", "T:1", (), 1), ("T:3", "T:5", (), 1), ("T:4", None, ("T:1",), 1), ("T:9", None, (), 1)]
    with store.transaction() as connection:
        assert connection.execute("FROM concept_changes").fetchall()[2] == (new, "T:4", None, ["T:1"], 1)
    run = store.run(new)
    assert (run.kind, run.status, run.source_run, run.release) == ("mapped", "complete", old, "2025")
    assert list(store.stored_notes(old)) == before


def test_another_ontology_and_an_unfinished_run_are_refused(tmp_path):
    store = Store(tmp_path / "runs.duckdb")
    with pytest.raises(StoreError, match="none of the concepts"):
        map_run(store, save(store, ["X:1"]), RELEASE)
    with pytest.raises(StoreError, match="Only a complete run"):
        map_run(store, store.start_run("link", {}), RELEASE)
    assert len(store.runs()) == 2
