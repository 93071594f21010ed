"""Writes an invented RF2 snapshot of any size, and measures the reader on it.

    python benchmarks/rf2_release.py OUT [--concepts 370000] [--names 1000000]
    python benchmarks/rf2_release.py OUT --read

The release has SNOMED CT's shape and none of its content: valid SCTIDs, a deep hierarchy with several parents, names
that refine a parent's name with Zipf-distributed words, synonyms that reword them, two dialects, and inactive rows.
"""

import argparse
import random
import resource
import time
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import accumulate, count
from pathlib import Path

from ontolink.grammars.ids import verhoeff_digit
from ontolink.indexer.sources import read_ontology, rf2

DATE, MODULE, ROOT = "20250101", "900000000000207008", "138875005"
ACCEPTABLE, CASE_IGNORED, FINDING_SITE = "900000000000549004", "900000000000448009", "363698007"
REFSET = "refsetId referencedComponentId"
DESCRIPTION = "conceptId languageCode typeId term caseSignificanceId"
FILES = {
    "concept": ("Terminology/sct2_Concept_Snapshot", "definitionStatusId"),
    "description": ("Terminology/sct2_Description_Snapshot-en", DESCRIPTION),
    "definition": ("Terminology/sct2_TextDefinition_Snapshot-en", DESCRIPTION),
    "relationship": (
        "Terminology/sct2_Relationship_Snapshot",
        "sourceId destinationId relationshipGroup typeId characteristicTypeId modifierId",
    ),
    "language": ("Refset/Language/der2_cRefset_LanguageSnapshot-en", f"{REFSET} acceptabilityId"),
    "association": ("Refset/Content/der2_cRefset_AssociationSnapshot", f"{REFSET} targetComponentId"),
}
# The ID and name of each top concept, the semantic tags below it, and its share of the release.
BRANCHES = [
    ("404684003", "Clinical finding", ("finding", "disorder", "disorder"), 0.42),
    ("71388002", "Procedure", ("procedure", "procedure", "regime/therapy"), 0.2),
    ("123037004", "Body structure", ("body structure", "morphologic abnormality"), 0.14),
    ("410607006", "Organism", ("organism",), 0.12),
    ("105590001", "Substance", ("substance",), 0.12),
]
SYLLABLES = [
    onset + vowel + coda
    for onset in ("", *"bcdfghlmnprstv", "br", "ch", "cr", "ph", "pl", "st", "th", "tr")
    for vowel in "aeiouy"
    for coda in ("", "", "", *"lmnrs")
]
ENDINGS = ("", "", "al", "ic", "osis", "itis", "oma", "ia", "ine", "ous", "ectomy", "pathy", "ase", "um")


