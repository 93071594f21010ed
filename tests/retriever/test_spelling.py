import gzip
import random
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.errors import InputError, OntologyError
from ontolink.indexer.spelling.tblat import Matrix, read_cutoffs, read_pairs
from ontolink.indexer.typos import garble, misspell
from ontolink.retriever.spelling import METHODS, Speller

NAMES = """short stature low set ears seizure seizures microcephaly macrocephaly hypotonia hypertonia ataxia cleft
    palate scoliosis abnormality cough fever hyperparathyroidism nystagmus café судороги hamartoma wheeze tremor"""
COUNTS = dict.fromkeys(NAMES.split(), 5)


@pytest.fixture(scope="module")
def speller(tmp_path_factory):
    return Speller.build(tmp_path_factory.mktemp("spelling"), COUNTS)


def best(speller, word):
    [repairs] = speller.repair([word])
    return " ".join(repairs[0].words) if repairs and repairs[0].confidence >= 0.5 else None


@pytest.mark.parametrize(
    ("typo", "meant"),
    [
        ("siezures", "seizures"),
        ("shprt", "short"),
        ("clefft", "cleft"),
        ("hypotnia", "hypotonia"),
        ("hpyertonia", "hypertonia"),
        ("nistagmis", "nystagmus"),
        ("mjcrocpehally", "microcephaly"),
        ("hyprparatyhroiddisn", "hyperparathyroidism"),
        ("hamartomas", "hamartoma"),
        ("судорги", "судороги"),
        ("shortstature", "short stature"),
        ("lowsetears", "low set ears"),
        ("ofseizures", "of seizures"),
        ("enuogh", "enough"),
        ("levetiracetam", None),
        ("eas", None),
    ],
)
def test_repairs(speller, typo, meant):
    assert best(speller, typo) == meant


def test_a_word_between_two_gets_both(speller):
    [repairs] = speller.repair(["mcrocephaly"])
    assert {repair.words for repair in repairs} == {("microcephaly",), ("macrocephaly",)}
    assert [repair.confidence for repair in repairs] == pytest.approx([0.5, 0.5], abs=0.05)


@pytest.mark.parametrize("method", METHODS)
def test_ordinary_and_exact_words_are_never_touched(speller, method):
    words = [*speller.ordinary_words(), *COUNTS]
    assert {"couch", "never", "statute", "plate", "tumor", "pediatric", "analyzed", "labeled", "fiber"} < set(words)
    assert not any(Speller(speller.folder, method).repair(words))


def test_regular_inflections_are_ordinary(speller):
    assert speller.ordinary_words()[:2] == ["the", "of"]
    assert "genotyped" not in speller.ordinary_words()
    assert speller.is_ordinary("genotyped") and speller.repair(["genotyped"]) == [()]
    assert not any(map(speller.is_ordinary, ["droped", "abnormalitys", "coughes", "hypotnia", ""]))


@pytest.mark.parametrize(("method", "least"), [("edit", 0.9), ("both", 0.9), ("tblat", 0.6)])
def test_each_method_repairs_most_generated_typos(speller, method, least):
    rng = random.Random(5)
    words = [word for word in COUNTS if len(word) >= 7 and word.isascii()] * 20
    repairs = Speller(speller.folder, method).repair([rng.choice((misspell, garble))(word, rng) for word in words])
    right = [bool(found) and found[0].words == (word,) for word, found in zip(words, repairs, strict=True)]
    assert np.mean(right) >= least


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.text(max_size=50) | st.builds(misspell, st.sampled_from(sorted(COUNTS)), st.randoms()), max_size=6),
    st.sampled_from(METHODS),
)
def test_any_words_get_few_sorted_repairs_whatever_their_company(speller, words, method):
    speller = Speller(speller.folder, method)
    for word, repairs in zip(words, speller.repair(words), strict=True):
        assert [repairs] == speller.repair([word])
        confidences = [repair.confidence for repair in repairs]
        assert len(repairs) <= 3 and confidences == sorted(confidences, reverse=True) and sum(confidences) < 1.001
        assert all(part in COUNTS or speller.is_ordinary(part) for repair in repairs for part in repair.words)


def test_none_needs_no_tables_and_damaged_tables_are_named(speller, tmp_path):
    assert Speller(tmp_path, "none").repair(["siezures"]) == [()]
    with pytest.raises(InputError, match="Choose from"):
        Speller(tmp_path, "best")
    copy = shutil.copytree(speller.folder, tmp_path / "copy")
    (copy / "spelling.json").write_text('{"version": 0}')
    for folder in (tmp_path, copy):
        with pytest.raises(OntologyError, match="Index again"):
            Speller(folder).repair(["siezures"])


def score(matrix, word, typo):
    return matrix.scores(np.array([word]), np.array([typo]))[0][0]


def test_the_matrix_counts_transitions_by_position():
    matrix = Matrix.from_pairs(np.array(["short"] * 4), np.array(["shorr", "shorr", "shore", "shrt"]))
    assert score(matrix, "short", "shorr") == pytest.approx(3 / 4 + 3 / 4 + 2 / 3)


def test_the_published_form_is_scored_as_the_paper_describes(tmp_path):
    lines = "sho==sho::0.5|hor::0.1\nhor==hor::0.4|hro::0.05|\nort==ort::0.3\n"
    (tmp_path / "matrix.txt.gz").write_bytes(gzip.compress(lines.encode()))
    matrix = Matrix.from_file(tmp_path / "matrix.txt.gz")
    assert score(matrix, "short", "short") == pytest.approx(1.2)
    assert score(matrix, "short", "shorf") == pytest.approx(0.5 + 0.4 + 0.3 * 0.189)
    assert score(matrix, "short", "shrot") == pytest.approx(0.5 * 0.189 + 0.05 + 0.3 * 0.0302)
    assert score(matrix, "short", "shor") == pytest.approx(0.5 + 0.4 - 0.3 * 0.2141)


def test_given_cutoffs_decide_by_length(tmp_path):
    (tmp_path / "pairs.txt").write_text("hypotonia\thypotonya\nataxia,ataxya\n")
    (tmp_path / "cutoffs.csv").write_text("6,0.1\n7,0.0\n9,50\n")
    assert read_cutoffs(tmp_path / "cutoffs.csv")[[4, 7, 30]] == pytest.approx([0.1, 0.1 + 49.9 / 3, 50])
    Speller.build(tmp_path, COUNTS, pairs=tmp_path / "pairs.txt", cutoffs=tmp_path / "cutoffs.csv")
    assert [best(Speller(tmp_path, "tblat"), typo) for typo in ("ataxya", "hypotonya")] == ["ataxia", None]


@pytest.mark.parametrize(
    "text", ["fever\tfevr\r\nfever\tfver", "\ufeffFever::[fever, fevr, fver]", "fevr->fever\nfver->fever,"]
)
def test_pairs_are_read_in_their_usual_forms(tmp_path, text):
    (tmp_path / "pairs").write_bytes(text.encode())
    assert [side.tolist() for side in read_pairs(tmp_path / "pairs")] == [["fever", "fever"], ["fevr", "fver"]]


@pytest.mark.parametrize("read", [read_pairs, read_cutoffs, Matrix.from_file])
@pytest.mark.parametrize(("text", "cause"), [("\nfever\n", "line 2"), ("", "holds no"), (None, "cannot be read")])
def test_bad_files_are_refused(tmp_path, read, text, cause):
    if text is not None:
        (tmp_path / "file").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "file")
