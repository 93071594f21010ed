import gzip
import json
import threading
import warnings
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ontolink.errors import OntologyError, OntologyWarning
from ontolink.indexer.ontology import Concept, Synonym
from ontolink.indexer.sources import bundled_hpo, read_ontology
from ontolink.indexer.sources.defects import Defects, mend

pytestmark = pytest.mark.filterwarnings("error::ontolink.errors.OntologyWarning")

HEADER = """format-version: 1.2
data-version: toy/releases/2024-05-06
synonymtypedef: layperson "layperson term"
ontology: toy
"""
OBO = (
    HEADER
    + """
[Term]
id: TOY:1
name: Finding

[Term]
id: TOY:2
name: Café spot
def: "A brown patch." [PMID:1]
alt_id: TOY:20
synonym: "Brown patch" EXACT layperson []
synonym: "Macule" BROAD []
is_a: TOY:1 ! Finding

[Term]
id: TOY:3
name: obsolete Spot
is_obsolete: true
replaced_by: TOY:2
consider: TOY:1
"""
)
IRI, IN_OWL = "http://purl.obolibrary.org/obo/", "http://www.geneontology.org/formats/oboInOwl#"
OWL = f"""<?xml version="1.0"?>
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#"
    xmlns:owl="http://www.w3.org/2002/07/owl#" xmlns:obo="{IRI}" xmlns:in="{IN_OWL}">
  <owl:Ontology rdf:about="{IRI}toy.owl">
    <owl:versionIRI rdf:resource="{IRI}toy/releases/2024-05-06/toy.owl"/>
  </owl:Ontology>
  <owl:AnnotationProperty rdf:about="{IRI}toy#layperson">
    <rdfs:label>layperson term</rdfs:label><rdfs:subPropertyOf rdf:resource="{IN_OWL}SynonymTypeProperty"/>
  </owl:AnnotationProperty>
  <owl:Class rdf:about="{IRI}TOY_1"><rdfs:label>Finding</rdfs:label></owl:Class>
  <owl:Class rdf:about="{IRI}TOY_2">
    <rdfs:label>Café spot</rdfs:label><obo:IAO_0000115>A brown patch.</obo:IAO_0000115>
    <in:hasAlternativeId>TOY:20</in:hasAlternativeId><rdfs:subClassOf rdf:resource="{IRI}TOY_1"/>
    <in:hasExactSynonym>Brown patch</in:hasExactSynonym><in:hasBroadSynonym>Macule</in:hasBroadSynonym>
  </owl:Class>
  <owl:Axiom>
    <owl:annotatedSource rdf:resource="{IRI}TOY_2"/><owl:annotatedProperty rdf:resource="{IN_OWL}hasExactSynonym"/>
    <owl:annotatedTarget>Brown patch</owl:annotatedTarget><in:hasSynonymType rdf:resource="{IRI}toy#layperson"/>
  </owl:Axiom>
  <owl:Class rdf:about="{IRI}TOY_3">
    <rdfs:label>obsolete Spot</rdfs:label><owl:deprecated>true</owl:deprecated>
    <obo:IAO_0100001 rdf:resource="{IRI}TOY_2"/><in:consider>TOY:1</in:consider>
  </owl:Class>
</rdf:RDF>"""
SPOT = {
    "definition": {"val": "A brown patch."},
    "synonyms": [
        {"pred": "hasExactSynonym", "val": "Brown patch", "synonymType": f"{IRI}toy#layperson"},
        {"pred": "hasBroadSynonym", "val": "Macule"},
    ],
    "basicPropertyValues": [{"pred": f"{IN_OWL}hasAlternativeId", "val": "TOY:20"}],
}
OLD = {
    "deprecated": True,
    "basicPropertyValues": [
        {"pred": f"{IRI}IAO_0100001", "val": f"{IRI}TOY_2"},
        {"pred": f"{IN_OWL}consider", "val": "TOY:1"},
    ],
}
GRAPH = {
    "id": f"{IRI}toy.json",
    "meta": {"version": f"{IRI}toy/releases/2024-05-06/toy.json"},
    "nodes": [
        {"id": f"{IRI}TOY_1", "lbl": "Finding", "type": "CLASS"},
        {"id": f"{IRI}TOY_2", "lbl": "Café spot", "type": "CLASS", "meta": SPOT},
        {"id": f"{IRI}TOY_3", "lbl": "obsolete Spot", "type": "CLASS", "meta": OLD},
    ],
    "edges": [{"sub": f"{IRI}TOY_2", "pred": "is_a", "obj": f"{IRI}TOY_1"}],
}
JSON = json.dumps({"graphs": [GRAPH]}, indent=1, ensure_ascii=False)
SYNONYMS = (Synonym("Brown patch", "EXACT", "layperson"), Synonym("Macule", "BROAD"))
EXPECTED = {
    "TOY:1": Concept("TOY:1", "Finding"),
    "TOY:2": Concept("TOY:2", "Café spot", SYNONYMS, "A brown patch.", ("TOY:1",), ("TOY:20",)),
    "TOY:3": Concept("TOY:3", "obsolete Spot", obsolete=True, replaced_by=("TOY:2",), consider=("TOY:1",)),
}


