import csv
import io
import json
import tempfile
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import pytest
import yaml
from bioc import biocjson, biocxml, pubtator, validate
from google.protobuf.json_format import Parse
from hypothesis import given, settings
from hypothesis import strategies as st
from phenopackets import Phenopacket

from ontolink.errors import InputError
from ontolink.formats import OUTPUT_FORMATS, highlight, read_gold, write_results
from ontolink.formats.cells import as_written, row_writer
from ontolink.formats.writing import WRITERS
from ontolink.indexer.ontology import Concept, Ontology
from ontolink.records import Mention, Note, text_at

HPO = Ontology("hp", "2025-01-16", "", {})


@st.composite
def notes(draw):
    text = draw(st.text("ab é👶\r\n\t\"',;|=+-<&\u2028", min_size=1, max_size=20))
    mentions = []
    for number in range(draw(st.integers(0, 3))):
        edges = sorted(draw(st.sets(st.integers(0, len(text)), min_size=2, max_size=4)))
        spans = tuple(zip(edges[::2], edges[1::2], strict=False))
        status, subject = draw(st.sampled_from(["present", "absent"])), draw(st.sampled_from(["patient", "family"]))
        details = draw(st.sampled_from([{}, {"section": "exam", "onset": "P9M", "side": "left", "past": True}]))
        mentions.append(
            Mention(f"HP:{number}", "A label", spans, text_at(text, spans), status, subject, 0.25, **details)
        )
    return Note("007", text, tuple(mentions), *draw(st.sampled_from([(), ("008", "2024-03-01")])))


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv.gz", "a.tsv", "a.parquet", "a.xml", "a.bioc.json"])
@settings(derandomize=True, max_examples=60, deadline=None)
@given(note=notes())
def test_results_read_back_unchanged(name, note):
    with tempfile.TemporaryDirectory() as folder:
        write_results([note], Path(folder, name), keep_text=True)
        assert read_gold(Path(folder, name)) == [note]


def test_brat_keeps_severity_side_and_past(tmp_path):
    note = Note("a", "fits", (Mention("HP:1", "Fits", ((0, 4),), "fits", severity="mild", side="left", past=True),))
    write_results([note], tmp_path / "out", format="brat", keep_text=True)
    assert read_gold(tmp_path / "out") == [note]


def test_carried_columns_follow_a_tables_own(capsys):
    notes = [Note("a", "b", columns={"ward": "B", "Status": "open"}), Note("c", "", columns={"bed": "1"})]
    write_results(notes[:1], None, format="csv", keep_text=True)
    header, row = (line.split(",")[-5:] for line in capsys.readouterr().out.splitlines())
    assert (header, row) == (["patient_id", "date", "ward", "note_Status", "note_text"], ["", "", "B", "open", "b"])
    with pytest.raises(InputError, match="lacks the column 'bed'"):
        write_results(notes, None, format="csv")


@pytest.mark.parametrize("format", ["pubtator", "brat"])
def test_standoff_formats_keep_ids_status_and_subject(tmp_path, results, format):
    write_results(results, tmp_path / "out", format=format, keep_text=True)
    first, second = read_gold(tmp_path / "out")
    assert (first.id, len(first.text), second) == ("007", len(results[0].text), results[1])
    for found, written in zip(first.mentions, results[0].mentions, strict=True):
        spans = written.spans if format == "brat" else ((written.spans[0][0], written.spans[-1][1]),)
        assert (found.concept_id, found.spans) == (written.concept_id, spans)
        assert (found.status, found.subject) == (written.status, written.subject)


@pytest.mark.filterwarnings("ignore:OMOP")
@pytest.mark.parametrize("format", [name for name in OUTPUT_FORMATS if not WRITERS[name].needs_text])
def test_note_text_stays_out_unless_kept(tmp_path, results, format):
    write_results(results, tmp_path / "out", format=format, ontology=HPO)
    written = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"0000445" in written
    assert b"ZEBRA" not in written


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv", "a.parquet"])
def test_predictions_without_text_can_be_scored(tmp_path, results, name):
    write_results(results, tmp_path / name)
    assert read_gold(tmp_path / name) == [replace(note, text="") for note in results]


