import json
import re

import pytest

from ontolink.cli import main
from ontolink.eval.metrics import Rules
from ontolink.indexer.ontology import Concept, Ontology
from tests.fake_server import FakeServer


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


@pytest.fixture
def gold(tmp_path):
    """Two notes of the toy ontology, with three findings that are present and one that is absent."""
    labels = {
        "<b>Zebedee</b> has ataxia and tremor. No seizure.": [(6, "ataxia"), (7, "tremor"), (4, "seizure")],
        "</p><script>alert(1)</script> Zebedee has epilepsy.": [(900, "epilepsy")],
    }
    with (tmp_path / "gold.jsonl").open("w") as file:
        for place, (text, found) in enumerate(labels.items()):
            mentions = [
                {
                    "concept_id": f"TOY:{number:07}",
                    "spans": [[text.index(words), text.index(words) + len(words)]],
                    "status": "absent" if f"No {words}" in text else "present",
                }
                for number, words in found
            ]
            print(json.dumps({"id": f"<i>{place}", "text": text, "mentions": mentions}), file=file)
    return tmp_path / "gold.jsonl"


@pytest.fixture
def command(toy_index, tmp_path, capsys, monkeypatch):
    """Runs `ontolink` in a scratch folder on the toy index. Gives the parsed output with --json, else the streams."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments, status=0):
        index = [] if name == "report" or "--ontology" in arguments else ["--index", toy_index]
        returned = main([name, *map(str, [*arguments, *index])])
        streams = capsys.readouterr()
        assert returned == status, streams.err
        return json.loads(streams.out) if "--json" in arguments else streams

    return run


@pytest.fixture
def server():
    """A model with known faults: it knows the ID of ataxia, invents one for tremor, and chats about anything else."""

    def write(prompt, pattern):
        if pattern:
            return "TOY:0000006"
        if asked := re.search(r'(?:has for|What is the ID of) "(.*)', prompt):
            finding = asked[1].lower()
            known = {"ataxia": "TOY:0000006", "tremor": "It is TOY:0004242."}
            return next((answer for word, answer in known.items() if word in finding), "Poor <u>Zebedee</u>!")
        if "has epilepsy" in prompt:
            return "Poor <u>Zebedee</u>!"
        if "START" in prompt:
            return "ataxia | 0 | 3 | TOY:0000006"
        return "ataxia | 1 | TOY:0000006\ntremor | 1 | TOY:0004242" if "OCCURRENCE" in prompt else "- ataxia\n- tremor"

    with FakeServer(write=write) as running:
        yield running
