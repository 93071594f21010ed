import pytest
from openpyxl import Workbook

from ontolink.errors import OntologyError, OntologyWarning
from ontolink.indexer.ontology import Concept, Ontology, Synonym
from ontolink.indexer.sources import add_synonyms, read_concept_list, read_ontology

NAMES = {"A:1": "Café spot", "A:2": "Pain, chronic"}
CONCEPTS = [
    Concept("A:1", "Spot", (Synonym("Mark"),), alt_ids=("A:10",)),
    Concept("A:2", "Pain"),
    Concept("A:3", "Ache", obsolete=True, replaced_by=("A:2",)),
    Concept("A:4", "Gone", obsolete=True),
    Concept("22298006", "Infarct"),
]


@pytest.fixture
def ontology():
    return Ontology("a", "1", "", {concept.id: concept for concept in CONCEPTS})


@pytest.fixture
def table(tmp_path):
    def table(text, encoding="utf-8"):
        (tmp_path / "terms.csv").write_bytes(text.encode(encoding))
        return tmp_path / "terms.csv"

    return table


def labels(path):
    return {key: concept.label for key, concept in read_ontology(path).concepts.items()}


@pytest.mark.parametrize(
    "text",
    [
        'id,name\nA:1,Café spot\nA:2,"Pain, chronic"\n',
        "\ufeffConcept ID;LABEL;;\r\nA:1;Café spot;;\r\n;;;\r\nA:2;Pain, chronic;;\r\n",
        "Our terms, 2024\n\nname\tcode\nCafé spot\t A:1 \nPain, chronic\tA:2",
        "# id and name\nA:1\tCafé spot\nA:2\tPain, chronic\n",
        "#id\tname\nA:1\tCafé spot\nA:2\tPain, chronic\n",
        "Café spot|A:1\rPain, chronic|A:2\r",
        'id,name\nA:1, "Café spot"\nA:2, "Pain, chronic"\n',
        "sep=;\nKürzel;Bezeichnung\nA:1;Café spot\nA:2;Pain, chronic\n",
        'id,hpo_id,label\n1,A:1,Café spot\nid,hpo_id,label\n2,A:2,"Pain, chronic"\n',
    ],
)
def test_a_table_is_read_however_it_was_saved(table, text):
    assert labels(table(text)) == NAMES


def test_a_quotation_mark_in_a_tsv_is_text(table):
    assert labels(table('id\tname\nA:1\t"Bird" face\nA:2\tPain\n')) == {"A:1": '"Bird" face', "A:2": "Pain"}


def test_further_columns_and_rows_add_to_a_concept(table):
    text = "id,name,synonyms,parents,definition\n007,Root\n2,Two,II|Pair,007,After one.\n2,Deuce\n"
    synonyms = (Synonym("Deuce"), Synonym("II"), Synonym("Pair"))
    assert read_ontology(table(text)).concepts == {
        "007": Concept("007", "Root"),
        "2": Concept("2", "Two", synonyms, "After one.", ("007",)),
    }


def test_a_workbook_is_read_unless_it_has_rounded_an_id(tmp_path):
    book = Workbook()
    for row in (["Terms"], [], ["ID", "Name"], [22298006, "Infarct"]):
        book.active.append(row)
    book.save(tmp_path / "terms.xlsx")
    assert labels(tmp_path / "terms.xlsx") == {"22298006": "Infarct"}
    book.active.append([900000000000013009, "Synonym"])
    book.save(tmp_path / "terms.xlsx")
    with pytest.raises(OntologyError, match="line 5: a spreadsheet rounded"):
        read_ontology(tmp_path / "terms.xlsx")


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("id,name\nA:2,Pain, chronic\n", "utf-8", "line 2: 3 cells"),
        ("id,name\n,Pain\n", "utf-8", "line 2: the ID is missing"),
        ('id,name\nA:1,"Pain\nA:2,Spot\n', "utf-8", "line 2: a quotation mark"),
        ("id,name\n9.00E+17,Pain\n", "utf-8", "rounded"),
        ("a,b,c\n1,2,3\n", "utf-8", "needs a header"),
        ("", "utf-8", "needs a header"),
        ("id,name\nA:1,Café\n", "cp1252", "UTF-8"),
        ("id,name\nA:1,Spot\n", "utf-16-le", "UTF-8"),
    ],
)
def test_a_table_that_could_be_misread_is_refused(table, text, encoding, cause):
    with pytest.raises(OntologyError, match=cause):
        read_ontology(table(text, encoding))


