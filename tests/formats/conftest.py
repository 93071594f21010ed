import warnings

import pytest

from ontolink.errors import InputWarning
from ontolink.formats import BadNote, read_notes
from ontolink.records import Mention, Note, text_at


@pytest.fixture
def warned():
    """Gives the warnings about input so far, a line each."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        yield lambda: "\n".join(str(each.message) for each in caught if each.category is InputWarning)


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save, warned):
    """Saves content under a name and reads it: (id, text) for a note, (line, reason) for a bad one."""

    def read(name, content, **options):
        notes = read_notes(save(name, content), **options)
        return [(n.line, n.reason) if isinstance(n, BadNote) else (n.id, n.text) for n in notes]

    return read


@pytest.fixture
def results():
    """Two linked notes: one with every kind of mention, and one with none."""
    text = "Short, wide nose 👶.\nNo seizures. Mother has ataxia. Possible café spots. ZEBRA"

    def mention(concept, label, *words, **fields):
        spans = tuple((text.index(word), text.index(word) + len(word)) for word in words)
        return Mention(concept, label, spans, text_at(text, spans), **fields)

    mentions = (
        mention("HP:0003196", "Short nose", "Short", "nose", score=0.75),
        mention("HP:0000445", "Wide nose", "wide nose", score=0.875),
        mention("HP:0001250", "Seizure", "seizures", status="absent"),
        mention("HP:0001251", "Ataxia", "ataxia", subject="family"),
        mention("HP:0000957", "Cafe-au-lait spot", "café spots", status="uncertain"),
    )
    return [Note("007", text, mentions), Note("n2", "Well.")]
