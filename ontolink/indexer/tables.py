"""The arrays that describe an index's words, names and concepts to the compiled parts of the linker."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ontolink.arrays import ragged
from ontolink.indexer.bloom import bag_keys, build_bloom
from ontolink.indexer.names import Kind, Name, Words
from ontolink.indexer.ngrams import directions, word_vectors
from ontolink.indexer.ontology import Ontology
from ontolink.indexer.profile import annotation_counts
from ontolink.language import Language

# Columns of `Tables.stem_traits`.
SPREAD = 0  # log of the number of concepts that use the stem
BEST_SHARE = 1  # the most of a name's weight that it ever carries
MEAN_SHARE = 2
HEADNESS = 3  # from -1 if it only ever opens a name, as adjectives do, to 1 if it only ever closes one
INSIDE = 4  # from -1 if labels never cover it, to 1 if they always do; 0 if the labelled notes lack it

# Columns of `Tables.concept_traits`.
DEPTH = 0
BREADTH = 1  # log of the number of descendants
USES = 2  # log of the number of annotations, and -1 in an ontology that has none
LABELLED = 3  # log of the number of labels in the labelled notes, and -1 in an index that has seen none
WORDINGS = 4  # log of the number of names

# Columns of `Tables.name_traits`: logs of how often the labelled notes had the wording.
RIGHT = 0  # labelled with this concept
WRONG = 1  # not labelled so


class Tables(NamedTuple):
    """Each is a file of the index. A pair `x_offsets` and `x` is a list of lists."""

    word_direction: np.ndarray
    word_weight: np.ndarray
    word_stem: np.ndarray
    stem_traits: np.ndarray
    name_offsets: np.ndarray
    name_words: np.ndarray
    name_concept: np.ndarray
    name_kind: np.ndarray
    name_cased: np.ndarray
    name_traits: np.ndarray
    concept_traits: np.ndarray
    ancestor_offsets: np.ndarray
    ancestors: np.ndarray
    bloom: np.ndarray


TABLE_FILES = {name: f"{name}.npy" for name in Tables._fields} | {"bloom": "facts.npy"}


@dataclass
class LabelStatistics:
    """What labelled notes taught. It speaks of IDs and phrases, so it can move to another release.

    Attributes:
        phrases: For each concept, how often each phrase was labelled with it.
        occurrences: How often each wording that is a name stood in the notes, labelled or not.
        words: For each word of a name, how often it stood inside a labelled span, and outside one.
    """

    phrases: dict[str, dict[str, int]] = field(default_factory=dict)
    occurrences: dict[str, int] = field(default_factory=dict)
    words: dict[str, list[int]] = field(default_factory=dict)

    def __add__(self, other: "LabelStatistics") -> "LabelStatistics":
        phrases = {
            concept_id: dict(Counter(self.phrases.get(concept_id)) + Counter(other.phrases.get(concept_id)))
            for concept_id in self.phrases | other.phrases
        }
        words = {
            word: [a + b for a, b in zip(self.words.get(word, (0, 0)), other.words.get(word, (0, 0)), strict=True)]
            for word in self.words | other.words
        }
        return LabelStatistics(phrases, dict(Counter(self.occurrences) + Counter(other.occurrences)), words)

    def label_counts(self, ids: Sequence[str]) -> np.ndarray:
        """How often each of these concepts was labelled."""
        return np.array([sum(self.phrases.get(concept_id, {}).values()) for concept_id in ids])

    def pairs(self) -> list[tuple[str, str]]:
        return [(concept_id, phrase) for concept_id, phrases in self.phrases.items() for phrase in phrases if phrase]


def concept_tables(ontology: Ontology, ids: Sequence[str]) -> tuple[np.ndarray, list[list[int]], np.ndarray]:
    """Each concept's traits, its sorted ancestors, and its place in a walk that keeps siblings together."""
    number = {concept_id: i for i, concept_id in enumerate(ids)}
    parents = [[number[p] for p in ontology.concepts[c].parents if p in number] for c in ids]
    ancestors = [sorted(number[a] for a in ontology.ancestors(c) if a in number) for c in ids]
    paths: list[tuple[int, ...]] = [()] * len(ids)
    for i in sorted(range(len(ids)), key=lambda i: len(ancestors[i])):
        paths[i] = (*min((paths[p] for p in parents[i]), key=len, default=()), i)
    counts = annotation_counts(ontology)
    traits = np.zeros((len(ids), 5), np.float32)
    traits[:, DEPTH] = [min(len(path), 10) for path in paths]
    traits[:, BREADTH] = np.log1p(np.bincount(ragged(ancestors).items, minlength=len(ids)))
    traits[:, USES] = np.log1p([counts[c] for c in ids]) if counts else -1
    return traits, ancestors, np.argsort(sorted(range(len(ids)), key=paths.__getitem__))


