import shutil

import pytest

from benchmarks.rf2_release import ACCEPTABLE, CASE_IGNORED, FILES, write_release
from ontolink.errors import OntologyError, OntologyWarning
from ontolink.grammars.ids import is_sctid
from ontolink.indexer.ontology import Concept, Synonym
from ontolink.indexer.sources import read_ontology, rf2
from ontolink.indexer.sources.rf2 import CASE_SENSITIVE, DEFINITION, FULLY_SPECIFIED, IS_A, PREFERRED, SYNONYM

pytestmark = pytest.mark.filterwarnings("error::ontolink.errors.OntologyWarning")

US, GB = rf2.DIALECTS.values()
SAME_AS, REPLACED_BY = rf2.REPLACEMENTS
ROOT, SWELLING, SIGN, OLD, SPLIT, MOVED = "100005", "900000000000013009", "300007", "400008", "500009", "600001"


def text(key, concept, term, kind=SYNONYM, active=1, case=CASE_IGNORED, code="en", date="20200131"):
    return (key, date, active, concept, code, kind, term, case)


def link(key, source, target, active=1, kind=IS_A, date="20200131"):
    return (key, date, active, source, target, 0, kind, "c", "m")


EDITION = {
    "concept": [
        (key, "20200131", int(key in (ROOT, SWELLING, SIGN)), "d") for key in (ROOT, SWELLING, SIGN, OLD, SPLIT, MOVED)
    ],
    "description": [
        text(1, ROOT, "Thing (root)", FULLY_SPECIFIED),
        text(2, SWELLING, "Swelling (of tissue) (finding)", FULLY_SPECIFIED),
        text(3, SWELLING, "Edema"),
        text(4, SWELLING, "Oedema"),
        text(5, SWELLING, "Dropsy", active=0),
        text(6, SWELLING, '"Boggy" tissue'),
        text(7, SIGN, "ABC sign", case=CASE_SENSITIVE),
        text(8, SIGN, "A sign (a test)"),
        text(9, OLD, "Old (finding)", FULLY_SPECIFIED),
    ],
    "definition": [text(10, SWELLING, "Fluid in tissue.", DEFINITION)],
    "language": [
        ("a", "20200131", 1, US, 3, PREFERRED),
        ("b", "20200131", 1, GB, 4, PREFERRED),
        ("c", "20200131", 1, US, 4, ACCEPTABLE),
        ("d", "20200131", 0, US, 6, PREFERRED),
        ("e", "20200131", 1, US, 5, PREFERRED),
        ("f", "20200131", 1, US, 7, PREFERRED),
    ],
    "relationship": [
        link(1, SWELLING, ROOT),
        link(2, SIGN, ROOT),
        link(3, SIGN, SWELLING, active=0),
        link(4, SWELLING, SIGN, kind="363698007"),
    ],
    "association": [
        ("g", "20200131", 1, SAME_AS, OLD, SWELLING),
        ("h", "20200131", 0, SAME_AS, OLD, SIGN),
        ("i", "20200131", 1, REPLACED_BY, SPLIT, SWELLING),
        ("j", "20200131", 1, REPLACED_BY, SPLIT, SIGN),
        ("k", "20200131", 1, "900000000000524003", MOVED, ROOT),
        ("l", "20200131", 1, rf2.SUGGESTIONS[0], MOVED, SIGN),
    ],
}


def write(folder, tables, kind="Snapshot", date="20200131", newline="\r\n"):
    for table, rows in tables.items():
        name, columns = FILES[table]
        path = folder / kind / f"{name.replace('Snapshot', kind)}_INT_{date}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        lines = [f"id effectiveTime active moduleId {columns}".split(), *((*r[:3], "m", *r[3:]) for r in rows)]
        path.write_bytes("".join("\t".join(map(str, line)) + newline for line in lines).encode())
    return folder


@pytest.fixture
def edition(tmp_path):
    return write(tmp_path / "it's [v=1]", EDITION)


def test_active_rows_make_the_concepts(edition):
    ontology = read_ontology(edition)
    assert (ontology.name, ontology.release) == ("snomedct", "2020-01-31")
    synonyms = (Synonym("Oedema"), Synonym('"Boggy" tissue'), Synonym("Swelling (of tissue)"))
    assert ontology.concepts[SWELLING] == Concept(
        SWELLING, "Edema", synonyms, "Fluid in tissue.", (ROOT,), tag="finding"
    )
    synonyms = (Synonym("ABC sign", case_sensitive=True), Synonym("A sign (a test)"))
    assert ontology.concepts[SIGN] == Concept(SIGN, "ABC sign", synonyms, parents=(ROOT,))
    assert ontology.concepts[ROOT] == Concept(ROOT, "Thing", tag="root")