@pytest.mark.parametrize("format", ["csv", "tsv", "biocreative", "snomed-challenge", "sssom"])
@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(1)", "\t=1", " =1", "a\r=1", "a\n=1"])
def test_no_cell_is_a_formula(tmp_path, format, text):
    note = Note(text, text, (Mention("HP:1", text, ((0, len(text)),), text),))
    write_results([note], tmp_path / "out", format=format, keep_text=True, ontology=HPO)
    with (tmp_path / "out").open(newline="") as file:
        rows = csv.reader(file, delimiter="," if format in ("csv", "snomed-challenge") else "\t")
        cells = [cell for row in rows for cell in row]
    assert {text, f"'{text}"} & set(cells)
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]


@pytest.mark.parametrize("text", ["ptosis;=1+1", 'a;"=1', "a;@SUM(1);b", "a,b;-1+1", "a;'=1"])
def test_no_cell_is_a_formula_where_semicolons_separate_cells(tmp_path, text):
    note = Note(text, text, (Mention("HP:1", text, ((0, len(text)),), text),))
    write_results([note], tmp_path / "out.csv", keep_text=True)
    with (tmp_path / "out.csv").open(newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=";") for cell in row]
    assert not [cell for cell in cells if cell.lstrip('"').startswith(("=", "+", "-", "@"))]
    assert read_gold(tmp_path / "out.csv") == [note]


@settings(derandomize=True, max_examples=300)
@given(st.lists(st.text("a ';=-,\"\t\n\r", max_size=8), min_size=2, max_size=3), st.sampled_from(",\t"))
def test_any_cells_come_back(cells, separator):
    row_writer(out := io.StringIO(newline=""), separator)(cells)
    [row] = csv.reader(io.StringIO(out.getvalue(), newline=""), delimiter=separator, strict=True)
    assert list(map(as_written, row)) == cells


def test_challenge_files_hold_only_what_the_patient_has(results, capsys):
    write_results(results, None, format="biocreative")
    write_results(results, None, format="snomed-challenge")
    assert capsys.readouterr().out.splitlines() == [
        "ObservationID\tText\tHPO Term\tPolarity\tSpans",
        "007\t\tHP:0003196\tNA\t0-5,12-16",
        "007\t\tHP:0000445\tNA\t7-16",
        "n2\t\tNA\tNA\tNA",
        "note_id,start,end,concept_id",
        "007,7,16,HP:0000445",
    ]


def test_the_bioc_library_reads_bioc_and_pubtator(tmp_path, results):
    for name in ("a.xml", "a.bioc.json", "a.pubtator"):
        write_results(results, tmp_path / name, keep_text=True, ontology=HPO)
    for library, name in ((biocxml, "a.xml"), (biocjson, "a.bioc.json")):
        validate(collection := library.loads((tmp_path / name).read_text("utf-8")))
        passage = collection.documents[0].passages[0]
        assert passage.annotations[0].infons["phrase"] == "Short nose"
        assert passage.text == results[0].text
        assert [(place.offset, place.end) for place in passage.annotations[0].locations] == [(0, 5), (12, 16)]
    absent = pubtator.loads((tmp_path / "a.pubtator").read_text("utf-8"))[0].annotations[2]
    assert (absent.text, absent.type, absent.id) == ("seizures", "AbsentFinding", "HP:0001250")


def test_phenopackets_parse_with_the_official_library(tmp_path, results):
    write_results(results, tmp_path / "out", format="phenopackets", ontology=HPO)
    packet, empty = (Parse((tmp_path / "out" / f"{id}.json").read_text(), Phenopacket()) for id in ("007", "n2"))
    features = [(feature.type.id, feature.type.label, feature.excluded) for feature in packet.phenotypic_features]
    assert features == [
        ("HP:0003196", "Short nose", False),
        ("HP:0000445", "Wide nose", False),
        ("HP:0001250", "Seizure", True),
    ]
    assert not empty.phenotypic_features
    for meta in (packet.meta_data, empty.meta_data):
        assert (meta.phenopacket_schema_version, meta.created.seconds > 0) == ("2.0", True)
        assert [(r.namespace_prefix, r.version) for r in meta.resources] == [("HP", "2025-01-16")]


