import pytest

from ontolink.eval.metrics import Rules
from ontolink.indexer.ontology import Concept, Ontology


@pytest.fixture(scope="session")
def tree():
    """X:001 has the branches X:002 and X:009. Under X:002: 003 > (004 > 005, 006), and 007. X:008 became X:004."""
    parents = {1: (), 2: (1,), 3: (2,), 4: (3,), 5: (4,), 6: (3,), 7: (2,), 9: (1,)}
    concepts = [Concept(f"X:00{n}", f"term {n}", parents=tuple(f"X:00{p}" for p in up)) for n, up in parents.items()]
    concepts[6] = concepts[6]._replace(alt_ids=("X:070",))
    concepts.append(Concept("X:008", "old term", obsolete=True, replaced_by=("X:004",)))
    return Ontology("x", "1", "", {concept.id: concept for concept in concepts})


@pytest.fixture
def rules(tree):
    return Rules(tree)