@pytest.fixture
def save(tmp_path):
    def save(content, name="file.obo"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def server(monkeypatch):
    """A server on loopback with a moved copy of the toy ontology, and the paths that it was asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            pages = {"/hp.obo": (302, ""), "/latest": (200, OBO), "/login": (200, "<html>Sign in</html>")}
            status, body = pages.get(self.path, (404, ""))
            self.send_response(status)
            self.send_header("Location", "/latest")
            self.end_headers()
            self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}", asked
        httpd.shutdown()


def terms(*frames):
    return "".join(f"\n[Term]\nid: {frame}\n" for frame in frames)


def read_with_warnings(*paths):
    with warnings.catch_warnings(record=True, action="always") as caught:
        ontology = read_ontology(*paths)
    return ontology, [str(warning.message) for warning in caught if warning.category is OntologyWarning]


@pytest.mark.parametrize("suffix", ["obo", "owl", "json"])
@pytest.mark.parametrize("form", ["plain", "gz", "windows"])
def test_every_format_gives_the_same_concepts(save, suffix, form):
    text = {"obo": OBO, "owl": OWL, "json": JSON}[suffix]
    content = {"plain": text, "gz": gzip.compress(text.encode()), "windows": "\ufeff" + text.replace("\n", "\r\n")}
    ontology = read_ontology(save(content[form], f"file.{suffix}" + ".gz" * (form == "gz")))
    assert (ontology.name, ontology.release, ontology.concepts) == ("toy", "2024-05-06", EXPECTED)


def test_the_hash_is_that_of_the_content(save):
    plain = read_ontology(save(OBO)).sha256
    assert plain == read_ontology(save(gzip.compress(OBO.encode()), "a.obo.gz")).sha256
    assert plain != read_ontology(save(OBO.replace("Macule", "Mark"))).sha256


def test_defects_load_with_one_warning_for_each_kind(save):
    text = HEADER + terms(
        "TOY:1\nname: Root\nis_a: GONE:1\nis_a: GONE:2",
        'TOY:2\nname: Two\nalt_id: TOY:2\nis_a: TOY:3\nsynonym: "II" EXACT roman []',
        "TOY:3\nname: Three\nis_a: TOY:1\nis_a: TOY:2\nalt_id: TOY:1",
    )
    ontology, messages = read_with_warnings(save(text))
    for kind in ("outside the file (GONE:1, GONE:2)", "own ID", "another live term's", "not declared", "cycle"):
        assert sum(kind in message for message in messages) == 1
    assert len(messages) == 5
    assert [concept.parents for concept in ontology.concepts.values()] == [(), ("TOY:3",), ("TOY:1",)]
    assert ontology.concepts["TOY:2"].synonyms == (Synonym("II", "EXACT", "roman"),)
    assert not any(concept.alt_ids for concept in ontology.concepts.values())


def test_faults_in_clauses_that_are_not_kept_do_no_harm(save):
    frame = 'TOY:1\nname: One\nxref: https://example.org/a\\:b c\ncreation_date: May\nsynonym: "A \\"[1]\\"" EXACT'
    ontology = read_ontology(save(HEADER + terms(frame + '\ndef: "Said so." [see page 3]')))
    assert ontology.concepts == {"TOY:1": Concept("TOY:1", "One", (Synonym('A "[1]"'),), "Said so.")}


@pytest.mark.parametrize("defect", ["parent", "date", "xref axiom"])
def test_owl_loads_despite(save, defect):
    label = "<rdfs:label>Finding</rdfs:label>"
    axiom = f"""<owl:Axiom><owl:annotatedSource rdf:resource="{IRI}GONE_1"/><owl:annotatedTarget>A:1
        </owl:annotatedTarget><owl:annotatedProperty rdf:resource="{IN_OWL}hasDbXref"/></owl:Axiom></rdf:RDF>"""
    text = {
        "parent": OWL.replace(label, f'{label}<rdfs:subClassOf rdf:resource="{IRI}GONE_1"/>'),
        "date": OWL.replace(label, f"{label}<in:creation_date>last spring</in:creation_date>"),
        "xref axiom": OWL.replace("</rdf:RDF>", axiom),
    }[defect]
    assert read_with_warnings(save(text, "toy.owl"))[0].concepts == EXPECTED


def test_imported_terms_stay_only_below_the_ontologys_own(save):
    text = HEADER + terms(
        "UP:1\nname: Entity", "UP:2\nname: Organ", "TOY:1\nname: Own\nis_a: UP:1", "UP:3\nname: Adopted\nis_a: TOY:1"
    )
    ontology, messages = read_with_warnings(save(text))
    assert {key: concept.parents for key, concept in ontology.concepts.items()} == {"TOY:1": (), "UP:3": ("TOY:1",)}
    assert len(messages) == 1 and "imported" in messages[0]


def test_an_ontology_with_no_prefix_of_its_own_keeps_every_term(save):
    ontology = read_ontology(save(HEADER + terms("MESH:D1\nname: One\nalt_id: OMIM:2", "OMIM:3\nname: Three")))
    assert list(ontology.concepts) == ["MESH:D1", "OMIM:3"]
    assert ontology.resolve("OMIM:2") == "MESH:D1"


def test_further_sources_add_to_the_first(save):
    other = "ontology: site\n" + terms("SITE:1\nname: Local\nis_a: TOY:2", "TOY:2\nname: A stale copy")
    ontology = read_ontology(save(OBO), save(other, "site.obo"), save("id,name,parent\nX1,Ex,SITE:1", "more.csv"))
    assert ontology.ancestors("X1") == {"SITE:1", "TOY:2", "TOY:1"}
    assert ontology.concepts["TOY:2"] == EXPECTED["TOY:2"]


def test_imports_and_addresses_are_never_fetched(save, server):
    url, asked = server
    ontology, messages = read_with_warnings(save(OBO.replace("ontology: toy", f"import: {url}/latest\nontology: toy")))
    assert ontology.concepts == EXPECTED and "did not follow imports" in messages[0]
    with pytest.raises(OntologyError, match="Download it"):
        read_ontology(f"{url}/latest")
    assert asked == []


def test_hp_downloads_the_current_release(server, monkeypatch):
    monkeypatch.setenv("ONTOLINK_HPO_URL", f"{server[0]}/hp.obo")
    assert read_ontology("hp").concepts == EXPECTED


@pytest.mark.parametrize(("page", "cause"), [("missing", "status 404"), ("login", "not an OBO file")])
def test_a_failed_download_names_the_cause(server, monkeypatch, page, cause):
    monkeypatch.setenv("ONTOLINK_HPO_URL", f"{server[0]}/{page}")
    with pytest.raises(OntologyError, match=cause):
        read_ontology("hp")


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "a.obo", "no live concept"),
        (OBO.encode("latin-1"), "a.obo", "UTF-8"),
        (OBO.replace("is_obsolete: true", "is_obsolete: perhaps"), "a.obo", "line 22"),
        (gzip.compress(OBO.encode())[:50], "a.obo.gz", "cannot be read"),
        (OWL[:900], "a.owl", "cannot be read as"),
        ('{"concepts": []}', "a.json", "cannot be read as"),
        ("@prefix owl: <http://www.w3.org/2002/07/owl#> .", "a.ttl", "RDF/XML"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(save, content, name, cause):
    with pytest.raises(OntologyError, match=cause):
        read_ontology(save(content, name))


def test_the_bundled_hpo_loads_without_a_warning():
    hpo = read_ontology(bundled_hpo())
    assert (hpo.name, hpo.release, len(hpo.concepts)) == ("hp", "2025-01-16", 19_484)
    assert {"layperson", "abbreviation"} < {s.type for concept in hpo.concepts.values() for s in concept.synonyms}


@settings(derandomize=True)
@given(st.lists(st.sets(st.integers(0, 9), max_size=3), min_size=1, max_size=8))
def test_any_graph_is_mended_to_have_no_cycle_and_stays_below_its_roots(graph):
    concepts = {str(n): Concept(str(n), "name", parents=tuple(map(str, up))) for n, up in enumerate(graph)}

    def above(concepts, key):
        found = set(concepts[key].parents) & concepts.keys()
        for _ in concepts:
            found |= {parent for other in found for parent in concepts[other].parents if parent in concepts}
        return found

    mended = mend(concepts, Defects())
    roots = {key for key in concepts if not above(concepts, key)}
    for key, concept in mended.items():
        assert key not in above(mended, key) and set(concept.parents) <= mended.keys()
        assert bool(above(mended, key) & roots) == bool(above(concepts, key) & roots)
        if not any(other in above(concepts, other) for other in concepts):
            assert above(mended, key) == above(concepts, key)


@pytest.mark.parametrize("before", ["data-version", "[Term]", "id: TOY:2", "name: Café", "consider"])
@pytest.mark.parametrize("comment", ["! a remark", "  !", "!name: Other"])
def test_comment_lines_may_stand_anywhere(save, before, comment):
    text = OBO.replace(f"\n{before}", f"\n{comment}\n{before}")
    assert read_ontology(save(f"! first\n{text}! last")).concepts == EXPECTED


@pytest.mark.parametrize("fault", ["stray words", "[Trem]", "[Term", "is_a:", "synonym: no quotes", "is_a: A B", "# a"])
@pytest.mark.parametrize("line", [3, 9, 15, 25])
def test_any_other_syntax_error_names_its_line(save, capfd, fault, line):
    lines = [*OBO.splitlines(), ""]
    lines.insert(line - 1, fault if line > 3 or ":" not in fault else "synonymtypedef: x")
    with pytest.raises(OntologyError, match=rf"line {line}\b"):
        read_ontology(save("\n".join(lines)))
    assert "panic" not in capfd.readouterr().err


def test_a_stanza_without_an_id_names_its_line(save):
    with pytest.raises(OntologyError, match=r"line 6\b"):
        read_ontology(save(OBO.replace("id: TOY:1\n", "")))


@pytest.mark.parametrize("written", ["TOY_2", "toy:2", "obo:TOY_2", f"{IRI}TOY_2"])
def test_a_replacement_is_followed_however_it_is_spelt(save, written):
    assert read_ontology(save(OBO.replace("replaced_by: TOY:2", f"replaced_by: {written}"))).resolve("TOY:3") == "TOY:2"


def test_a_replacement_that_cannot_be_followed_is_named(save):
    _, (message,) = read_with_warnings(save(OBO.replace("replaced_by: TOY:2", "replaced_by: TOY_9")))
    assert "TOY:3 to TOY_9" in message


def test_utf_16_is_read(save):
    assert read_ontology(save(OBO.encode("utf-16"))).concepts == EXPECTED