def test_a_phenopacket_never_contradicts_itself(capsys):
    concepts = {"1": Concept("1", "a"), "2": Concept("2", "b", parents=("1",)), "3": Concept("3", "c", parents=("2",))}
    statuses = [("1", "absent"), ("2", "absent"), ("2", "present"), ("2", "present"), ("3", "absent")]
    note = Note("n", "", tuple(Mention(id, "x", status=status) for id, status in statuses))
    write_results([note], None, format="phenopackets-jsonl", ontology=Ontology("snomedct", "2023", "", concepts))
    features = Parse(capsys.readouterr().out, Phenopacket()).phenotypic_features
    assert [(f.type.id, f.excluded) for f in features] == [("SNOMEDCT:2", False), ("SNOMEDCT:3", True)]


def test_sssom(tmp_path):
    mentions = [
        Mention("HP:1", "Seizure", text="fits"),
        Mention("HP:1", text="no fits", status="absent"),
        Mention(None, text="x"),
        Mention("HP:1", "Seizure", text="zzzqq", score=0.099),
    ]
    write_results([Note("1", m.text, (m,)) for m in mentions], tmp_path / "a.sssom.tsv", ontology=HPO, threshold=0.4)
    lines = (tmp_path / "a.sssom.tsv").read_text().splitlines()
    about = yaml.safe_load("\n".join(line[1:] for line in lines if line.startswith("#")))
    assert about["curie_map"]["HP"] == "http://purl.obolibrary.org/obo/HP_"
    assert {"mapping_set_id", "license"} <= about.keys()
    rows = csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")
    assert [(row["subject_label"], row["predicate_id"], row["object_id"]) for row in rows] == [
        ("fits", "skos:exactMatch", "HP:1"),
        ("no fits", "skos:relatedMatch", "HP:1"),
        ("x", "skos:exactMatch", "sssom:NoTermFound"),
        ("zzzqq", "skos:exactMatch", "sssom:NoTermFound"),
    ]


class Page(HTMLParser):
    """The tags, the text, and for each character the title of the mark around it."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.text, self.titles, self.title = set(), "", [], ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.title = dict(attributes).get("title", "")

    def handle_endtag(self, tag):
        self.title = ""

    def handle_data(self, data):
        self.text += data
        self.titles += [self.title] * len(data)


@settings(derandomize=True, deadline=None)
@given(notes())
def test_highlights_cover_exactly_their_spans(note):
    page = Page(highlight(note.text, note.mentions))
    assert page.text == note.text
    for mention in note.mentions:
        marked = {place for place, title in enumerate(page.titles) if mention.concept_id in title}
        assert marked == {place for span in mention.spans for place in range(*span)}


def test_markup_in_a_note_stays_text(capsys):
    text = '"><script>x</script>[bold]\x1b[2J\x9b[/]'
    note = Note(text, text, (Mention(text, text, ((0, len(text)),), text),))
    write_results([note], None, format="html", keep_text=True, ontology=(text.upper(), text))
    page = Page(capsys.readouterr().out)
    assert "script" not in page.tags
    assert (page.text.count(text), page.text.count(text.upper())) == (6, 1)
    write_results([note], None, format="table", keep_text=True)
    shown = capsys.readouterr().out
    assert "[bold]" in shown
    assert not {"\x1b", "\x9b"} & set(shown)


def test_a_json_record_is_one_line_however_lines_are_split(capsys):
    write_results([Note("1", "a\u2028b\x85c")], None, keep_text=True)
    assert [json.loads(line)["text"] for line in capsys.readouterr().out.splitlines()] == ["a\u2028b\x85c"]
