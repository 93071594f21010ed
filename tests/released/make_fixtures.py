"""Writes the fixtures of this folder with the released ontolink. README.md says how to run it."""

import contextlib
import json
import os
import shutil
import sys
import tarfile
from dataclasses import asdict, replace
from itertools import islice
from pathlib import Path

import torch
from huggingface_hub import constants
from interface import ANSWER, GOLD, fields, ontolink, options
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from ontolink import Linker, Note
from ontolink.formats import note_to_json
from ontolink.indexer import fitting, names
from ontolink.indexer.sources import read_ontology
from ontolink.indexer.spelling import tables
from ontolink.llm import Question, open_model
from ontolink.store import Store
from tests.fake_server import FakeServer
from tests.marked import marked_note, ward_notes

MODEL = "example/tiny"
QUESTION = ("wobblies", "Has wobblies.", ("Ataxia", "Seizure", "Tremor"))
NOTES = {
    "a": "Short, wide nasal bridge. No seizures. Her mother has a tremor.",
    "b": "Café visit 🙂. Possible ataxia; call if fever develops.",
    "c": "Nothing to report.",
}


def write_notes(name, notes):
    Path(name).write_text("".join(json.dumps(note_to_json(note, True)) + "\n" for note in notes))


def shrink_tables():
    """Fewer hash buckets, English words and wordings. An index states its own sizes, so its format is the same."""
    words, random_table = dict(islice(tables.english_counts().items(), 3000)), fitting.random_table
    tables.english_counts, tables._GENERATED_PAIRS = lambda: words, 2000
    fitting.random_table = lambda size, seed: random_table(size, seed)[:2048].copy()
    wordings = list(names.wording_groups())[:40]
    names.wording_groups = lambda: wordings


def make_model():
    """A two-layer model with random weights and a byte tokenizer, in a Hugging Face cache of its own."""
    constants.HF_HUB_CACHE = str(Path("hub").resolve())
    repository = Path("hub", f"models--{MODEL.replace('/', '--')}")
    folder = repository / "snapshots" / ("0" * 40)
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    tokenizer = Tokenizer(models.BPE({char: number for number, char in enumerate(alphabet)}, []))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, eos_token="<end>").save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = LlamaConfig(vocab_size=257, bos_token_id=None, eos_token_id=256, initializer_range=0.3, **sizes)
    LlamaForCausalLM(config).save_pretrained(folder)
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text(folder.name)


def make_trained(ontology):
    """Slang teaches names. Headache, which is never labelled, teaches counts. Uneven labels move the threshold."""
    notes = [replace(note, text=f"{note.text} Has headache.") for note in ward_notes(ontology)]
    for day, name in enumerate(["Ptosis", "Nystagmus", "Hypotonia"] * 20):
        finding = f"[{name.lower()}|{name}]" if day % 7 < 2 else name.lower()
        notes.append(marked_note(f"d{day}", f"Day {day}: has {finding}.", ontology))
    write_notes("ward.jsonl", notes)
    ontolink("train", "ward.jsonl", "--index", "plain", "--out", "trained", "--tune-model", MODEL)
    linker = Linker("trained", "none")
    return {
        "threshold": linker.threshold,
        "lessons": asdict(linker.index.lessons),
        "question": QUESTION,
        "tuned_answer": open_model(MODEL, adapter="trained/adapter").choose([Question(*QUESTION)])[0],
        "plain_answer": open_model(MODEL).choose([Question(*QUESTION)])[0],
    }


def make_store(server):
    write_notes("notes.jsonl", [Note(*note) for note in NOTES.items()])
    Path("gold.jsonl").write_text(json.dumps(GOLD))
    Path("next.obo").write_text(
        Path("toy.obo").read_text().replace("id: TOY:0000007\n", "id: TOY:0000777\nalt_id: TOY:0000007\n")
    )
    link = ("link", "notes.jsonl", "--index", "plain", "--model", "none", "--db", "ontolink.duckdb")
    ontolink(*link, "--keep-text")
    ontolink(*link)
    ontolink("runs", "--map", 1, "--ontology", "next.obo")
    asked = ("gold.jsonl", "--index", "plain", "--model", server.url)
    ontolink("experiment", *asked, "--setting", "oracle", "--setting", "retrieval")
    ontolink("knowledge", *asked, "--samples", 2)
    store = Store("ontolink.duckdb")
    with store.transaction() as connection:
        listed = [name for (name,) in connection.execute("SHOW TABLES").fetchall() if name != "ontolink_schema"]
        rows = {name: connection.execute(f"SELECT to_json(t) FROM {name} t").fetchall() for name in listed}
    return {
        "runs": json.loads(ontolink("runs", "--json")),
        "exports": {run: ontolink("runs", "--export", run, "--format", "jsonl") for run in (1, 2, 3)},
        "tables": {name: [json.loads(row) for (row,) in found] for name, found in rows.items()},
    }


def main(scratch):
    here = Path(__file__).resolve().parent
    (scratch / "interface").mkdir(parents=True)
    shutil.copy("tests/toy.obo", scratch)
    os.chdir(scratch)
    shrink_tables()
    make_model()
    ontolink("index", "toy.obo", "--out", "plain")
    with FakeServer(write=lambda prompt, pattern: ANSWER) as server:
        expected = make_trained(read_ontology("toy.obo")) | make_store(server)
        with contextlib.chdir("interface"):
            interface = {"options": options(), "fields": fields("../plain", server.url)}
    Path("expected.json").write_text(json.dumps(expected, indent=1))
    lines = {part: {name: " ".join(items) for name, items in lists.items()} for part, lists in interface.items()}
    (here / "interface.json").write_text(json.dumps(lines, indent=1) + "\n")
    with tarfile.open(here / "ca782d1.tar.xz", "w:xz") as tar:
        for name in ("plain", "trained", "hub", "ontolink.duckdb", "expected.json", "toy.obo", "gold.jsonl"):
            tar.add(name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
