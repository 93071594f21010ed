"""Adapt an index to a user's labelled notes: its names, encoder, scorer, classifier, reader and threshold."""

import shutil
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from ontolink.errors import InputError
from ontolink.indexer.build import write_index
from ontolink.indexer.index import ADAPTER, CLASSIFIER, READER, SCORER, Index
from ontolink.indexer.publish import staged, write_manifest
from ontolink.indexer.selection import Selection
from ontolink.linker.checks import checked_note
from ontolink.linker.classifier import Classifier
from ontolink.reader.weights import Weights
from ontolink.records import Note
from ontolink.scoring.cascade import CANDIDATES, Cascade
from ontolink.scoring.scorer import Scorer
from ontolink.text.markup import Shown
from ontolink.training.adapter_examples import choice_examples
from ontolink.training.fit_classifier import examples_of, fit_classifier
from ontolink.training.fit_reader import reader_examples, tuned_onward
from ontolink.training.fit_scorer import fit_scorer
from ontolink.training.held_out import best_threshold, given_hits, note_f1
from ontolink.training.label_statistics import label_statistics
from ontolink.training.samples import collect
from ontolink.training.targets import assessed

FOLDS = 4
MOST_CHARS = 1_500_000
"""The scorer learns from this much text at most. Names and the encoder learn from all of it."""


class Report(NamedTuple):
    """Pairs are before and after training, on notes that what is measured did not learn from."""

    notes: int
    labels: int
    labels_outside: int
    note_f1: tuple[float, float]
    given_accuracy: tuple[float | None, float | None]
    threshold: float


def train(
    notes: Sequence[Note],
    base: Index,
    out: str | Path,
    count_absent: bool = False,
    tune_model: str | None = None,
    tune_reader: bool = True,
) -> Report:
    """Write the trained index to `out`.

    A phrase that was learned from a note always matches that note. So the scorer learns from each note through an
    index that was taught by the other folds, and the same runs give the held-out figures.
    """
    ids = [m.concept_id for note in notes for m in checked_note(note, True).mentions if m.concept_id]
    outside = sum(base.ontology.resolve(concept_id) not in base.numbers for concept_id in ids)
    if outside == len(ids):
        raise InputError(f"no label is a concept of this index of {base.manifest['ontology']}. Name another index.")
    if len({note.text for note in notes if note.text}) < FOLDS:
        raise InputError(f"training needs the text of at least {FOLDS} different notes")
    if tune_model:
        from ontolink.llm.weights import locate

        found = locate(tune_model)  # a wrong name fails before any fitting
        tune_model = str(found) if Path(tune_model).expanduser().is_dir() else tune_model
    notes = [within(Shown(note).note, base) for note in notes if note.text]
    start, classifier = Scorer.of(base), Classifier.load(base.model_file(CLASSIFIER))
    usual, untrained = base.manifest["threshold"], Cascade(base, scorer=start)
    with staged(Path(out)) as folder, tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        folds = list(
            tqdm(_held_out_folds(notes, base, Path(scratch)), "Training", FOLDS, False, disable=None, unit="fold")
        )
        samples = [
            collect(Cascade(index, thorough=True, scorer=start), held, np.full(len(held), fold), count_absent)
            for fold, (index, held) in enumerate(folds)
        ]
        scorer, without = fit_scorer(samples, start)
        trained = [(Cascade(index, scorer=without.get(fold, start)), held) for fold, (index, held) in enumerate(folds)]
        runs = [(untrained, held) for _, held in folds], trained
        before, after = ([classifier(assessed(cascade, held)) for cascade, held in run] for run in runs)
        threshold = best_threshold(after, usual, count_absent)
        report = Report(
            len(notes),
            len(ids) - outside,
            outside,
            (note_f1(before, usual, count_absent), note_f1(after, threshold, count_absent)),
            (_given_accuracy(runs[0], count_absent), _given_accuracy(runs[1], count_absent)),
            threshold,
        )
        taught = taught_index(folder, base, notes)
        manifest = taught.manifest | {"threshold": threshold, "training": report._asdict()}
        own = assessed(Cascade(taught, scorer=scorer), [note for _, held in folds for note in held])
        classifier = fit_classifier([examples_of(own, count_absent)], classifier)
        classifier.save(folder / CLASSIFIER)
        scorer.save(folder / SCORER)
        if tune_reader:
            weights = Weights.load(base.model_file(READER))
            tuned_onward(weights, reader_examples(own, classifier(own), count_absent)).save(folder / READER)
        if tune_model:
            from ontolink.llm.tuning import tune_choices

            shutil.rmtree(folder / ADAPTER, ignore_errors=True)
            examples = [example for run in trained for example in choice_examples(*run, CANDIDATES)]
            tune_choices(tune_model, examples, folder / ADAPTER)
            manifest["tuned_model"] = tune_model
        write_manifest(folder, manifest)
    return report


def _given_accuracy(runs: Sequence[tuple[Cascade, list[Note]]], count_absent: bool) -> float | None:
    hits = [hit for run in runs for hit in given_hits(*run, count_absent)]
    return sum(hits) / len(hits) if hits else None


def _held_out_folds(notes: Sequence[Note], base: Index, scratch: Path) -> Iterator[tuple[Index, list[Note]]]:
    """For each fold, an index that the other folds taught, and the fold's notes. Equal texts share a fold."""
    texts = sorted({note.text for note in notes}, key=lambda text: (zlib.crc32(text.encode(errors="replace")), text))
    fold_of = {text: at % FOLDS for at, text in enumerate(texts)}
    for fold in range(FOLDS):
        held = [note for note in notes if fold_of[note.text] == fold]
        room = int(np.searchsorted(np.cumsum([len(note.text) for note in held]), MOST_CHARS / FOLDS)) + 1
        yield (
            taught_index(scratch / str(fold), base, [note for note in notes if fold_of[note.text] != fold]),
            held[:room],
        )


def taught_index(folder: Path, base: Index, notes: Sequence[Note]) -> Index:
    """Fill a folder with `base` and the wording of the notes. Its scorer is still that of `base`."""
    folder.mkdir(exist_ok=True)
    lessons = label_statistics(notes, base)
    write_index(
        folder,
        base.ontology,
        Selection.of(base.manifest),
        base.encoders,
        lessons=lessons,
        base=base,
        language=base.language,
    )
    return Index(folder)


def within(note: Note, index: Index) -> Note:
    """The note with its labels' IDs resolved, and without those that the index could never give."""
    labels = (replace(m, concept_id=index.ontology.resolve(m.concept_id)) for m in note.mentions if m.concept_id)
    return replace(note, mentions=tuple(m for m in labels if m.concept_id in index.numbers))