def test_only_a_single_replacement_is_followed(edition):
    ontology = read_ontology(edition)
    assert [ontology.resolve(key) for key in (OLD, SPLIT, MOVED)] == [SWELLING, None, None]
    assert [ontology.concepts[key].consider for key in (OLD, SPLIT, MOVED)] == [(), (SIGN, SWELLING), (SIGN,)]


@pytest.mark.parametrize(("language", "label"), [("en-GB", "Oedema"), (GB, "Oedema"), ("en", "Edema")])
def test_the_language_refset_picks_the_label(edition, language, label):
    concepts = read_ontology(edition, language=language).concepts
    assert (concepts[SWELLING].label, concepts[SIGN].label) == (label, "ABC sign")


def test_a_zip_a_full_release_and_unix_line_ends_give_the_same(edition, tmp_path):
    history = {table: [*rows, *((r[0], "20020131", 1 - r[2], *r[3:]) for r in rows)] for table, rows in EDITION.items()}
    expected = read_ontology(edition)
    assert read_ontology(write(tmp_path / "full", history, "Full")).concepts == expected.concepts
    assert read_ontology(write(tmp_path / "unix", EDITION, newline="\n")).concepts == expected.concepts
    write(edition, history, "Full")
    assert read_ontology(shutil.make_archive(tmp_path / "release", "zip", edition)) == expected


@pytest.mark.parametrize("kind", ["Snapshot", "Delta"])
def test_an_extension_adds_and_overrides(edition, tmp_path, kind):
    later = "20210630"
    tables = {
        "concept": [("11000001102", later, 1, "d")],
        "description": [
            text(4, SWELLING, "Oedema", active=0, date=later),
            text(20, SWELLING, "Ödem", code="sv", date=later),
            text(21, "11000001102", "Local swelling", date=later),
        ],
        "language": [("m", later, 1, "46011000052107", 20, PREFERRED)],
        "relationship": [link(20, "11000001102", SWELLING, date=later)],
    }
    extension = write(tmp_path / "extension", tables, kind, later)
    ontology = read_ontology(edition, extension)
    assert ontology.release == "2021-06-30" and ontology.ancestors("11000001102") == {SWELLING, ROOT}
    assert {"Oedema", "Ödem"} & {synonym.text for synonym in ontology.concepts[SWELLING].synonyms} == {"Ödem"}
    swedish = read_ontology(edition, extension, language="sv").concepts
    assert (swedish[SWELLING].label, swedish[SWELLING].synonyms, swedish[SWELLING].tag) == ("Ödem", (), "finding")
    assert swedish[SIGN].label == "ABC sign"


def test_without_a_language_refset_the_full_name_is_the_label(tmp_path):
    tables = {table: rows for table, rows in EDITION.items() if table != "language"}
    with pytest.warns(OntologyWarning, match="no language file"):
        assert read_ontology(write(tmp_path, tables)).concepts[SWELLING].label == "Swelling (of tissue)"


def test_what_is_no_whole_release_is_refused(edition, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "cut.zip").write_bytes(b"PK")
    descriptions = next(edition.rglob("sct2_Description*"))
    for source, cause in (
        (tmp_path / "empty", "not an RF2 release"),
        (tmp_path / "cut.zip", "cannot be unpacked"),
        (descriptions, "folder or zip"),
        (write(tmp_path / "delta", EDITION, "Delta"), "delta release"),
        (write(tmp_path / "part", {"concept": EDITION["concept"]}), "no sct2_Description"),
    ):
        with pytest.raises(OntologyError, match=cause):
            read_ontology(source)
    with pytest.raises(OntologyError, match=f"no language reference set for 'fr'.*{US}"):
        read_ontology(edition, language="fr")
    descriptions.write_bytes(descriptions.read_bytes()[:-50])
    with pytest.raises(OntologyError, match=r"sct2_Description.*damaged.*Line: 10"):
        read_ontology(edition)


def test_a_generated_release_has_the_size_asked_for(tmp_path):
    write_release(tmp_path, concepts=600, names=1600)
    ontology = read_ontology(tmp_path)
    live = [concept for concept in ontology.concepts.values() if not concept.obsolete]
    assert len(live) == 600 == len(ontology.descendants("138875005")) + 1
    assert sum(1 + len(concept.synonyms) for concept in live) == pytest.approx(1600, rel=0.15)
    assert all(map(is_sctid, ontology.concepts))


def test_an_acronym_and_its_expansion_are_both_names(tmp_path):
    tables = {**EDITION, "description": [*EDITION["description"], text(11, SIGN, "BBS - Big blue sign")]}
    synonyms = read_ontology(write(tmp_path, tables)).concepts[SIGN].synonyms
    assert synonyms[-2:] == (Synonym("BBS", type="abbreviation", case_sensitive=True), Synonym("Big blue sign"))
