import contextlib
import subprocess
import sys

import pytest

from ontolink import Linker
from ontolink.indexer.index import Index
from ontolink.linker import warmup
from ontolink.training.train import train
from tests.conftest import TOY
from tests.marked import labels, ward_notes
from tests.systems import is_private

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("quick_builds")]


@pytest.fixture
def index(run, tmp_path, monkeypatch):
    """Runs the command in a scratch folder with these files, and gives the index, or None, and the messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(warmup, "compile_in_background", contextlib.nullcontext)

    def build(*args, out="out", **files):
        for name, text in files.items():
            (tmp_path / name.replace("_", ".")).write_text(text)
        status, _, messages = run("index", *args, "--out", out)
        return Index(out) if status == 0 else None, messages

    return build


def test_it_says_what_it_built(run, tmp_path):
    status, output, messages = run("index", TOY, "--out", tmp_path / "a" / "b")
    assert (status, output) == (0, "")
    assert f"{len(Index(tmp_path / 'a' / 'b').ids)} concepts" in messages


def test_the_warm_up_runs_to_its_end(tmp_path):
    assert subprocess.run([sys.executable, "-m", warmup.__name__, tmp_path]).returncode == 0


@pytest.mark.parametrize(
    ("args", "files", "expected"),
    [
        (["--root", "TOY:0000022"], {}, ["Ptosis", "Cataract", "Nystagmus"]),
        (["--root", "TOY:0000033", "--root", "TOY:0000900"], {}, ["Febrile seizure", "Iron deficiency anemia"]),
        (["--root", "TOY:0000036"], {}, ["Fever"]),
        (["--allow", "a.txt"], {"a_txt": "TOY:0000900\nTOY:0000901\nTOY:0000036\n"}, ["Seizure", "Ataxia", "Fever"]),
        (["--root", "TOY:0000022", "--exclude", "x.txt"], {"x_txt": "TOY:0000024\n"}, ["Ptosis", "Nystagmus"]),
    ],
)
def test_narrowing(index, args, files, expected):
    made, _ = index(TOY, *args, **files)
    assert made.labels == expected
    assert set(labels(Linker(made.folder, "none").link("Seizures, cataract, ptosis, fever, tremor."))) <= set(expected)


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([TOY, "--root", "TOY:404"], "TOY:404"),
        ([TOY, "--tag", "disorder"], "disorder"),
        ([TOY, "--root", "TOY:0000022", "--allow", "a.txt"], "no concept is left"),
        ([TOY, "--synonyms", "s.csv"], "TOY:404"),
        ([TOY, "--from", "nowhere"], "nowhere"),
        (["missing.obo"], "missing.obo"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(index, tmp_path, args, cause):
    made, messages = index(*args, a_txt="TOY:0000036\n", s_csv="id,synonym\nTOY:404,gone\n")
    assert made is None
    assert cause in messages
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.txt", "s.csv"]


def test_local_synonyms_are_linked_and_outrank_the_usual_abbreviations(index):
    made, _ = index(
        TOY, "--synonyms", "s.csv", s_csv="id,synonym\nTOY:0000006,sea legs\nTOY:0000017,VSN\nTOY:0000007,ASD\n"
    )
    found = Linker(made.folder, "none").link("She has sea legs. She has VSN. She has ASD.")
    assert labels(found) == ["Ataxia", "Short nose", "Tremor"]


@pytest.fixture
def next_release():
    """Ataxia is merged into another concept, Seizure is replaced, Tremor is gone, and Rash is new."""
    stanzas = TOY.read_text().replace("2026-01-01", "2026-06-01").split("\n\n")
    kept = [s for s in stanzas if not any(f"TOY:000000{digit}" in s for digit in "4567")]
    new = [
        "id: TOY:0000106\nname: Unsteadiness\nalt_id: TOY:0000006\nis_a: TOY:0000003",
        "id: TOY:0000004\nname: obsolete Seizure\nis_obsolete: true\nreplaced_by: TOY:0000104",
        "id: TOY:0000104\nname: Ictal event\nis_a: TOY:0000003",
        "id: TOY:0000007\nname: obsolete Tremor\nis_obsolete: true",
        "id: TOY:0000140\nname: Rash\nis_a: TOY:0000002",
    ]
    return "\n\n".join([*kept, *(f"[Term]\n{stanza}" for stanza in new)]) + "\n"


@pytest.mark.filterwarnings("default")
def test_a_trained_index_moves_to_a_new_release(index, toy_ontology, next_release):
    base, _ = index(TOY, "--root", "TOY:0000002", "--synonyms", "s.csv", s_csv="id,synonym\nTOY:0000006,sea legs\n")
    train(ward_notes(toy_ontology), base, "trained")
    old = Index("trained")
    new, messages = index("next.obo", "--from", "trained", out="new", next_obo=next_release)
    assert "no successor: TOY:0000007" in messages
    assert "2026-06-01" in new.manifest["release"]
    assert [new.manifest[key] for key in ("roots", "threshold")] == [
        old.manifest[key] for key in ("roots", "threshold")
    ]
    assert (new.folder / "scorer.safetensors").read_bytes() == (old.folder / "scorer.safetensors").read_bytes()
    assert is_private(new.folder)
    found = Linker("new", "none").link("Has wobblies and zonking out. Also jitterbug hands. Has sea legs and rash.")
    assert labels(found) == ["Unsteadiness", "Ictal event", "Unsteadiness", "Rash"]


def test_an_index_moves_in_place(index, next_release):
    index(TOY)
    assert "Rash" in index("next.obo", "--from", "out", next_obo=next_release)[0].labels


def test_an_index_of_another_ontology_is_no_base(index, toy_index):
    made, messages = index("other.obo", "--from", toy_index, other_obo=TOY.read_text().replace("toy", "other"))
    assert made is None
    assert "index of toy" in messages
