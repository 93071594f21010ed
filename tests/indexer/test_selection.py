import pytest

from ontolink.errors import OntologyError
from ontolink.indexer.ontology import Concept, Ontology
from ontolink.indexer.selection import Selection

CONCEPTS = [
    Concept("1", "Clinical finding", tag="finding"),
    Concept("2", "Cough", parents=("1",), tag="finding"),
    Concept("3", "Asthma", parents=("1",), tag="disorder"),
    Concept("4", "Lung biopsy", tag="procedure"),
    Concept("5", "Wheezy chest", obsolete=True, replaced_by=("3",), tag="disorder"),
]
TAGGED = Ontology("tagged", "1", "", {concept.id: concept for concept in CONCEPTS})


@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        (Selection(), "1234"),
        (Selection(tags=["disorder", "procedure"]), "34"),
        (Selection(roots=["1"], tags=["finding", "procedure"]), "2"),
        (Selection(allowed=["5", "4"], excluded=["4"]), "3"),
        (Selection(excluded=["5"]), "124"),
    ],
)
def test_a_concept_meets_every_condition(selection, ids):
    assert selection.resolved(TAGGED).ids(TAGGED) == list(ids)


def test_an_unknown_tag_is_answered_with_the_known_ones():
    with pytest.raises(OntologyError, match="disorder, finding, procedure"):
        Selection(tags=["disease"]).resolved(TAGGED)
