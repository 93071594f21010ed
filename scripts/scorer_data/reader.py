"""Make the reader that ships, from a pretrained MiniLM and the labelled notes whose licences allow it."""

import random
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

from ontolink.indexer.index import CLASSIFIER
from ontolink.linker.classifier import Classifier
from ontolink.llm.base import Claim
from ontolink.reader.model import Reader
from ontolink.reader.network import from_bert
from ontolink.reader.weights import Weights, quantized
from ontolink.training.fit_reader import Example, fit_joining, reader_examples, tuned
from scripts.scorer_data.corpora import CORPORA, FOLDS, Workshop

BASE = "sentence-transformers/all-MiniLM-L6-v2"
PASSES, RATE = 3, 2e-4
_ASIDE = 8
"""One note in this many is set aside, to fit how much the reader's answers count."""

_TAUGHT = {
    "visits": 1,
    "further": 1,
    "letters": 1.5,
    "whole": 1,
    "passages": 1,
    "clinic": 0.7,
    "literature": 0.7,
    "ncbi": 0.7,
}
_JOINED = {"visits": 1, "further": 1, "letters": 1, "whole": 0.5, "ncbi": 0.5, "exams": 0.15, "cases": 0.15}


def is_aside(kind: str, text: str) -> bool:
    return not CORPORA[kind].open or zlib.adler32(text.encode()) % _ASIDE == 0


def examples(shop: Workshop, weights: dict[str, float], aside: bool) -> list[Example]:
    found, draw = [], random.Random(0)
    plain = [note.text for note in shop.notes("passages") if not note.mentions]
    for fold in range(FOLDS):
        classifier = Classifier.load(shop.work / f"{fold}-{CLASSIFIER}")
        for kind, weight in weights.items():
            batch = shop.held_out(kind, fold, lambda note, kind=kind: is_aside(kind, note.text) == aside)
            own = reader_examples(batch, classifier(batch), CORPORA[kind].absent)
            if kind == "passages":
                own += [example._replace(claim=_led_into(example.claim, plain, draw)) for example in own]
            found += [example._replace(weight=weight * example.weight) for example in own]
    return found


def _led_into(claim: Claim, plain: list[str], draw: random.Random) -> Claim:
    """A passage stands alone, but in a note something unrelated comes before it."""
    if claim.heading or len(claim.before) > 90:
        return claim
    return replace(claim, before=draw.choice((" ", " ", "\n")).join([*draw.sample(plain, 2), claim.before]))


def tune(shop: Workshop, base: str = BASE) -> Weights:
    """Until `join` has run, the reader's answers count as much as the earlier steps'."""
    vocabulary = Path(hf_hub_download(base, "vocab.txt")).read_text("utf-8").removesuffix("\n").split("\n")
    start = from_bert(load_file(hf_hub_download(base, "model.safetensors")))
    arrays = tuned(start, vocabulary, examples(shop, _TAUGHT, aside=False), PASSES, RATE)
    return Weights(quantized(arrays), vocabulary, np.repeat([[0.5], [0.5], [0]], 6, axis=1))


def join(shop: Workshop, weights: Weights) -> Weights:
    """These few numbers hold no text, so any corpus may count."""
    return weights._replace(joining=fit_joining(Reader(weights), examples(shop, _JOINED, aside=True)))
