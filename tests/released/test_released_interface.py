"""Every import path, option and result field that the release's docs show."""

import inspect
import json
import pkgutil
from pathlib import Path

import pytest

import ontolink
from tests.fake_server import FakeServer
from tests.released import interface

RECORDED = json.loads(Path(__file__).with_name("interface.json").read_text())
SETTINGS = {
    "fast": True,
    "nested": True,
    "threshold": 0.4,
    "k": 3,
    "spelling": "edit",
    "ask": "unsure",
    "extract": False,
}

# Each name, with the arguments that the docs pass to it by keyword.
NAMES = {
    "ontolink:Candidate": "concept_id label name score",
    "ontolink:Linker": "index model",
    "ontolink:Linker.link_many": "given_spans",
    "ontolink:Linker.search": "k",
    "ontolink:Linker.search_many": "",
    "ontolink:Mention": "concept_id label spans text status subject score cue subject_cue decided_by candidates",
    "ontolink:Note": "id text mentions",
    "ontolink:OntolinkError.args": None,
    "ontolink.eval.baselines:Baselines.rag": "",
    "ontolink.eval.metrics:Rules": "roots",
    "ontolink.eval.metrics:evaluate": "",
    "ontolink.formats:BadNote": "",
    "ontolink.formats:HIGHLIGHT_CSS": None,
    "ontolink.formats:INPUT_FORMATS": None,
    "ontolink.formats:OUTPUT_FORMATS": None,
    "ontolink.formats:check_output": "out format keep_text",
    "ontolink.formats:highlight": "",
    "ontolink.formats:note_from_json": "",
    "ontolink.formats:note_to_json": "keep_text",
    "ontolink.formats:read_gold": "paths",
    "ontolink.formats:read_notes": "",
    "ontolink.formats:write_results": "ontology",
    "ontolink.indexer.default:open_index": "",
    "ontolink.indexer.sources:read_ontology": "",
    "ontolink.linker.context:assess": "",
    "ontolink.linker.corpus.run:link_corpus": "store workers",
    "ontolink.linker.settings:Settings": "index model " + " ".join(SETTINGS),
    "ontolink.llm:CPU_MODEL": None,
    "ontolink.llm:GPU_MODEL": None,
    "ontolink.llm:Model.choose": "",
    "ontolink.llm:Model.close": "",
    "ontolink.llm:Model.generate": "patterns max_tokens",
    "ontolink.llm:Question": "mention sentence options",
    "ontolink.llm:default_model": "",
    "ontolink.llm:is_url": "",
    "ontolink.llm:open_model": "adapter",
    "ontolink.retriever.spelling:Speller.build": "",
    "ontolink.retriever.spelling:Speller.repair": "",
    "ontolink.store:FreeAnswer": "note_index note_id answer",
    "ontolink.store:PackedBatch": "",
    "ontolink.store:Run": "",
    "ontolink.store:Store.notes": "run_id",
    "ontolink.store:Store.runs": "",
    "ontolink.store:StoredNote": "",
    "ontolink.store:pack": "",
    "ontolink.store:text_hash": "",
}
NEED_TORCH = {"ontolink.indexer.st_module:NgramEmbedding.load": "", "ontolink.llm.tuning:tune_choices": "epochs rank"}
VARIABLES = ["API_KEY", "BACKEND", "CACHE", "CONCURRENCY", "DEBUG", "HPO_URL", "STORE_WAIT", "TIMEOUT", "VLLM_OPTIONS"]


@pytest.mark.parametrize(
    ("name", "keywords"),
    [*NAMES.items(), *(pytest.param(*case, marks=pytest.mark.slow) for case in NEED_TORCH.items())],
)
def test_a_name_is_imported_and_takes_its_arguments(name, keywords):
    found = pkgutil.resolve_name(name)
    if keywords is not None:
        inspect.signature(found).bind_partial(**dict.fromkeys(keywords.split()))


def missing(recorded, now):
    lost = {name: sorted(set(items.split()) - set(now.get(name, ()))) for name, items in recorded.items()}
    return {name: items for name, items in lost.items() if items}


def test_no_option_has_gone():
    assert missing(RECORDED["options"], interface.options()) == {}


def test_every_environment_variable_is_still_read():
    source = "".join(path.read_text(encoding="utf-8") for path in Path(ontolink.__file__).parent.rglob("*.py"))
    assert [name for name in VARIABLES if f'"ONTOLINK_{name}"' not in source] == []


@pytest.mark.slow
def test_no_result_field_has_gone(toy_index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with FakeServer(write=lambda prompt, pattern: interface.ANSWER) as server:
        now = interface.fields(toy_index, server.url)
    assert missing(RECORDED["fields"], now) == {}
    columns = RECORDED["fields"]["csv"].split()[:-1]
    assert now["csv"][: len(columns)] == columns


@pytest.mark.slow
def test_the_python_examples_run(toy_index, tmp_path, monkeypatch):
    from ontolink import Linker, Mention, Note
    from ontolink.formats import read_gold, read_notes, write_results
    from ontolink.linker.context import assess
    from ontolink.linker.corpus.run import link_corpus
    from ontolink.linker.settings import Settings
    from ontolink.retriever.spelling import Speller
    from ontolink.store import Store

    monkeypatch.chdir(tmp_path)
    (context,) = assess("Her uncle has no gout.", [((17, 21),)])
    assert (context.status, context.subject, context.cue, context.subject_cue) == ("absent", "family", (14, 16), (4, 9))
    in_order = NAMES["ontolink:Mention"].split()
    assert list(inspect.signature(Mention).parameters)[: len(in_order)] == in_order

    linker = Linker(index=toy_index, model="none", **SETTINGS)
    assert [[m.label for m in found] for found in linker.link_many(["Has ptosis.", "Well."])] == [["Ptosis"], []]
    assert linker.search("large head", k=5)[0].label == "Macrocephaly"

    Path("notes.csv").write_text("id,text\nn1,Has ptosis.\n")
    notes = (note for note in read_notes("notes.csv") if isinstance(note, Note))
    write_results((Note(note.id, note.text, tuple(linker.link(note.text))) for note in notes), "findings.jsonl")
    assert read_gold("findings.jsonl")[0].mentions[0].concept_id == "TOY:0000023"

    store, settings = Store("ontolink.duckdb"), Settings(str(toy_index), fast=True)
    summary = link_corpus(read_notes("notes.csv"), Path("out.jsonl"), settings, store=store, workers=1)
    assert (summary.counts["notes"], summary.counts["mentions"]) == (1, 1)
    assert [note.id for note in store.notes(store.runs()[0].run_id)] == ["n1"]

    speller = Speller.build("speller/", {"short": 9, "stature": 4, "seizures": 7})
    assert [bool(repair) for repair in speller.repair(["siezures", "shortstature", "statute"])] == [True, True, False]