def make_tables(
    ids: Sequence[str],
    names: Sequence[Name],
    table: np.ndarray,
    swaps: Mapping[Words, Sequence[Words]],
    traits: np.ndarray,
    ancestors: Sequence[Sequence[int]],
    lessons: LabelStatistics,
    language: Language,
) -> tuple[Tables, list[str]]:
    """The tables, and the stems in the order of their numbers."""
    single = {old[0]: [new[0] for new in news if len(new) == 1] for old, news in swaps.items() if len(old) == 1}
    words = sorted({word for name in names for word in name.words} | single.keys())
    word_number = {word: i for i, word in enumerate(words)}
    roots = [language.stem(word) for word in words]
    stem_number = {root: i for i, root in enumerate(dict.fromkeys(roots))}
    word_stem = np.array([stem_number[root] for root in roots], np.int32)
    stem_of = dict(zip(words, word_stem.tolist(), strict=True))
    direction, weight = directions(word_vectors(table, words, roots))
    name_words = ragged([[word_number[word] for word in name.words] for name in names])
    name_concept = np.array([name.concept for name in names], np.int32)
    name_kind = np.array([name.kind for name in names], np.int8)

    substitutes: list[dict[int, None]] = [{} for _ in stem_number]
    for old, news in single.items():
        substitutes[stem_of[old]].update((stem_of[new], None) for new in news if new in stem_of)
    spelled = [[stem_of[word] for word in name.words] for name in names]
    pooled: list[dict[int, None]] = [{} for _ in ids]
    defined: list[list[int]] = [[] for _ in ids]
    for name, stems in zip(names, spelled, strict=True):
        if name.kind == Kind.DEFINITION:
            defined[name.concept] = stems
        else:
            pooled[name.concept].update(dict.fromkeys(stems))
    widened = [[*dict.fromkeys([*stems, *(new for old in stems for new in substitutes[old])])] for stems in pooled]
    depth = traits[:, DEPTH].tolist()
    inherited = [[s for a in above if depth[a] >= depth[i] - 1 for s in pooled[a]] for i, above in enumerate(ancestors)]
    proper = [stems for name, stems in zip(names, spelled, strict=True) if name.kind != Kind.DEFINITION]
    bloom = build_bloom(*(ragged(lists) for lists in (proper, pooled, widened, defined, inherited, substitutes)))

    lengths = np.diff(name_words.offsets)
    energy = np.square(weight[name_words.items])
    share = energy / np.repeat(np.add.reduceat(energy, name_words.offsets[:-1]), lengths)
    counted = np.repeat(name_kind != Kind.DEFINITION, lengths)
    used, share = word_stem[name_words.items][counted], share[counted]
    stem_traits = np.zeros((len(stem_number), 5), np.float32)
    stem_traits[:, SPREAD] = np.log1p(np.bincount(ragged(widened).items, minlength=len(stem_number)))
    np.maximum.at(stem_traits[:, BEST_SHARE], used, share)
    stem_traits[:, MEAN_SHARE] = np.bincount(used, share, len(stem_number)) / (
        np.bincount(used, minlength=len(stem_number)) + 0.1
    )
    longer = (lengths > 1) & (name_kind != Kind.DEFINITION)
    opens, closes = (
        np.bincount(word_stem[name_words.items[ends[longer]]], minlength=len(stem_number))
        for ends in (name_words.offsets[:-1], name_words.offsets[1:] - 1)
    )
    stem_traits[:, HEADNESS] = (closes - opens) / (closes + opens + 2)
    placed = np.zeros((len(stem_number), 2))
    for word, counts in lessons.words.items():
        if (number := stem_number.get(language.stem(word))) is not None:
            placed[number] += counts
    stem_traits[:, INSIDE] = (placed[:, 0] - placed[:, 1]) / (placed.sum(axis=1) + 1)

    traits = traits.copy()
    traits[:, WORDINGS] = np.log1p(np.bincount(name_concept, minlength=len(ids)))
    traits[:, LABELLED] = np.log1p(lessons.label_counts(ids)) if lessons.phrases else -1
    return Tables(
        direction,
        weight,
        word_stem,
        stem_traits,
        *name_words,
        name_concept,
        name_kind,
        np.array([name.cased for name in names]),
        _track_records(ids, name_concept, bag_keys(*ragged(spelled)), stem_number, lessons, language),
        traits,
        *ragged(ancestors),
        bloom,
    ), list(stem_number)


def _track_records(
    ids: Sequence[str],
    concepts: np.ndarray,
    bags: np.ndarray,
    stem_number: Mapping[str, int],
    lessons: LabelStatistics,
    language: Language,
) -> np.ndarray:
    def key(phrase: str) -> int:
        stems = [stem_number.get(language.stem(word), -1) for word in language.content_words(phrase)]
        return int(bag_keys(*ragged([stems]))[0])

    if not lessons.phrases:
        return np.zeros((len(bags), 2), np.float32)
    right: Counter[tuple[str, int]] = Counter()
    for concept_id, phrase in lessons.pairs():
        right[concept_id, key(phrase)] += lessons.phrases[concept_id][phrase]
    seen: Counter[int] = Counter()
    for phrase, count in lessons.occurrences.items():
        seen[key(phrase)] += count
    hits = np.array([right[ids[c], bag] for c, bag in zip(concepts.tolist(), bags.tolist(), strict=True)])
    misses = np.maximum(np.array([seen[bag] for bag in bags.tolist()]) - hits, 0)
    return np.log1p(np.stack([hits, misses], axis=1)).astype(np.float32)
