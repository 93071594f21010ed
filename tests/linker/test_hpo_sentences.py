"""Each kind of wording, on the default index."""

from pathlib import Path

import pytest

from ontolink import Linker


def cases():
    for line in Path(__file__).with_name("hpo_sentences.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            text, _, answers = line.replace(r"\n", "\n").partition(" =>")
            expected = dict(answer.strip().partition(" @ ")[::2] for answer in answers.split(" | ") if answer)
            yield pytest.param(kind, text, expected, id=f"{kind}: {text}")


@pytest.fixture(scope="module")
def linkers(hpo_index):
    return {nested: Linker(model="none", nested=nested) for nested in (False, True)}


@pytest.mark.parametrize(("kind", "text", "expected"), list(cases()))
def test_sentence(linkers, kind, text, expected):
    found = {m.label: m.text for m in linkers[kind == "nested"].link(text) if m.status != "absent"}
    answers = {label: answer for answer in expected for label in answer.split(" / ")}
    assert {
        answers.get(label, label): words if expected.get(label) else "" for label, words in found.items()
    } == expected
