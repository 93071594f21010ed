import pytest
from pytest import approx

from ontolink.eval.hallucination import profile
from ontolink.eval.ids import IdReader
from ontolink.eval.significance import chi_square, correlation, paired_t
from ontolink.grammars.ids import verhoeff_digit
from ontolink.indexer.ontology import Concept, Ontology
from tests.eval.marks import at, notes


def sctid(body):
    return body + verhoeff_digit(body)


@pytest.fixture
def snomed():
    concepts = [Concept(sctid("123400"), "live"), Concept(sctid("555500"), "retired", obsolete=True)]
    concepts.append(Concept(sctid("7" + "1000001" + "10"), "from our extension"))
    return IdReader(Ontology("snomedct", "1", "", {concept.id: concept for concept in concepts}))


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        (sctid("123400"), "live"),
        (sctid("555500"), "deprecated"),
        (sctid("999900"), "nonexistent"),
        (sctid("8" + "1000001" + "10"), "nonexistent"),
        (sctid("8" + "1000119" + "10"), "other_namespace"),
        (sctid("123401"), "bad_partition"),
        (sctid("123477"), "bad_partition"),
        (sctid("123400")[:-2] + "1" + sctid("123400")[-1], "bad_check_digit"),
        ("0123400", "malformed"),
        ("1234", "malformed"),
        ("HP:0001250", "other_ontology"),
        ("718-7", "other_ontology"),
        ("E11.9", "other_ontology"),
    ],
)
def test_kinds_of_sctid(snomed, written, kind):
    assert snomed.kind(written) == kind


@pytest.mark.parametrize(
    ("written", "kind"),
    [
        ("X:004", "live"),
        ("X:008", "deprecated"),
        ("X:070", "deprecated"),
        ("X:555", "nonexistent"),
        ("X:55", "malformed"),
        ("XO:004", "malformed"),
        ("004", "malformed"),
        ("MONDO:0005027", "other_ontology"),
        (sctid("123400"), "other_ontology"),
    ],
)
def test_kinds_of_curie(tree, written, kind):
    assert IdReader(tree).kind(written) == kind


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("X:004", "X:004"),
        ("As of 2024 the ID is **x: 004**.", "X:004"),
        ("Answer:X:004", "X:004"),
        ("http://purl.obolibrary.org/obo/X_004", "X:004"),
        ("It is X:4.", "X:4"),
        ("It is X:FIT.", "X:FIT"),
        ("X: 3-digit ID: X: Small head", None),
        ("X: 3-digit ID: X: 10000", "X:10000"),
        ("OMIM:123456, I think", "OMIM:123456"),
        ("A small head, seen at 3 years", None),
    ],
)
def test_an_id_is_found_in_chatter(tree, answer, found):
    assert IdReader(tree).find(answer) == found


def test_a_snomed_prefix_is_forgiven(snomed):
    assert snomed.find(f"SCTID:{sctid('123400')} |live|") == sctid("123400")


def test_profile(rules):
    text = "Aaa bbb aaa ccc ddd eee"
    gold = notes([at(5, 0, 3), at(7, 4, 7), at(5, 8, 11), at(7, 12, 15), at(4, 16, 19)], text=text)
    written = [at(555, 0, 3), at(7, 4, 7), at(555, 8, 11), at(6, 12, 15), at(8, 16, 19), at("X:5", 20, 23), at(None)]
    result = profile(gold, notes(written), rules, IdReader(rules.ontology))
    assert (result["micro"], result["macro"]) == approx((3 / 6, 2 / 5))
    counts = {kind: row["n"] for kind, row in result["kinds"].items() if row["n"]}
    assert counts == {"nonexistent": 2, "malformed": 1, "deprecated": 1, "real_but_wrong": 1, "right": 1}
    depths = result["by_depth"]
    assert depths["bins"] == {"2": {"n": 2, "rate": 0}, "3": {"n": 1, "rate": 0}, "4": {"n": 2, "rate": 1}}
    assert depths["r"] == approx(2 / (4 * 1.2) ** 0.5)
    assert result["by_frequency"]["bins"] == {"1": {"n": 1, "rate": 0}, "2": {"n": 4, "rate": 0.5}}
    assert result["phrases"] == [
        {"note_id": "n0", "spans": [[0, 3]], "invented": 2, "n": 2, "in_gold": True},
        {"note_id": "n0", "spans": [[20, 23]], "invented": 1, "n": 1, "in_gold": False},
    ]


def test_statistical_tests():
    # Differences 1, 1, 1, 0: mean 0.75, standard deviation 0.5, and t(3) = 3 has p = 0.0577 in the tables.
    assert paired_t([0, 0, 0, 1], [1, 1, 1, 1]) == approx({"t": 3, "d": 1.5, "p_value": 0.0577}, abs=1e-4)
    # Every expected count is 10, so chi2 = 4 * 25 / 10, and with two degrees of freedom p = exp(-5).
    assert chi_square([[15, 5], [0, 0], [10, 10], [5, 15]]) == approx({"chi2": 10, "df": 2, "p_value": 0.006738}, 1e-3)


def test_tests_that_the_data_cannot_support_give_none():
    for result in (paired_t([0, 0], [0, 0]), chi_square([[3, 0], [2, 0]]), correlation([(1, 0), (2, 0), (3, 0)])):
        assert result["p_value"] is None
