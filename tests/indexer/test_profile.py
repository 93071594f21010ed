"""The phrases and the lists that ship for HPO."""

from collections import defaultdict

import pytest

from ontolink.files import DATA
from ontolink.indexer.names import collect_names
from ontolink.indexer.profile import expand, misleading_synonyms, written_phrases
from ontolink.indexer.sources import bundled_hpo, read_ontology
from ontolink.language import ENGLISH


@pytest.fixture(scope="module")
def hpo():
    return read_ontology(bundled_hpo())


@pytest.mark.parametrize(
    ("pattern", "phrases"),
    [
        ("sore knee", ["sore knee"]),
        ("sore/stiff knee", ["sore knee", "stiff knee"]),
        ("?left/right hip pain", ["hip pain", "left hip pain", "right hip pain"]),
        ("cannot/unable_to chew", ["cannot chew", "unable to chew"]),
        ("arm/leg @pain", ["arm pain", "arm hurts", "leg pain", "leg hurts"]),
    ],
)
def test_a_pattern_stands_for_each_choice(pattern, phrases):
    assert expand(pattern, {"pain": "pain/hurts"}) == phrases


@pytest.mark.slow
def test_each_line_of_phrases_gives_the_label_of_its_id(hpo):
    rows = [line.split("\t") for path in DATA.glob("hp/phrases/*") for line in path.read_text("utf-8").splitlines()[1:]]
    assert len(rows) > 3000
    assert [row[:2] for row in rows if hpo.concepts[row[0]].label != row[1]] == []


@pytest.mark.slow
def test_no_phrase_names_two_concepts(hpo):
    concepts = defaultdict(set)
    for concept_id, phrase in written_phrases(hpo):
        concepts[phrase.lower()].add(concept_id)
    assert {phrase: ids for phrase, ids in concepts.items() if len(ids) > 1} == {}


@pytest.mark.slow
def test_a_misleading_synonym_gives_way_to_a_written_phrase(hpo):
    for concept_id, synonyms in misleading_synonyms(hpo).items():
        assert set(synonyms) <= {synonym.text for synonym in hpo.concepts[concept_id].synonyms}
    asthenia_and_muscle_weakness = ["HP:0025406", "HP:0001324"]
    assert [
        name.concept
        for name in collect_names(hpo, asthenia_and_muscle_weakness, ENGLISH)
        if name.words == ("weakness",)
    ] == [1]
