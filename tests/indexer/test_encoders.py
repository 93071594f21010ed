import numpy as np
import pytest

from ontolink import Linker
from ontolink.errors import InputError, OntologyError
from ontolink.indexer.build import build_index
from ontolink.indexer.encoders import TransformerEncoder
from ontolink.indexer.index import Index
from ontolink.indexer.ngrams import directions, word_vectors
from ontolink.language import ENGLISH
from ontolink.training.train import train
from tests.marked import labels, ward_notes

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_builds")]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
PHRASES = ["small head", "", "Abnormality of the eye", "of the", "ﬁnger's naïve tremor", "seizure"]
NOTE = "He has a small head and ataxia. There is iron deficiency anemia."
FOUND = ["Microcephaly", "Ataxia", "Iron deficiency anemia"]


@pytest.fixture(scope="module")
def indexes(toy_ontology, tmp_path_factory):
    choices = {"alone": [MINILM], "beside": [MINILM, "fitted"]}
    return {
        name: build_index(toy_ontology, tmp_path_factory.mktemp(name), encoders=encoders)
        for name, encoders in choices.items()
    }


def test_the_fitted_encoder_is_a_sentence_transformers_model(toy_index, tmp_path):
    from sentence_transformers import SentenceTransformer

    table = Index(toy_index).ngram_table
    expected = directions(
        np.array(
            [
                word_vectors(table, words, list(map(ENGLISH.stem, words))).sum(axis=0)
                for words in map(ENGLISH.content_words, PHRASES)
            ]
        )
    )[0]
    model = SentenceTransformer(str(toy_index / "encoder"), trust_remote_code=True)
    model.save(str(tmp_path))
    for loaded in (model, SentenceTransformer(str(tmp_path), trust_remote_code=True)):
        np.testing.assert_allclose(loaded.encode(PHRASES, normalize_embeddings=True), expected, atol=1e-5)


def test_the_fitted_encoder_has_learned_the_synonyms(toy_index):
    encoder = TransformerEncoder(toy_index / "encoder")
    similarity = encoder.encode(["pyrexia", "palatoschisis"]) @ encoder.encode(["fever", "cleft palate", "tremor"]).T
    assert similarity.argmax(axis=1).tolist() == [0, 1]


def test_a_fitted_encoder_serves_as_another_indexs_encoder(toy_index, toy_ontology, tmp_path, no_network):
    index = build_index(toy_ontology, tmp_path, encoders=[str(toy_index / "encoder")])
    assert labels(Linker(index.folder, "none").link(NOTE)) == FOUND


@pytest.mark.parametrize("name", ["alone", "beside"])
def test_minilm_links_without_a_network(indexes, name, no_network):
    linker = Linker(indexes[name].folder, "none")
    assert labels(linker.link(NOTE)) == FOUND
    assert linker.search("tiny head")[0].label == "Microcephaly"
    assert linker.link_batch([]) == []
    assert linker.link("") == linker.link("of the") == linker.search("") == []


@pytest.mark.parametrize("name", [MINILM, "all-MiniLM-L6-v2"])
def test_a_cached_encoder_contacts_nothing(indexes, name, no_network):
    assert TransformerEncoder(name).encode(["fever"]).shape == (1, 384)


def test_fast_keeps_to_the_fitted_encoder(indexes, toy_index):
    assert indexes["beside"].encoders == ["fitted", MINILM]
    assert Linker(indexes["beside"].folder, fast=True).link(NOTE) == Linker(toy_index, fast=True).link(NOTE)
    with pytest.raises(InputError, match="fitted encoder"):
        Linker(indexes["alone"].folder, fast=True)


@pytest.mark.parametrize("name", ["alone", "beside"])
def test_an_index_with_minilm_can_be_trained(indexes, name, toy_ontology, tmp_path, no_network):
    train(ward_notes(toy_ontology)[::4], indexes[name], tmp_path)
    linker = Linker(tmp_path, "none")
    assert linker.index.encoders == indexes[name].encoders
    assert labels(linker.link("Has wobblies and a small head.")) == ["Ataxia", "Microcephaly"]


def test_a_folder_that_is_no_encoder_is_named(toy_ontology, tmp_path, no_network):
    (tmp_path / "hollow").mkdir()
    for name in ("hollow", "missing"):
        with pytest.raises(OntologyError, match=name):
            build_index(toy_ontology, tmp_path / "index", encoders=[str(tmp_path / name)])
    assert not (tmp_path / "index").exists()
