import pytest

from ontolink.indexer.build import build_index
from ontolink.indexer.index import Index
from ontolink.indexer.ontology import Concept, Ontology
from ontolink.linker.typed_ids import TypedIds
from ontolink.records import text_at


def read(index, text):
    return [(found.concept_id, text_at(text, found.spans)) for found in TypedIds(index)(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Referred with TOY:0000004.", [("TOY:0000004", "TOY:0000004")]),
        ("(toy: 0000004), obo/TOY_0000006", [("TOY:0000004", "toy: 0000004"), ("TOY:0000006", "TOY_0000006")]),
        ("Once TOY:0000900", [("TOY:0000004", "TOY:0000900")]),
        ("TOY:9999999, XTOY:0000004, TOY:00000045, TOY:0000004x, HP:0001250, Na: 140", []),
    ],
)
def test_ids_in_a_note(toy_index, text, expected):
    assert read(Index(toy_index), text) == expected


def test_a_replaced_id_gives_its_replacement(toy_index, toy_ontology):
    old = next(concept for concept in toy_ontology.concepts.values() if concept.replaced_by)
    assert read(Index(toy_index), old.id) == [(old.replaced_by[0], old.id)]


def test_a_bare_number_needs_the_ontology_s_name(tmp_path, quick_builds):
    concepts = {"91175000": Concept("91175000", "Seizure"), "25064002": Concept("25064002", "Headache")}
    index = build_index(Ontology("snomedct", "", "", concepts), tmp_path / "index")
    assert read(index, "SNOMEDCT:91175000, phone: 25064002") == [("91175000", "SNOMEDCT:91175000")]
