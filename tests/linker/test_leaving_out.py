"""Phrases that are never linked, skipped sections, and names that several concepts share."""

import pytest

from ontolink import Linker
from ontolink.indexer.build import build_index
from ontolink.indexer.ontology import Concept, Ontology, Synonym
from tests.marked import labels

NOTE = "Has ataxia. Joined the Scoliosis\nsurvey.\n\nFHx:\nDeaf aunt with seizures.\n\nOdds and ends:\nFever."


def test_nothing_is_linked_within_a_listed_phrase(toy_index, toy_linker):
    text = "Mild Scoliosis\nof old. Has scoliosis now."
    assert len(toy_linker.link(text)) == 2
    (mention,) = Linker(toy_index, "none", never_link=["scoliosis of old", "?"]).link(text)
    assert mention.spans == ((27, 36),)


@pytest.mark.parametrize(("heading", "gone"), [("Family history", "Seizure"), ("odds and ends:", "Fever")])
def test_a_section_is_skipped_by_any_of_its_headings(toy_index, toy_linker, heading, gone):
    usual = labels(toy_linker.link(NOTE))
    assert gone in usual
    kept = labels(Linker(toy_index, "none", skip_sections=heading).link(NOTE))
    assert "Ataxia" in kept and gone not in kept


def test_the_command_reads_phrases_from_a_file(run, toy_index, tmp_path):
    (tmp_path / "never.txt").write_bytes("\ufeffhas ataxia\r\n\r\n".encode())
    options = "--index", toy_index, "--fast", "--never-link", f"@{tmp_path / 'never.txt'}", "--format", "csv"
    status, output, _ = run("link", "--text", "Has ataxia and fever.", *options)
    assert status == 0
    assert "Fever" in output and "Ataxia" not in output


@pytest.mark.usefixtures("quick_builds")
def test_a_shared_name_goes_to_its_label_or_to_its_exact_case(tmp_path):
    concepts = [
        Concept("X:1", "Hemorrhage", synonyms=(Synonym("Bleeding", "EXACT", None),)),
        Concept("X:2", "Bleeding"),
        Concept("X:3", "Blood antigen c"),
        Concept("X:4", "Blood antigen C"),
    ]
    index = build_index(Ontology("x", "", "", {concept.id: concept for concept in concepts}), tmp_path / "index")
    linker = Linker(index.folder, "none")
    (mention,) = linker.link("Bleeding.")
    assert [candidate.concept_id for candidate in mention.candidates[:2]] == ["X:2", "X:1"]
    assert [linker.link(f"Has blood antigen {letter}.")[0].concept_id for letter in "cC"] == ["X:3", "X:4"]
