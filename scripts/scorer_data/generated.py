"""Sentences made from an index's own names, so that their labels are complete and right.

Real labels leave findings out, and have few of each rare construction. These teach the scorer that a plain name is
a mention, that the longest name wins, and how words are shared in lists.
"""

import random
from collections import defaultdict

import numpy as np

from ontolink.indexer.index import Index
from ontolink.indexer.names import Kind
from ontolink.indexer.tables import USES
from ontolink.language import ENGLISH
from ontolink.records import Note
from scripts.scorer_data.written import parse

_FRAMES = (
    "{}.",
    "{}",
    "She has {}.",
    "He was noted to have {} at the age of 3 years.",
    "Examination showed {}.",
    "Features include {}.",
    "The disorder is characterized by {}.",
    "No {}.",
    "Denies {} at present.",
    "No {} but has been tired.",
    "{}: yes",
    "{}: none",
    "Mother has {}.",
    "Watch for {} and return if needed.",
    "There is {} on both occasions.",
    "History of {}, followed in clinic.",
    "Assessment: {}",
    "{} was reported in two patients.",
    "Her brother had {}, but is doing well.",
)
_SHARED_HEAD = (
    "{a}, {b} {x}",
    "{a} and {b} {x}",
    "{a} {b} {x}",
    "the {x} is {a} and {b}",
    "{x} {a}, {b}",
    "{x}: {a} and {b}",
)
_REPORTS = (
    "{organ} ultrasound shows {rest}.",
    "{organ} biopsy was done last week and revealed {rest}.",
    "{organ} MRI: {rest}.",
    "MRI {organ} demonstrated marked {rest}.",
    "{organ} imaging\nFindings: there is {rest}.",
    "{organ} scan was repeated. It showed {rest}.",
)
_ORGANS = {
    *("renal", "kidney", "hepatic", "liver", "cerebral", "brain", "cardiac", "pulmonary", "lung", "thyroid", "muscle"),
    *("pancreatic", "adrenal", "ovarian", "testicular", "splenic", "retinal", "pituitary", "bladder", "spinal", "bone"),
}
_QUALIFIERS = ("", "", "", "", "", "marked ", "slight ", "new ", "known ", "possible ")


def generated_notes(index: Index, count: int, seed: int = 0) -> list[Note]:
    draw, tables = random.Random(seed), index.tables
    owners = defaultdict(set)
    for name, concept in zip(index.names, tables.name_concept, strict=True):
        owners[frozenset(ENGLISH.content_words(name))].add(concept)
    names, weights = {}, []
    for name, concept, kind in zip(index.names, tables.name_concept, tables.name_kind, strict=True):
        words = name.lower().split()
        plain = (
            len(words) <= 6
            and "".join(words).replace("-", "").isalnum()
            and not name.isupper()
            and ENGLISH.word_sets["sides"].isdisjoint(words)
        )
        if (
            kind in (Kind.LABEL, Kind.EXACT, Kind.WRITTEN)
            and plain
            and len(owners[frozenset(ENGLISH.content_words(name))]) == 1
            and name.lower() not in names
        ):
            names[name.lower()] = index.ids[concept]
            weights.append((1 + max(tables.concept_traits[concept, USES], 0)) ** 3 / len(words) ** 2)
    by_head, by_first = defaultdict(list), defaultdict(list)
    for name in names:
        first, _, head = name.partition(" ")
        if head and len(head.split()) <= 2 and not head.startswith(("of ", "and ")):
            by_head[head].append(first)
            by_first[first].append(head)
    adjectives = {
        first for first, heads in by_first.items() if len(heads) >= 25 and not first.endswith(("al", "ar", "ary"))
    }
    pool, cumulative = list(names), np.cumsum(weights).tolist()

    def shared(name: str) -> str | None:
        first, _, head = name.partition(" ")
        if first not in adjectives or head not in by_head:
            return None
        one, form = f"{names[name]}#a", draw.random()
        if form < 0.2:
            return f"[{head}|{one}] {draw.choice(('is', 'was', 'appears', 'is quite'))} [{first}|{one}]"
        if form < 0.7:
            others = [f"{other} {head}" for other in by_head[head] if other in adjectives]
        else:
            others = [f"{first} {other}" for other in by_first[first] if other in by_head]
        if not (others := [other for other in others if names[other] != names[name]]):
            return None
        other = draw.choice(others)
        two, (second, tail) = f"{names[other]}#b", other.split(" ", 1)
        if form >= 0.7:
            return f"[{first}|{one},{two}] [{head}|{one}] and [{tail}|{two}]"
        return draw.choice(_SHARED_HEAD).format(a=f"[{first}|{one}]", b=f"[{second}|{two}]", x=f"[{head}|{one},{two}]")

    def report(name: str) -> str:
        organ, rest = (f"[{words}|{names[name]}#a]" for words in name.split(" ", 1))
        return draw.choice(_REPORTS).format(organ=organ, rest=rest)

    reported = [f"{organ} {rest}" for organ in sorted(_ORGANS) for rest in by_first.get(organ, ()) if rest in names]
    chosen = draw.sample(reported, min(len(reported), count // 12))
    notes = [parse(f"generated-{seed}-{name}", report(name)) for name in chosen]
    for number in range(count):
        chosen = draw.choices(pool, cum_weights=cumulative, k=draw.choice((1, 1, 2, 2, 3, 5)))
        items = [f"{draw.choice(_QUALIFIERS)}[{name}|{names[name]}]" for name in chosen]
        if draw.random() < 0.5:
            tries = (shared(name) for name in draw.choices(pool, cum_weights=cumulative, k=40))
            items[draw.randrange(len(items))] = next(filter(None, tries), items[0])
        listed = draw.choice((", ", ", ", "; ")).join(items[:-1]) + draw.choice((" and ", ", and ", ", ")) * (
            len(items) > 1
        )
        notes.append(parse(f"generated-{seed}-{number}", draw.choice(_FRAMES).format(listed + items[-1])))
    return notes
