import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from ontolink import Linker, __version__
from ontolink.errors import InputError, OntologyError
from ontolink.indexer import build
from ontolink.indexer.build import build_index
from ontolink.indexer.index import FORMAT, Index
from ontolink.indexer.ontology import Concept, Ontology, Synonym
from tests.conftest import TOY
from tests.marked import labels

pytestmark = pytest.mark.usefixtures("quick_builds")


@pytest.fixture
def copy(toy_index, tmp_path):
    return shutil.copytree(toy_index, tmp_path / "index")


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rewrite_manifest(folder, **fields):
    (folder / "manifest.json").write_text(json.dumps(json.loads((folder / "manifest.json").read_text()) | fields))


def ontology_of(*names):
    return Ontology("mine", "1", "", {f"X:{at}": Concept(f"X:{at}", name) for at, name in enumerate(names)})


def test_the_manifest_names_the_release_its_hash_and_the_encoders(toy_index, toy_ontology):
    index = Index(toy_index)
    assert index.manifest["format"] == FORMAT
    assert __version__ in index.manifest["built_by"]
    assert (index.manifest["ontology"], index.manifest["release"]) == ("toy", toy_ontology.release)
    assert index.manifest["sha256"] == hashlib.sha256(TOY.read_bytes()).hexdigest()
    assert index.encoders == ["fitted"]
    assert {*index.manifest["files"], "manifest.json"} == {path.as_posix() for path in contents(toy_index)}


def test_the_whole_release_is_kept(toy_index, toy_ontology):
    assert Index(toy_index).ontology == toy_ontology


def test_no_file_is_a_pickle_or_names_this_machine(toy_index):
    for path, content in contents(toy_index).items():
        assert path.suffix in {".npy", ".txt", ".json", ".gz", ".faiss"}
        assert str(toy_index.parent).encode() not in content
        if path.suffix == ".npy":
            assert not np.load(toy_index / path, allow_pickle=False).dtype.hasobject


def test_a_build_is_repeatable_and_the_fingerprint_follows_the_content(toy_ontology, tmp_path):
    first, same, other = (build_index(toy_ontology, tmp_path / str(at), seed=seed) for at, seed in enumerate((0, 0, 1)))
    assert contents(first.folder) == contents(same.folder)
    assert first.manifest["fingerprint"] != other.manifest["fingerprint"]


def test_an_index_can_be_moved(copy, toy_linker):
    moved = copy.rename(copy.with_name("my index é"))
    assert Linker(moved, "none").link("Ataxia and a small head.") == toy_linker.link("Ataxia and a small head.")


def test_obsolete_concepts_are_never_candidates(toy_linker, toy_ontology):
    live = {concept_id for concept_id in toy_ontology.concepts if toy_ontology.is_live(concept_id)}
    assert set(toy_linker.index.ids) == live
    assert {candidate.concept_id for candidate in toy_linker.search("obsolete clumsy gait", 1000)} <= live


@pytest.mark.parametrize("failure", [RuntimeError, KeyboardInterrupt, OSError(28, "No space left on device")])
def test_a_failed_build_leaves_what_was_there(copy, toy_ontology, monkeypatch, failure):
    def fail(*_):
        raise failure

    before = contents(copy)
    monkeypatch.setattr(build, "write_manifest", fail)
    for out in (copy, copy.with_name("new")):
        with pytest.raises(OntologyError if isinstance(failure, OSError) else failure):
            build_index(toy_ontology, out)
    assert list(copy.parent.iterdir()) == [copy]
    assert contents(copy) == before


def test_an_index_or_an_empty_folder_is_replaced(copy, tmp_path):
    (tmp_path / "empty").mkdir()
    for out in (copy, tmp_path / "empty"):
        assert build_index(ontology_of("Rash"), out).labels == ["Rash"]


