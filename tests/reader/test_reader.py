"""The shipped reader, its two runtimes, and what it changes."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink import Linker
from ontolink.errors import ModelError
from ontolink.files import DATA
from ontolink.indexer.index import READER
from ontolink.llm.base import READINGS, Claim, Question
from ontolink.reader.model import Reader
from ontolink.reader.pieces import LONGEST, Cutter
from ontolink.reader.weights import Weights

CLAIMS = {
    "present": Claim("", "Since March she has had ", "blinding headaches", " most days.", "Headache"),
    "absent": Claim("", "He has never complained of ", "headaches", ".", "Headache"),
    "uncertain": Claim("Impression", "Query ", "migraine", ".", "Migraine"),
    "hypothetical": Claim("", "The tablets can sometimes cause ", "headaches", ".", "Headache"),
    "someone else": Claim("Family history", "Her uncle has ", "headaches", ".", "Headache"),
    "not meant": Claim("", "The new shoes are a good ", "fit", ".", "Seizure"),
}


@pytest.fixture(scope="module")
def reader():
    return Reader(Weights.load(DATA / READER), threads=2)


def test_it_ships_whole_and_small():
    assert (DATA / READER).stat().st_size < 40_000_000


def test_each_reading_is_recognised_without_a_network(reader, no_network):
    assert [READINGS[np.argmax(answer)] for answer in reader.judge(list(CLAIMS.values()))] == list(CLAIMS)


def test_it_picks_among_options_and_cannot_write(reader):
    (answer,) = reader.choose([Question("droopy eyelids", "She has droopy eyelids.", ("Hip pain", "Ptosis"))])
    assert np.argmax(answer) == 1
    assert sum(answer) == pytest.approx(1)
    with pytest.raises(ModelError, match="cannot write"):
        reader.generate(["Hello"], max_tokens=1)


def test_an_answer_does_not_depend_on_the_other_claims(reader):
    claims = list(CLAIMS.values())
    assert reader.judge(claims * 2) == [reader.judge([claim])[0] for claim in claims] * 2


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.builds(Claim, *[st.text(st.characters(exclude_categories=())) | st.just("[SEP] x " * 99)] * 5))
def test_any_text_fits_and_gets_probabilities(reader, claim):
    assert len(reader._parts[0](claim).ids) <= LONGEST
    assert sum(reader.judge([claim])[0]) == pytest.approx(1)


@pytest.mark.slow
def test_pytorch_and_onnx_runtime_agree(reader):
    import torch

    from ontolink.reader.network import Network

    network, cut = Network.of(reader.weights.floats()), Cutter(reader.weights.vocabulary)
    for claim in CLAIMS.values():
        exact = network(*(torch.tensor(part)[None] for part in cut(claim))).softmax(dim=1)[0]
        assert reader.judge([claim])[0] == pytest.approx(exact.tolist(), abs=0.06)


def test_it_is_on_by_default_and_says_what_it_changed(toy_index):
    text = "Many who carry this variant are troubled in later life by scoliosis. She has a small head."
    linker = Linker(toy_index)
    general, own = linker.link(text)
    assert linker.describe()["reader"] and linker.usage["read"]
    assert (general.status, own.status, own.decided_by) == ("hypothetical", "present", "scorer")
    assert Linker(toy_index, "none").reader is None
