"""Compares the spelling methods: how many typos each repairs, how many right words it changes, and its speed.

    python benchmarks/spelling.py ARTICLES.jsonl [--ontology FILE] [--typos FILE] [--matrix FILE --cutoffs FILE]
                                  [--names NAMES.jsonl]

ARTICLES holds well-spelt text. `--typos` holds real misspellings in any form that `Speller.build(pairs=...)` reads;
they are only measured on. `--names` holds misspelt concept names, one to a note, each with its concept.
"""

import argparse
import json
import random
import re
import tempfile
import time
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import OSA
from rapidfuzz.process import extractOne

from ontolink.indexer.ontology import Concept, Ontology
from ontolink.indexer.sources import bundled_hpo, read_ontology
from ontolink.indexer.spelling.tblat import read_pairs
from ontolink.indexer.typos import garble, misspell
from ontolink.retriever.spelling import Speller

SURE = 0.5
SAMPLE = 4000


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.lower())


def names_of(concept: Concept) -> list[list[str]]:
    return [words_of(name) for name in (concept.label, *(synonym.text for synonym in concept.synonyms))]


def ontology_words(ontology: Ontology) -> Counter[str]:
    live = (concept for concept in ontology.concepts.values() if not concept.obsolete)
    return Counter(word for concept in live for name in names_of(concept) for word in name)


def restored_names(speller: Speller, ontology: Ontology, path: Path) -> float:
    """The share of notes that become, word for word, a name of their concept when each word gets its best repair."""
    right = []
    for note in map(json.loads, path.read_text("utf-8").splitlines()):
        words = words_of(note["text"])
        repairs = zip(words, speller.repair(words), strict=True)
        repaired = [part for word, found in repairs for part in (found[0].words if found else [word])]
        concept_id = ontology.resolve(note["mentions"][0]["concept_id"])
        right.append(concept_id is not None and repaired in names_of(ontology.concepts[concept_id]))
    return sum(right) / len(right)


def typo_sets(counts: Counter[str], running: list[str], real: Path | None) -> dict[str, list[tuple[str, str]]]:
    """Pairs of word and typo. Words are drawn as often as the articles use them, or evenly for the stress test."""
    rng = random.Random(1)
    used = rng.choices([word for word in running if word in counts and len(word) >= 5], k=SAMPLE)
    listed = rng.choices([word for word in counts if len(word) >= 5], k=SAMPLE)
    sets = {
        "error mix": [(word, misspell(word, rng)) for word in used],
        "stress test": [(word, garble(word, rng)) for word in listed],
    }
    if real:
        pairs = [pair for pair in zip(*(side.tolist() for side in read_pairs(real)), strict=True) if pair[0] in counts]
        sets["real typos"] = rng.sample(pairs, min(SAMPLE, len(pairs)))
    return {name: [pair for pair in pairs if pair[1] not in counts] for name, pairs in sets.items()}


def best_words(speller: Speller, words: list[str]) -> list[str | None]:
    return [
        " ".join(found[0].words) if found and found[0].confidence >= SURE else None for found in speller.repair(words)
    ]


def nearest_words(speller: Speller, counts: Counter[str], words: list[str]) -> list[str | None]:
    """The baseline: the ontology's most frequent word among the nearest, at one edit for every four letters."""
    choices = [word for word, _ in counts.most_common()]
    found = [
        None
        if speller.is_ordinary(word)
        else extractOne(word, choices, scorer=OSA.distance, score_cutoff=len(word) // 4)
        for word in words
    ]
    return [match[0] if match else None for match in found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("articles", type=Path)
    for option in ("--ontology", "--typos", "--matrix", "--cutoffs", "--names"):
        parser.add_argument(option, type=Path)
    args = parser.parse_args()
    ontology = read_ontology(args.ontology or bundled_hpo())
    counts = ontology_words(ontology)
    with args.articles.open(encoding="utf-8") as lines:
        running = [word for line in lines for word in words_of(json.loads(line)["text"])]
    unknown = sorted(set(running) - counts.keys())
    sets = typo_sets(counts, running, args.typos)

    with tempfile.TemporaryDirectory() as scratch:
        generated, published = Path(scratch, "generated"), Path(scratch, "published")
        plain = Speller.build(generated, counts)
        spellers = {method: Speller(generated, method) for method in ("edit", "tblat", "both")}
        if args.matrix:
            Speller.build(published, counts, matrix=args.matrix, cutoffs=args.cutoffs)
            spellers |= {f"{method}, given matrix": Speller(published, method) for method in ("tblat", "both")}
        print(f"{len(unknown):,} words of the articles are not the ontology's.\n")
        print(f"| Method | {' | '.join(sets)} | article words changed | CPU time, against edit |")
        first = None
        for name, speller in {**spellers, "plain rapidfuzz": None}.items():
            start = time.process_time()
            answers = []
            for words in (unknown, *([typo for _, typo in pairs] for pairs in sets.values())):
                answers.append(best_words(speller, words) if speller else nearest_words(plain, counts, words))
                if words is unknown:
                    seconds = time.process_time() - start
            first = first or seconds
            right = [
                sum(word == answer for (word, _), answer in zip(pairs, found, strict=True)) / len(pairs)
                for pairs, found in zip(sets.values(), answers[1:], strict=True)
            ]
            changed = sum(answer in counts for answer in answers[0]) / len(unknown)
            shares = " | ".join(f"{share:.3f}" for share in (*right, changed))
            print(f"| {name} | {shares} | {seconds / first:.1f} ({seconds:.2f} s) |")
        if args.names:
            print(f"\nNames restored by the default method: {restored_names(plain, ontology, args.names):.3f}")


if __name__ == "__main__":
    main()