class Release:
    """Invents concepts and writes their rows."""

    def __init__(self, out: Path, stack: ExitStack, concepts: int, names: int, seed: int) -> None:
        self.rng = rng = random.Random(seed)
        self.extra_names = max(names / concepts - 1, 0)  # Besides the preferred term.
        self.files = {}
        for kind, (name, columns) in FILES.items():
            path = out / "Snapshot" / f"{name}_INT_{DATE}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            self.files[kind] = stack.enter_context(path.open("w", encoding="utf-8", newline="\r\n"))
            self.files[kind].write("\t".join(f"id effectiveTime active moduleId {columns}".split()) + "\n")
        self.ids = {kind: sctids(partition) for kind, partition in (("concept", "00"), ("text", "01"), ("link", "02"))}
        words: dict[str, None] = {}
        while len(words) < max(200, concepts // 2):
            word = "".join(rng.choices(SYLLABLES, k=rng.choice((1, 2, 2, 3, 3, 4)))) + rng.choice(ENDINGS)
            if len(word) > 3:
                words[word] = None
        self.words = list(words)
        self.zipf = list(accumulate(1 / (rank + 10) for rank in range(len(words))))
        frequent = self.words[: len(words) // 10]
        self.other_word = dict(zip(frequent, reversed(self.words), strict=False))
        self.taken: set[tuple[str, ...]] = set()

    def row(self, kind: str, row_id: str, *cells: str, active: bool = True) -> None:
        self.files[kind].write("\t".join((row_id, DATE, "01"[active], MODULE, *cells)) + "\n")

    def member(self, kind: str, *cells: str, active: bool = True) -> None:
        self.row(kind, str(uuid.UUID(int=self.rng.getrandbits(128), version=4)), *cells, active=active)

    def text(self, concept: str, kind: str, term: str, preferred: bool, active: bool = True) -> None:
        text_id = next(self.ids["text"])
        case = rf2.CASE_SENSITIVE if term.isupper() else CASE_IGNORED
        file = "definition" if kind == rf2.DEFINITION else "description"
        self.row(file, text_id, concept, "en", kind, term, case, active=active)
        for refset in rf2.DIALECTS.values():
            self.member("language", refset, text_id, rf2.PREFERRED if preferred else ACCEPTABLE, active=active)

    def link(self, source: str, target: str, kind: str = rf2.IS_A, active: bool = True) -> None:
        cells = (source, target, "0", kind, "900000000000011006", "900000000000451002")
        self.row("relationship", next(self.ids["link"]), *cells, active=active)

    def concept(self, concept: str, name: str, tag: str, active: bool = True) -> None:
        self.row("concept", concept, "900000000000074008", active=active)
        self.text(concept, rf2.FULLY_SPECIFIED, f"{name} ({tag})", preferred=True)
        self.text(concept, rf2.SYNONYM, name, preferred=True)

    def refine(self, parent: tuple[str, ...]) -> tuple[str, ...]:
        """A name that no concept has yet, and that keeps some of its parent's words."""
        while True:
            kept = parent[-self.rng.randint(1, 5) :]
            name = (*self.rng.choices(self.words, cum_weights=self.zipf, k=self.rng.choice((1, 1, 2))), *kept)
            if name not in self.taken:
                self.taken.add(name)
                return name

    def synonyms(self, name: tuple[str, ...]) -> list[str]:
        """Rewordings: other words for the same thing, another word order, or initials."""
        wanted = int(self.extra_names * self.rng.expovariate(1) + self.rng.random())
        found: dict[str, None] = {}
        for _ in range(wanted * 5):
            words = [self.other_word.get(word, word) if self.rng.random() < 0.4 else word for word in name]
            if len(words) > 1 and self.rng.random() < 0.4:
                words = [*words[1:], "of", words[0]]
            if len(name) > 2 and self.rng.random() < 0.05:
                found["".join(word[0] for word in name).upper()] = None
            elif tuple(words) != name:
                found[" ".join(words).capitalize()] = None
        return list(found)[:wanted]

    def write(self, concepts: int) -> None:
        rng = self.rng
        self.concept(ROOT, "SNOMED CT Concept", "SNOMED RT+CTV3")
        branches: list[list[tuple[str, tuple[str, ...]]]] = []
        for top, label, tags, _ in BRANCHES:
            self.concept(top, label, tags[0])
            self.link(top, ROOT)
            branches.append([(top, ())])
        for _ in range(concepts - len(BRANCHES) - 1):
            [at] = rng.choices(range(len(BRANCHES)), [branch[3] for branch in BRANCHES])
            branch, tag = branches[at], rng.choice(BRANCHES[at][2])
            parents = dict(rng.choices(branch, k=rng.choice((1, 1, 1, 2, 2, 3))))
            concept, name = next(self.ids["concept"]), self.refine(next(iter(parents.values())))
            self.concept(concept, " ".join(name).capitalize(), tag)
            for synonym in self.synonyms(name):
                self.text(concept, rf2.SYNONYM, synonym, preferred=False)
            for parent in parents:
                self.link(concept, parent)
            for _ in range(rng.randrange(4)):
                self.link(concept, rng.choice(branches[2])[0], FINDING_SITE, active=rng.random() < 0.7)
            if rng.random() < 0.04:
                definition = f"A {' '.join(name)} with {' '.join(self.refine(name))}."
                self.text(concept, rf2.DEFINITION, definition, preferred=True)
            if rng.random() < 0.3:
                self.retire(concept, " ".join(name).capitalize(), tag, next(iter(parents)))
            branch.append((concept, name))

    def retire(self, successor: str, name: str, tag: str, parent: str) -> None:
        """Adds the history that a real snapshot carries: an inactive concept, link and description."""
        old = next(self.ids["concept"])
        self.concept(old, f"{name} NOS", tag, active=False)
        self.link(old, parent, active=False)
        self.member("association", self.rng.choice((*rf2.REPLACEMENTS, rf2.SUGGESTIONS[0])), old, successor)
        self.text(successor, rf2.SYNONYM, f"{name}, unspecified", preferred=False, active=False)


def sctids(partition: str) -> Iterator[str]:
    for item in count(10_000_000):
        yield f"{item}{partition}{verhoeff_digit(f'{item}{partition}')}"


def write_release(out: Path, concepts: int = 370_000, names: int = 1_000_000, seed: int = 0) -> None:
    """`names` counts the distinct names of active concepts, and is met the better the larger the release is."""
    with ExitStack() as stack:
        Release(out, stack, concepts, names, seed).write(concepts)


def measure(release: Path) -> None:
    start = time.process_time()
    concepts = read_ontology(release).concepts.values()
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    inactive = Counter(concept.obsolete for concept in concepts)
    names = sum(1 + len(concept.synonyms) for concept in concepts if not concept.obsolete)
    print(f"{inactive[False]:,} active and {inactive[True]:,} inactive concepts, {names:,} distinct names")
    print(f"read in {seconds:.1f} CPU-seconds with a peak of {peak:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--concepts", type=int, default=370_000, help="active concepts")
    parser.add_argument("--names", type=int, help="distinct names (default: 2.7 for each concept)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--read", action="store_true", help="measure the reader on the release in OUT")
    args = parser.parse_args()
    if args.read:
        measure(args.out)
    else:
        write_release(args.out, args.concepts, args.names or args.concepts * 100 // 37, args.seed)


if __name__ == "__main__":
    main()
