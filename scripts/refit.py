"""Fit everything that ships in ontolink/data, in order: words, lessons, scorer, classifier, reader and its joining.

    python -m scripts.refit CORPORA MEDIC.obo.gz --work DIR [--only STEP]...

CORPORA holds the .fit.jsonl files that scripts.prepare_corpora makes. Each step learns from notes that the steps
before it have not seen, through the indexes and models of three folds, which are kept in DIR.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from ontolink.eval.experiments.noise import with_typos
from ontolink.files import DATA
from ontolink.indexer.index import CLASSIFIER, READER, SCORER, Index
from ontolink.language import ENGLISH
from ontolink.language.english import english_counts
from ontolink.reader.weights import Weights
from ontolink.records import Note, text_at
from ontolink.scoring.cascade import Cascade
from ontolink.training.fit_classifier import examples_of, fit_classifier
from ontolink.training.fit_scorer import fit_scorer
from ontolink.training.samples import Sample, collect
from scripts.scorer_data import reader as making
from scripts.scorer_data.corpora import CORPORA, FOLDS, HPO_KINDS, Corpus, Workshop
from scripts.scorer_data.generated import generated_notes


def words(shop: Workshop) -> None:
    """Drugs, eponyms and other clinical words, from the kinds of written notes that have few misspellings."""
    notes = [note for note in shop.notes("whole") if not note.id.startswith("whole-visits")] + shop.notes("letters")
    counts = Counter(word for note in notes for word in ENGLISH.content_words(note.text))
    labelled = {w for note in notes for m in note.mentions for w in ENGLISH.content_words(text_at(note.text, m.spans))}
    known = english_counts().keys() | {w for c in shop.hpo().concepts.values() for w in ENGLISH.content_words(c.label)}
    kept = (word for word, count in counts.items() if word.isalpha() and len(word) > 3 and count > (word in labelled))
    lines = ["# Words of model-written notes that spelling repair leaves alone. scripts/refit.py lists them."]
    (DATA / "english" / "clinical-words.txt").write_text("\n".join([*lines, *sorted(set(kept) - known), ""]), "utf-8")


def lessons(shop: Workshop) -> None:
    (DATA / "hp" / "lessons.json").write_text(json.dumps(vars(shop.lessons()), indent=0))


def scorer(shop: Workshop) -> None:
    """Its inputs say nothing of which words or concepts they come from, so it holds no text."""
    whole, without = fit_scorer(list(samples(shop)))
    whole.save(DATA / SCORER)
    for fold, fitted in without.items():
        fitted.save(shop.work / f"{fold}-{SCORER}")


def samples(shop: Workshop) -> Iterator[Sample]:
    """The scorer must serve any ontology, trained or not, so the notes are seen through several indexes."""

    cascade_of = cache(partial(Cascade, thorough=True))

    def sample(corpus: Corpus, index: Index, notes: list[Note], fold: int, weight: float, real: bool = False) -> Sample:
        collected = collect(cascade_of(index), notes, np.full(len(notes), fold), corpus.absent, corpus.complete)
        return replace(collected, weight=weight * corpus.weight, real=real)

    for fold in range(FOLDS):
        hpo, bare, small, medic = shop.index("hpo", fold), *map(shop.index, ("bare", "small", "medic"))
        for kind in HPO_KINDS:
            corpus, thin = CORPORA[kind], 6 if kind in ("visits", "further", "whole", "passages") else 1
            yield sample(
                corpus, hpo, shop.part(kind, fold, hpo), fold, 1, kind in ("visits", "further", "letters", "whole")
            )
            yield sample(corpus, hpo, [with_typos(n, 0.3) for n in shop.part(kind, fold, hpo, 4 * thin)], fold, 0.5)
            yield sample(corpus, bare, shop.part(kind, fold, bare, 2 * thin), fold, 0.4)
            yield sample(corpus, small, shop.part(kind, fold, small, 2 * thin), fold, 0.4)
        yield sample(CORPORA["ncbi"], medic, shop.part("ncbi", fold, medic, 2), fold, 1)
        for kind, step in ("exams", 1), ("ncbi", 3):
            trained = shop.index(kind, fold)
            yield sample(CORPORA[kind], trained, shop.part(kind, fold, trained, step), fold, 0.3)
        for index, count in (hpo, 1000), (small, 100), (medic, 150):
            yield sample(Corpus(0.3), index, generated_notes(index, count, fold), fold, 1)


def classifier(shop: Workshop) -> None:
    weights = {
        "visits": 1,
        "further": 1,
        "letters": 1,
        "whole": 0.8,
        "passages": 1,
        "clinic": 0.5,
        "literature": 0.5,
        "generated": 0.3,
        "ncbi": 0.3,
    }
    parts = [[examples_of(shop.held_out(kind, fold), True, w) for kind, w in weights.items()] for fold in range(FOLDS)]
    fit_classifier([part for own in parts for part in own]).save(DATA / CLASSIFIER)
    for fold in range(FOLDS):
        others = [part for own in parts if own is not parts[fold] for part in own]
        fit_classifier(others).save(shop.work / f"{fold}-{CLASSIFIER}")


def reader(shop: Workshop) -> None:
    making.tune(shop).save(DATA / READER)


def joining(shop: Workshop) -> None:
    making.join(shop, Weights.load(DATA / READER)).save(DATA / READER)


def main() -> None:
    steps = {step.__name__: step for step in (words, lessons, scorer, classifier, reader, joining)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("medic", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", action="append", choices=steps)
    args = parser.parse_args()
    shop = Workshop(args.corpora, args.medic, args.work)
    for name in args.only or steps:
        steps[name](shop)


if __name__ == "__main__":
    main()
