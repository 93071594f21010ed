import numpy as np
import pytest

from ontolink import Linker
from ontolink.arrays import ragged
from ontolink.errors import InputError
from ontolink.language import ENGLISH
from ontolink.linker.checks import MAX_PHRASE_CHARS, MAX_SEARCH_RESULTS
from ontolink.retriever import retriever
from ontolink.retriever.lexicon import Lexicon
from ontolink.retriever.retriever import Retriever


def phrases_in(lexicon, texts):
    return ragged([[lexicon.row(word) for word in ENGLISH.content_words(text)] for text in texts])


def test_every_name_finds_its_own_concept_first(toy_linker, toy_ontology):
    concepts = [c for c in toy_ontology.concepts.values() if not c.obsolete and c.label != "All"]
    names = [(c.id, name) for c in concepts for name in (c.label, *(s.text for s in c.synonyms)) if name != "ALL"]
    found = toy_linker.search_many([name for _, name in names], k=1)
    assert [(best.concept_id, name) for (best,), (_, name) in zip(found, names, strict=True)] == names


@pytest.mark.parametrize("k", [1, 5, 19, MAX_SEARCH_RESULTS])
def test_k_distinct_concepts_come_from_the_nearest_down(toy_linker, k):
    found = toy_linker.search("small head", k)
    assert len({c.concept_id for c in found}) == len(found) == min(k, len(set(toy_linker.index.tables.name_concept)))
    assert [c.score for c in found] == sorted((c.score for c in found), reverse=True)
    assert (found[0].label, found[0].name) == ("Microcephaly", "Small head")


@pytest.mark.parametrize("phrase", ["SMALL  HEAD", "head, small", "small heads", "smalll head", "ｓｍａｌｌ ｈｅａｄ"])
def test_case_order_number_and_typos_do_not_matter(toy_linker, phrase):
    assert toy_linker.search(phrase)[0].label == "Microcephaly"


def test_a_batch_equals_its_single_searches(toy_linker):
    phrases = ["wide mouth", "", "of the", "\ud800", "fits", "wide mouth"]
    found = toy_linker.search_many(phrases)
    assert found == [toy_linker.search(phrase) for phrase in phrases]
    assert found[1:4] == [[], [], []]
    assert toy_linker.search_many([]) == []


@pytest.mark.parametrize(
    ("phrase", "k"), [("a", 0), ("a", 1001), (None, 5), (b"a", 5), ("a" * (MAX_PHRASE_CHARS + 1), 5)], ids=range(5)
)
def test_a_search_past_the_limits_is_refused(toy_linker, phrase, k):
    with pytest.raises(InputError):
        toy_linker.search(phrase, k)


def test_one_string_is_not_taken_for_a_list_of_letters(toy_linker):
    with pytest.raises(InputError):
        toy_linker.search_many("fever")


def test_remembered_hits_are_those_of_a_search_even_when_slots_clash(toy_linker, monkeypatch):
    monkeypatch.setattr(retriever, "_CACHE_ENTRIES", 3 * 8)
    index = toy_linker.index
    lexicon, searcher = Lexicon(index), Retriever(index, width=8)
    phrases = phrases_in(lexicon, [name for name in index.names if ENGLISH.content_words(name)] * 2)
    expected = searcher.search(lexicon, phrases, 8)
    for _ in range(2):
        hits, which = searcher.lookup(lexicon, phrases)
        np.testing.assert_array_equal(hits.rows[which], expected.rows)
        np.testing.assert_array_equal(hits.similarity[which], expected.similarity)


def test_the_lexicon_keeps_its_rows_as_it_grows(toy_linker):
    lexicon = Lexicon(toy_linker.index)
    row = lexicon.row("seizure")
    before = [column[row].copy() for column in lexicon.table]
    for number in range(3000):
        lexicon.row(f"word{number}")
    assert lexicon.row("seizure") == row
    np.testing.assert_equal([column[row] for column in lexicon.table], before)


def test_the_inverted_index_of_hpo_finds_nearly_every_label(hpo_index):
    labels = hpo_index.labels[::40]
    found = Linker(model="none").search_many(labels, k=3)
    missed = [label for label, best in zip(labels, found, strict=True) if label not in [c.label for c in best]]
    assert len(missed) <= len(labels) // 100


def test_the_command_shows_candidates_and_the_device(run, toy_index):
    status, output, messages = run("search", "small", "head", "--index", toy_index, "-k", 2)
    assert status == 0
    assert len(output.splitlines()) == 3
    assert output.splitlines()[1].split()[:2] == ["TOY:0000013", "Microcephaly"]
    assert "CPU" in messages or "GPU" in messages
