"""Fit the scorer that ships as ontolink/data/scorer.safetensors.

    python -m scripts.fit_scorer CORPORA MEDIC.obo.gz --work DIR [--leave-out KIND]... [--out FILE]

CORPORA holds exams.fit.jsonl, cases.fit.jsonl, omim.fit.jsonl and ncbi.fit.jsonl. The scorer's inputs say nothing
of which words or concepts they come from, so it holds no text. It must serve any ontology and encoder, so the notes
are seen through several indexes, which are built in DIR and reused from there.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ontolink.eval.experiments.noise import with_typos
from ontolink.formats import read_gold
from ontolink.indexer.build import THRESHOLD, build_index
from ontolink.indexer.index import Index
from ontolink.indexer.ontology import Ontology
from ontolink.indexer.sources import bundled_hpo, read_ontology
from ontolink.records import Note
from ontolink.scoring.cascade import Cascade
from ontolink.scoring.scorer import SHIPPED
from ontolink.training.fit_scorer import fit_scorer, given_accuracy, note_f1
from ontolink.training.samples import Sample, collect
from ontolink.training.train import taught_index, within
from scripts.scorer_data.generated import generated_notes
from scripts.scorer_data.written import written_notes

FOLDS = 3
PRESENT_ONLY = ("exams", "cases")
WEIGHTS = {"exams": 1, "cases": 1, "omim": 1, "clinic": 0.5, "literature": 0.5, "ncbi": 1, "generated": 0.25}


def samples(corpora: Path, medic_file: Path, work: Path) -> Iterator[tuple[str, str, Sample]]:
    """Each kind of text, the index that it is seen through, and the sample."""
    notes = {kind: read_gold(corpora / f"{kind}.fit.jsonl") for kind in ("exams", "cases", "omim", "ncbi")}
    notes |= {kind: written_notes(kind) for kind in ("clinic", "literature")}
    folds = {note.id: at * FOLDS // len(kind) for kind in notes.values() for at, note in enumerate(kind)}
    hpo = read_ontology(bundled_hpo())

    def index(name: str, ontology: Ontology, *roots: str, seed: int = 0) -> Cascade:
        built = Index(work / name) if (work / name).exists() else build_index(ontology, work / name, roots, seed=seed)
        return Cascade(built)

    def sample(kind: str, view: str, cascade: Cascade, chosen: list[Note], weight: float) -> tuple[str, str, Sample]:
        fold = np.array([folds.get(note.id, at % FOLDS) for at, note in enumerate(chosen)])
        chosen = [within(note, cascade.index) for note in chosen]
        collected = collect(cascade, chosen, fold, kind not in PRESENT_ONLY, weight * WEIGHTS[kind])
        return kind, view, replace(collected, real=view == "HPO" and kind in ("exams", "cases", "omim"))

    default = index("hpo", hpo)
    plain = replace(hpo, name="plain")  # under another name, none of the package's data about HPO applies
    bare = index("bare", plain, "HP:0000118", seed=1)
    small = index("small", plain, "HP:0000366", "HP:0000598", "HP:0001250", seed=2)
    for kind in ("exams", "cases", "omim", "clinic", "literature"):
        yield sample(kind, "HPO", default, notes[kind], 1)
        yield sample(kind, "HPO, typos", default, [with_typos(note, 0.3) for note in notes[kind][::4]], 0.5)
        yield sample(kind, "HPO without its data", bare, notes[kind][1::2], 0.4)
        yield sample(kind, "three branches", small, notes[kind][::2], 0.4)
    medic = index("medic", read_ontology(medic_file))
    yield sample("ncbi", "MEDIC", medic, notes["ncbi"][::2], 0.5)
    for view, cascade, count in ("HPO", default, 2000), ("three branches", small, 300), ("MEDIC", medic, 300):
        yield sample("generated", view, cascade, generated_notes(cascade.index, count), 1)
    for kind, base, step in ("exams", default, 1), ("ncbi", medic, 3):
        for fold in range(FOLDS):
            if not (folder := work / f"{kind}-{fold}").exists():
                taught_index(folder, base.index, [note for note in notes[kind] if folds[note.id] != fold])
            held = [note for note in notes[kind][::step] if folds[note.id] == fold]
            yield sample(kind, "trained", Cascade(Index(folder)), held, 0.4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("medic", type=Path)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--leave-out", action="append", default=[], choices=WEIGHTS, metavar="KIND")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    args = parser.parse_args()
    kept = [entry for entry in samples(args.corpora, args.medic, args.work) if entry[0] not in args.leave_out]
    scorer, outcomes = fit_scorer([sample for _, _, sample in kept])
    scorer.save(args.out)
    print("Cross-validated note-level F1, and accuracy on given spans")
    for key in dict.fromkeys(entry[:2] for entry in kept):
        own = [outcome for entry, outcome in zip(kept, outcomes, strict=True) if entry[:2] == key]
        print(f"{key[0]:11}{key[1]:22}{note_f1(own, THRESHOLD):.3f}  {given_accuracy(own) or 0:.3f}")


if __name__ == "__main__":
    main()
