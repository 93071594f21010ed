"""The outputs that speak of patients: Phenopackets, the list of terms, FHIR and OMOP."""

import csv
import json
from dataclasses import replace
from functools import partial

import duckdb
import pytest
from fhir.resources.observation import Observation
from fhir.resources.R4B.observation import Observation as ObservationR4B
from google.protobuf.json_format import Parse
from phenopackets import Phenopacket

from ontolink.formats import curies, write_results
from ontolink.indexer.ontology import Concept, Ontology
from ontolink.linker.corpus.run import link_corpus
from ontolink.linker.settings import Settings
from ontolink.records import LIFE_STAGES, SEVERITIES, SIDES, Mention, Note
from ontolink.store import Store

SEIZURE, FEBRILE, PTOSIS, ATAXIA = "HP:0001250", "HP:0002373", "HP:0000508", "HP:0001251"
CONCEPTS = [
    Concept(SEIZURE, "Seizure"),
    Concept(FEBRILE, "Febrile seizure", parents=(SEIZURE,)),
    Concept(PTOSIS, "Ptosis"),
    Concept(ATAXIA, "Ataxia"),
]
HPO = Ontology("hp", "2025-05-06", "", {concept.id: concept for concept in CONCEPTS})


def note(id, patient, date, text, *mentions):
    placed = [replace(m, spans=((text.index(m.text), text.index(m.text) + len(m.text)),)) for m in mentions]
    return Note(id, text, tuple(placed), patient, date, {"ward": "A" if id == "11" else "B"})


NOTES = [
    note(
        "11",
        "P1",
        "2020-01-05",
        "No seizures. Mild left ptosis since birth. ?ataxia",
        Mention(SEIZURE, text="seizures", status="absent"),
        Mention(PTOSIS, text="ptosis", score=0.5, severity="mild", side="left", onset="congenital"),
        Mention(ATAXIA, text="ataxia", status="uncertain"),
    ),
    note("12", "P 2/é", None, "Mother has ptosis.", Mention(PTOSIS, text="ptosis", subject="family")),
    note(
        "13",
        "P1",
        "2021-06-01T09:30:00",
        "Had febrile fits at 18 months. Droopy lid.",
        Mention(FEBRILE, text="febrile fits", onset="P1Y6M", past=True),
        Mention(PTOSIS, text="Droopy lid", score=0.75),
    ),
]


def written(tmp_path, name, notes=NOTES, **options):
    write_results(notes, tmp_path / name, **{"ontology": HPO, **options})
    return (tmp_path / name).read_text("utf-8").splitlines()


def test_a_patient_has_one_packet_with_details_and_evidence(tmp_path):
    first, second = (Parse(line, Phenopacket()) for line in written(tmp_path, "a.phenopackets.jsonl"))
    assert (first.subject.id, second.subject.id, list(second.phenotypic_features)) == ("P1", "P 2/é", [])
    ptosis, febrile = first.phenotypic_features
    assert (ptosis.type.label, ptosis.severity.label, ptosis.modifiers[0].label) == ("Ptosis", "Mild", "Left")
    assert ptosis.onset.ontology_class.id == "HP:0003577"
    assert [each.reference.id for each in ptosis.evidence] == ["11", "13"]
    assert (febrile.type.id, febrile.onset.age.iso8601duration) == (FEBRILE, "P1Y6M")
    assert (febrile.description, ptosis.description) == ("Past finding", "")
    resources = {resource.namespace_prefix: resource.version for resource in first.meta_data.resources}
    assert (resources.keys(), resources["HP"]) == ({"HP", "ECO"}, "2025-05-06")


def test_a_resumed_run_merges_the_notes_from_before_and_after_the_break(tmp_path, toy_index):
    well = [Note(str(number), "Well.", patient_id="P2") for number in range(1_000)]
    notes = [Note("a", "No seizures. Ptosis.", (), "P1", "2020-01-05", {"ward": "A"}), *well]
    notes.append(Note("b", "Febrile seizures.", (), "P1", "2021-06-01", {"ward": "B"}))

    def broken():
        yield from notes
        raise KeyboardInterrupt

    out, store = tmp_path / "a.terms.csv", Store(tmp_path / "runs.duckdb")
    link = partial(link_corpus, out=out, settings=Settings(str(toy_index), "none"), store=store, workers=1)
    with pytest.raises(KeyboardInterrupt):
        link(broken())
    assert link(notes).counts["resumed_notes"] == 1_000
    rows = csv.DictReader(out.read_text().splitlines())
    assert [[row[key] for key in ("patient_id", "label", "first_date", "words", "ward")] for row in rows] == [
        ["P1", "Ptosis", "2020-01-05", "Ptosis", "A | B"],
        ["P1", "Febrile seizure", "2021-06-01", "Febrile seizures", "A | B"],
        ["P2", "", "", "", ""],
    ]


def test_without_the_hierarchy_a_list_comes_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="beside its ancestor"):
        written(tmp_path, "a.phenopackets.jsonl", ontology=("hp", "2025"))


@pytest.mark.slow
def test_every_detail_has_its_hpo_term(hpo_index):
    ontology = hpo_index.ontology
    for name, words in (("onset", LIFE_STAGES), ("severity", SEVERITIES), ("side", SIDES)):
        for code in map(curies.code, (name, *words)):
            assert ontology.concepts[code.id].label == code.label
            assert curies.code(name).id in {code.id, *ontology.ancestors(code.id)}


