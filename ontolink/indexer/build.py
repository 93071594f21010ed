"""Build an index folder from an ontology."""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from ontolink import __version__
from ontolink.errors import OntologyError
from ontolink.indexer import fitting
from ontolink.indexer.encoders import FITTED, TransformerEncoder, save_static
from ontolink.indexer.examples import Examples
from ontolink.indexer.index import ENCODER, SPACES, SPELLING, TABLES, Index, write_sources
from ontolink.indexer.inherit import KeptEncoder, copy_training
from ontolink.indexer.names import Kind, Name, Words, by_concept, collect_names, substitutions
from ontolink.indexer.ngrams import directions, numbered, sum_rows, word_vectors
from ontolink.indexer.ontology import Ontology
from ontolink.indexer.profile import default_threshold, shipped_lessons
from ontolink.indexer.publish import staged, write_manifest
from ontolink.indexer.selection import Selection
from ontolink.indexer.spelling.tables import SpellingTables
from ontolink.indexer.tables import TABLE_FILES, USES, LabelStatistics, concept_tables, make_tables
from ontolink.indexer.vector_index import build_space
from ontolink.language import ENGLISH, Language
from ontolink.language.words import is_abbreviation

HELD_OUT = 400
COMMON_ENGLISH = 20_000
THRESHOLD = 0.4
"""The least score that is reported, unless the ontology's profile or training gives a better one."""


def build_index(
    ontology: Ontology, out: str | Path, roots: Sequence[str] = (), encoders: Sequence[str] = (FITTED,), seed: int = 0
) -> Index:
    """Index the concepts below `roots`. Each of `encoders` is "fitted" or a sentence-transformers model."""
    with staged(Path(out)) as folder:
        write_index(folder, ontology, Selection(roots), encoders, seed=seed)
    return Index(out)


def write_index(
    folder: Path,
    ontology: Ontology,
    selection: Selection,
    encoders: Sequence[str],
    *,
    seed: int = 0,
    lessons: LabelStatistics | None = None,
    base: Index | None = None,
    spelling: tuple[Path | None, Path | None, Path | None] = (None, None, None),
    language: Language = ENGLISH,
    prior: LabelStatistics | None = None,
) -> None:
    """Fill an empty folder.

    The static encoder goes on from that of `base`, and all else that `base` learned is kept. `spelling` holds
    TBLAT's files of pairs, matrix and cut-offs. `prior` stands in for what ships from labelled notes.
    """
    if not encoders:
        raise OntologyError("an index needs at least one encoder")
    lessons = lessons or LabelStatistics()
    if lessons.phrases:
        folder.chmod(0o700)  # it will hold phrases from notes
    encoders = sorted(dict.fromkeys(encoders), key=lambda name: name != FITTED)
    transformers = {name: _transformer(name, base) for name in encoders if name != FITTED}
    selection = selection.resolved(ontology)
    ids = selection.ids(ontology)
    known = (prior or LabelStatistics(**shipped_lessons(ontology))) + lessons
    names = collect_names(ontology, ids, language, known.pairs())
    if not names:
        raise OntologyError(f"no concept of {ontology.name} has a name with a word in it")
    swaps = substitutions(names, language)
    traits, ancestors, order = concept_tables(ontology, ids)
    held_out = _held_out(names)
    counts = Counter(word for name in names for word in name.words)
    counts.update(word for phrase in swaps for word in phrase)

    table = fitting.random_table(len(counts), seed)
    if FITTED in encoders:
        taught = [name for row, name in enumerate(names) if row not in held_out]
        labels = known.label_counts(ids)
        examples = Examples(
            taught, swaps, order, np.expm1(np.maximum(traits[:, USES], 0)) + 100 * labels, language, seed
        )
        if base and FITTED in base.encoders:
            table = fitting.refit(base.ngram_table, examples, len(names))
        else:
            fitting.fit(table, examples, fitting.steps_for(len(names)))
    table = fitting.quantized(table)
    save_static(table, folder / ENCODER)

    spaces = []
    for number, name in enumerate(encoders):
        place = folder / SPACES / str(number)
        if name == FITTED:
            spaces.append(build_space(name, partial(_static_vectors, table, language), names, place))
        else:
            transformers[name].save(place / ENCODER)
            spaces.append(build_space(name, transformers[name].encode_names, names, place))

    tables, stems = make_tables(ids, names, table, swaps, traits, ancestors, known, language)
    (folder / TABLES).mkdir()
    for name, array in zip(TABLE_FILES.values(), tables, strict=True):
        np.save(folder / TABLES / name, array)
    np.save(folder / TABLES / "held_out.npy", np.array(sorted(held_out), np.int32))
    speller = SpellingTables.fit(counts, *spelling, language=language)
    if base and not any(spelling):
        kept = SpellingTables.load(base.folder / SPELLING)
        speller = speller._replace(transitions=kept.transitions, probabilities=kept.probabilities, cutoffs=kept.cutoffs)
    speller.save(folder / SPELLING)
    local = {s.text for c in ids for s in ontology.concepts[c].synonyms if s.type == "local"}
    known_ids = dict.fromkeys(old for c in ontology.concepts.values() for old in (c.id, *c.alt_ids))
    lists: dict[str, Iterable[str]] = {
        "ids": ids,
        "labels": (" ".join(ontology.concepts[concept_id].label.split()) for concept_id in ids),
        "names": (name.text for name in names),
        "aliases": (f"{old}\t{new}" for old in known_ids if (new := ontology.resolve(old)) and new != old),
        "stems": stems,
        "words": counts,
        "own_abbreviations": sorted(filter(is_abbreviation, local | {phrase for _, phrase in lessons.pairs()})),
        "english": speller.ordinary_words()[:COMMON_ENGLISH],
    }
    for name, lines in lists.items():
        (folder / TABLES / f"{name}.txt").write_bytes("\n".join(lines).encode())
    write_sources(folder, ontology, lessons)
    manifest = {
        "built_by": f"ontolink {__version__}",
        "ontology": ontology.name,
        "language": language.name,
        "release": ontology.release,
        "sha256": ontology.sha256,
        **asdict(selection),
        "concepts": len(ids),
        "names": len(names),
        "spaces": [space._asdict() for space in spaces],
        "seed": seed,
        "threshold": default_threshold(ontology) or THRESHOLD,
        **(copy_training(base, folder) if base else {}),
    }
    write_manifest(folder, manifest)


def _transformer(name: str, base: Index | None) -> TransformerEncoder:
    """Loaded now, so that a wrong name fails before any fitting."""
    kept = base.encoders if base else []
    encoder = KeptEncoder(base, kept.index(name)) if base and name in kept else TransformerEncoder(name)
    encoder.encode(["ready"])
    return encoder


def _static_vectors(table: np.ndarray, language: Language, phrases: Sequence[Words]) -> np.ndarray:
    words, lists = numbered(phrases)
    return directions(sum_rows(word_vectors(table, words, list(map(language.stem, words))), *lists, False))[0]


def _held_out(names: Sequence[Name]) -> set[int]:
    """Synonyms that do more than reword the rest of their concept's names, one for a concept."""
    rows = {id(name): row for row, name in enumerate(names)}
    groups = by_concept(names)
    random.Random(0).shuffle(groups)
    found: set[int] = set()
    for group in groups:
        for name in group:
            others = [set(other.words) for other in group if other is not name]
            if name.kind == Kind.EXACT and not name.cased and all(set(name.words) - words for words in others):
                found.add(rows[id(name)])
                break
        if len(found) >= min(HELD_OUT, len(groups) // 4):
            break
    return found