@pytest.mark.parametrize(
    "files",
    [
        {"thesis.txt": "years of work"},
        {"manifest.json": '{"name": "my app"}'},
        {"manifest.json": "[]"},
        {"manifest.json": '{"files": ["data.csv"]}', "data.csv": "1,2"},
        {"manifest.json": '{"format": 1, "files": {"data.csv": 3}}', "data.csv": "1,2"},
    ],
)
def test_a_users_folder_is_never_replaced(toy_ontology, tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    for out in (tmp_path, tmp_path / next(iter(files))):
        with pytest.raises(InputError, match="not an index"):
            build_index(toy_ontology, out)
    with pytest.raises(OntologyError, match="not an index"):
        Index(tmp_path)
    assert contents(tmp_path) == before


def test_a_users_file_inside_an_index_is_never_lost(copy, toy_ontology):
    (copy / "tables" / "mine.txt").write_text("keep")
    with pytest.raises(InputError, match=r"mine\.txt"):
        build_index(toy_ontology, copy)
    assert (copy / "tables" / "mine.txt").read_text() == "keep"


@pytest.mark.parametrize(("version", "advice"), [(FORMAT + 1, "Upgrade"), (FORMAT - 1, "Build it again")])
def test_another_format_is_refused(copy, version, advice):
    rewrite_manifest(copy, format=version)
    with pytest.raises(OntologyError, match=f"format {version}.*{advice}"):
        Index(copy)


def test_any_missing_or_shortened_file_is_noticed(copy):
    for path, content in contents(copy).items():
        (copy / path).unlink()
        with pytest.raises(OntologyError, match=path.name):
            Index(copy)
        if content:
            (copy / path).write_bytes(content[: len(content) // 2])
            with pytest.raises(OntologyError, match=path.name):
                Index(copy)
        (copy / path).write_bytes(content)


def test_a_manifest_of_the_wrong_shape_is_refused(copy):
    rewrite_manifest(copy, files=["tables/ids.txt"])
    with pytest.raises(OntologyError, match="cannot be read"):
        Index(copy)


def test_an_open_index_never_mixes_in_the_files_of_one_that_replaced_it(copy):
    index = Index(copy)
    assert len(index.tables.name_concept)
    build_index(ontology_of("Rash"), copy)
    with pytest.raises(OntologyError, match="replaced"):
        _ = index.ids


@pytest.mark.parametrize(
    ("names", "note", "found"),
    [
        (["Rash"], "There is a rash on the arm.", ["Rash"]),
        (["Fièvre", "Céphalée", "Déficience intellectuelle"], "Fievre et céphalée.", ["Fièvre", "Céphalée"]),
        (["Großer Kopf", "Übelkeit"], "Befund: GROSSER KOPF.", ["Großer Kopf"]),
        (["Головная боль", "Лихорадка", "Кашель"], "Жалобы: головная боль, кашель.", ["Головная боль", "Кашель"]),
        (["发热", "头痛"], "症状: 头痛", ["头痛"]),
    ],
)
def test_tiny_and_non_english_ontologies_link(tmp_path, names, note, found):
    linker = Linker(build_index(ontology_of(*names), tmp_path / "index").folder, "none", any_language=True)
    assert [linker.search(name)[0].label for name in names] == names
    assert labels(linker.link(note)) == found


def test_odd_names_do_not_shift_the_rows(tmp_path):
    ontology = ontology_of("Two\nlines", "???", "", "Page\x0cbreak\u2028here", "word " * 200, "Rash")
    ontology.concepts["X:5"] = ontology.concepts["X:5"]._replace(synonyms=(Synonym("Red\r\nspots"),))
    linker = Linker(build_index(ontology, tmp_path / "index").folder, "none")
    assert linker.search("red spots")[0].concept_id == "X:5"
    assert linker.search("red spots")[0].label == "Rash"


def test_an_ontology_with_nothing_to_link_is_refused(toy_ontology, tmp_path):
    for ontology in (ontology_of("???"), replace(toy_ontology, concepts={})):
        with pytest.raises(OntologyError, match="no concept"):
            build_index(ontology, tmp_path / "index")
    with pytest.raises(OntologyError, match="encoder"):
        build_index(toy_ontology, tmp_path / "index", encoders=())
    assert not list(tmp_path.iterdir())