@pytest.mark.parametrize(
    "text",
    [
        "A:1\tbrown bit\nA:1\tdot\n",
        "brown bit,a:1\ndot,A_1\n",
        "id,label,synonym\nA:1,Spot,brown bit|dot\nA:1,Spot,dot\n",
        "phrase;concept\nbrown bit;http://purl.obolibrary.org/obo/A_1\ndot;A:1\n",
    ],
)
def test_local_synonyms_are_added_to_a_copy(ontology, table, text):
    local = (Synonym("brown bit", type="local"), Synonym("dot", type="local"))
    assert add_synonyms(ontology, table(text)).concepts["A:1"].synonyms == (Synonym("Mark"), *local)
    assert ontology.concepts["A:1"].synonyms == (Synonym("Mark"),)


def test_local_synonyms_follow_old_ids(ontology, table):
    with pytest.warns(OntologyWarning) as caught:
        concepts = add_synonyms(ontology, table("A:10,dot\nA:3,sore\nA:4,lost\n")).concepts
    assert [concepts[key].synonyms[-1].text for key in ("A:1", "A:2")] == ["dot", "sore"]
    assert "A:3 to A:2" in str(caught[0].message) and "no replacement (A:4)" in str(caught[1].message)


@pytest.mark.parametrize("read", [add_synonyms, lambda ontology, path: read_concept_list(path, ontology)])
def test_an_unknown_id_is_named_with_its_line(ontology, table, read):
    with pytest.raises(OntologyError, match=r"A:99 \(line 3\)"):
        read(ontology, table("A:1,dot\n\nA:99,blob\n"))


@pytest.mark.parametrize(
    "text",
    [
        "A:1\nA:2\n22298006",
        "A:1, A:2, 22298006",
        "Allowed terms\n# not A:3\nA:1 ! Spot\nA:2\tPain type 2 # not A:4\n22298006 |Infarct|\n",
        "Spot,A:1\nPain,A:2\nInfarct,SNOMEDCT:22298006\n",
        "A:1,COVID19\nA:2,B12\n22298006,Infarct\n",
        "label;HPO ID;parent\nSpot;A:1;A:9\nPain;A:2;A:9\nInfarct;22298006;\n",
        "id\nA:1\nA:2\n22298006\n",
    ],
)
def test_a_concept_list_is_read_however_it_was_written(ontology, table, text):
    assert read_concept_list(table(text), ontology) == {"A:1", "A:2", "22298006"}


def test_an_empty_list_is_refused(ontology, table):
    with pytest.raises(OntologyError, match="no live concept"):
        read_concept_list(table("# none yet\n"), ontology)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_a_byte_order_mark_names_a_tables_encoding(ontology, table, encoding):
    path = table("id\tname\r\nA:1\tCafé\r\n", encoding)
    assert labels(path) == {"A:1": "Café"}
    assert add_synonyms(ontology, path).concepts["A:1"].synonyms[-1].text == "Café"
    assert read_concept_list(path, ontology) == {"A:1"}


def test_every_sheet_with_the_header_is_read_and_the_others_are_named(tmp_path):
    book = Workbook()
    for name, rows in {"Skin": ["id name", "A:1 Spot"], "Eye": ["label code", "Squint A:2"], "About": ["Ours"]}.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row.split())
    book.save(tmp_path / "terms.xlsx")
    with pytest.warns(OntologyWarning, match=r"\(About\)"):
        assert labels(tmp_path / "terms.xlsx") == {"A:1": "Spot", "A:2": "Squint"}


@pytest.mark.parametrize("text", ["id,name,definition\nA:2,Pain, chronic\n", "Ours\nA:1,Spot\nid,name\nA:2,Pain\n"])
def test_a_name_that_may_be_cut_or_lost_is_named_by_its_line(table, text):
    with pytest.warns(OntologyWarning, match="line 2"):
        labels(table(text))


@pytest.mark.parametrize(
    ("name", "added"),
    [
        ("MI - Myocardial infarction", ["MI", "Myocardial infarction"]),
        ("ECG - Electrocardiogram", ["ECG", "Electrocardiogram"]),
        ("T2DM - type 2 diabetes mellitus", ["T2DM", "type 2 diabetes mellitus"]),
        ("URTI - Infection of the upper respiratory tract", ["URTI", "Infection of the upper respiratory tract"]),
        ("FT - Finding term", ["FT"]),
        ("O/E - rash", []),
        ("ECG - ST elevation", []),
        ("Pain - abdomen", []),
    ],
)
def test_an_acronym_and_its_expansion_are_both_names(table, name, added):
    synonyms = read_ontology(table(f"id,name,synonyms\n1,Finding term,{name}\n")).concepts["1"].synonyms
    assert [synonym.text for synonym in synonyms] == [name, *added]
    assert [synonym.text for synonym in synonyms if synonym.case_sensitive] == added[:1]