@pytest.mark.parametrize(("name", "separator"), [("a.terms.csv", ","), ("a.terms.tsv", "\t")])
def test_the_list_of_terms(tmp_path, name, separator):
    rows = list(csv.DictReader(written(tmp_path, name), delimiter=separator))
    assert [[row[key] for key in ("patient_id", "label", "status", "note_ids", "disputed_in")] for row in rows] == [
        ["P1", "Ptosis", "present", "11 | 13", ""],
        ["P1", "Febrile seizure", "present", "13", "11"],
        ["P1", "Ataxia", "uncertain", "11", ""],
        ["P 2/é", "", "", "", ""],
    ]
    shown = [rows[0][key] for key in ("side", "score", "first_date", "words", "ward")]
    assert shown == ["left", "0.75", "2020-01-05", "ptosis | Droopy lid", "A | B"]


@pytest.mark.parametrize("model", [Observation, ObservationR4B])
def test_observations_pass_a_fhir_librarys_validation(tmp_path, model):
    odd = Note("a b", "", (Mention(ATAXIA, onset="P3W"),), "P 2/é", "2021-06-01T09:30:00+01:00")
    lines = written(tmp_path, "a.fhir.ndjson", [*NOTES, odd])
    found = [model.model_validate_json(line) for line in lines]
    assert [(o.subject.reference, o.code.coding[0].code, o.valueCodeableConcept.coding[0].code) for o in found] == [
        ("Patient/P1", PTOSIS, "LA9633-4"),
        ("Patient/P1", SEIZURE, "LA9634-2"),
        ("Patient/P1", FEBRILE, "LA9633-4"),
        ("Patient/P1", PTOSIS, "LA9633-4"),
        (None, ATAXIA, "LA9633-4"),
    ]
    assert found[0].code.coding[0].system == "http://human-phenotype-ontology.org"
    assert [c.valueCodeableConcept.coding[0].display for c in found[0].component] == [
        "Congenital onset",
        "Mild",
        "Left",
    ]
    ages = [found[place].component[0].valueQuantity for place in (2, 4)]
    assert [(age.value, age.code) for age in ages] == [(18, "mo"), (3, "wk")]
    assert [json.loads(line)["effectiveDateTime"] for line in lines[3:]] == ["2021-06-01", odd.date]
    assert (found[4].subject.identifier.value, len({o.id for o in found})) == ("P 2/é", 5)
    assert written(tmp_path, "again.fhir.ndjson", [*NOTES, odd]) == lines


def test_snomed_codes_are_bare_in_fhir(tmp_path):
    snomed = Ontology("snomedct", "20230531", "", {"91175000": Concept("91175000", "Seizure")})
    [line] = written(tmp_path, "a.fhir.ndjson", [Note("1", "", (Mention("91175000"),))], ontology=snomed)
    coding = {"system": "http://snomed.info/sct", "code": "91175000", "display": "Seizure"}
    assert json.loads(line)["code"]["coding"] == [coding]


def note_nlp(path, columns):
    """Loads the file into a table with the standard's types and lengths."""
    lengths = {"snippet": 250, '"offset"': 50, "lexical_variant": 250, "nlp_system": 250, "term_exists": 1}
    with duckdb.connect() as connection:
        connection.execute(
            f"""CREATE TABLE note_nlp (
                note_nlp_id INTEGER PRIMARY KEY, note_id INTEGER NOT NULL, section_concept_id INTEGER, snippet VARCHAR,
                "offset" VARCHAR, lexical_variant VARCHAR NOT NULL, note_nlp_concept_id INTEGER,
                note_nlp_source_concept_id INTEGER, nlp_system VARCHAR, nlp_date DATE NOT NULL, nlp_datetime TIMESTAMP,
                term_exists VARCHAR, term_temporal VARCHAR CHECK (len(term_temporal) <= 50),
                term_modifiers VARCHAR CHECK (len(term_modifiers) <= 2000),
                {", ".join(f"CHECK (len({name}) <= {length})" for name, length in lengths.items())}
            )"""
        )
        connection.execute(
            "INSERT INTO note_nlp BY NAME FROM read_csv(?, header = true, all_varchar = true)", [str(path)]
        )
        return connection.execute(f"SELECT {columns} FROM note_nlp").fetchall()


def test_note_nlp_loads_with_the_standards_types(tmp_path):
    written(tmp_path, "a.omop.csv")
    rows = note_nlp(tmp_path / "a.omop.csv", 'note_id, "offset", lexical_variant, term_exists, term_temporal, snippet')
    assert rows == [
        (11, "3", "seizures", "N", "current", None),
        (11, "23", "ptosis", "Y", "current", None),
        (11, "44", "ataxia", "N", "current", None),
        (12, "11", "ptosis", "N", "current", None),
        (13, "4", "febrile fits", "Y", "past", None),
        (13, "31", "Droopy lid", "Y", "current", None),
    ]
    concept, modifiers = note_nlp(tmp_path / "a.omop.csv", "note_nlp_concept_id, term_modifiers")[1]
    assert concept == 0
    assert {f"concept_id={PTOSIS}", "severity=mild", "side=left"} < set(modifiers.split(";"))


def test_long_text_and_other_ids_fit_note_nlp(tmp_path):
    text = "=;=" * 200
    with pytest.warns(UserWarning, match="whole number"):
        written(tmp_path, "a.omop.csv", [note("a;b", None, None, text, Mention(PTOSIS, text=text))], keep_text=True)
    [(note_id, snippet, modifiers)] = note_nlp(tmp_path / "a.omop.csv", "note_id, snippet, term_modifiers")
    assert (note_id, snippet[:3], modifiers.split(";")[-1]) == (-1, "'=;", "note_id=a%3Bb")
