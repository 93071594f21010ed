import random

import pytest

from ontolink import Linker, Note
from ontolink.formats import write_results
from ontolink.linker.corpus import batches, journal
from ontolink.linker.settings import Settings


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "MAX_NOTES", 10)
    monkeypatch.setattr(journal, "SAVE_SECONDS", 0)


@pytest.fixture(scope="session")
def fast(toy_index):
    return Settings(index=str(toy_index), fast=True)


@pytest.fixture(scope="session")
def notes(toy_ontology):
    """Six batches of notes, no two alike."""
    labels = sorted(c.label.lower() for c in toy_ontology.concepts.values() if c.parents and not c.obsolete)
    pick = random.Random(0).choice
    return [
        Note(f"n{n}", f"Zoë has {pick(labels)} at visit {n}.\u2028No {pick(labels)} on day {n}.") for n in range(55)
    ]


@pytest.fixture(scope="session")
def expected(notes, fast, tmp_path_factory):
    """The output for `notes`, made one note at a time and without a corpus run."""
    linker, path = Linker.from_settings(fast), tmp_path_factory.mktemp("expected") / "out.jsonl"
    linked = [Note(note.id, note.text, tuple(linker.link(note.text))) for note in notes]
    assert sum(len(note.mentions) for note in linked) > len(notes)
    write_results(linked, path)
    return path.read_bytes()
