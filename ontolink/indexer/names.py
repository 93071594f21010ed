"""The rows that an index searches: every wording of every linkable concept."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from ontolink.indexer.ontology import Concept, Ontology
from ontolink.indexer.profile import misleading_synonyms, written_phrases
from ontolink.language import Language
from ontolink.language.words import is_abbreviation

MAX_NAME_WORDS = 24
_SENTENCE_END = re.compile(r"\.\s")
_EITHER = re.compile(r"\b([A-Za-z]{5,})/([A-Za-z]{5,})\b(?=.* )")

Words = tuple[str, ...]


class Kind(IntEnum):
    """Where a name comes from. Of two rows with the same words and concept, the earlier kind is kept."""

    LABEL = 0
    EXACT = 1
    LOOSE = 2  # a related, broad or narrow synonym, or one reading of a name with a slash
    WRITTEN = 3  # shipped with the package
    LEARNED = 4  # from the user's labelled notes
    DEFINITION = 5


class Name(NamedTuple):
    """`concept` is a position in the index's IDs. A `cased` name is an abbreviation, and matches only capitals."""

    concept: int
    kind: Kind
    text: str
    words: Words
    cased: bool


def collect_names(
    ontology: Ontology, ids: Sequence[str], language: Language, learned: Iterable[tuple[str, str]] = ()
) -> list[Name]:
    """All names of the concepts `ids`, grouped by concept. `learned` holds pairs of an ID and a phrase."""
    stem = lru_cache(2**17)(language.stem)

    def bag(text: str) -> Words:
        return tuple(sorted(map(stem, language.content_words(text))))

    extra: dict[str, list[tuple[Kind, str]]] = defaultdict(list)
    misleading = misleading_synonyms(ontology)
    own = {c: list(_own(concept, misleading.get(c, ()))) for c, concept in ontology.concepts.items()}
    made = [(Kind.WRITTEN, *pair) for pair in written_phrases(ontology)]
    made += [(Kind.LOOSE, c, form) for c in ids for _, text in own[c] for form in _alternatives(text)]
    wanted = {bag(phrase) for _, _, phrase in made}
    live = (text for c, concept in ontology.concepts.items() if not concept.obsolete for _, text in own[c])
    taken = wanted.intersection(map(bag, live))
    for kind, concept_id, phrase in made:
        if bag(phrase) not in taken:  # this release's own names come first
            extra[concept_id].append((kind, phrase))
    for concept_id, phrase in learned:
        extra[concept_id].append((Kind.LEARNED, phrase))
    names = []
    for number, concept_id in enumerate(ids):
        concept = ontology.concepts[concept_id]
        definition = (Kind.DEFINITION, _SENTENCE_END.split(concept.definition, maxsplit=1)[0])
        seen: set[Words] = {()}
        for kind, text in sorted([*own[concept_id], *extra.get(concept_id, ()), definition]):
            words = tuple(language.content_words(text)[:MAX_NAME_WORDS])
            if (key := tuple(sorted(words))) not in seen:
                seen.add(key)
                names.append(Name(number, kind, " ".join(text.split()), words, is_abbreviation(text)))
    return names


def substitutions(names: Sequence[Name], language: Language) -> dict[Words, list[Words]]:
    """What may stand for a word or short phrase.

    Besides the shipped groups, these are the pairs of words that are all that differs between two synonyms, in
    several concepts and in a fair share of the rarer word's uses.
    """
    swaps: Counter[tuple[str, str]] = Counter()
    uses: Counter[str] = Counter()
    for group in by_concept(name for name in names if name.kind <= Kind.EXACT):
        bags = [set(name.words) for name in group[:12]]
        uses.update(set().union(*bags))
        differences = ((a - b, b - a) for a in bags for b in bags if len(a) == len(b) > 1)
        swaps.update({(old.pop(), new.pop()) for old, new in differences if len(old) == len(new) == 1})
    found: dict[Words, dict[Words, None]] = defaultdict(dict)
    for (old, new), count in sorted(swaps.items()):
        if count >= 3 and count >= 0.25 * min(uses[old], uses[new]) and count >= 0.02 * max(uses[old], uses[new]):
            found[(old,)][(new,)] = None
    for phrases in language.wording_groups:
        for phrase in phrases:
            found[phrase].update(dict.fromkeys(other for other in phrases if other != phrase))
    return {phrase: list(others) for phrase, others in found.items() if others}


def by_concept(names: Iterable[Name]) -> list[list[Name]]:
    groups = defaultdict(list)
    for name in names:
        groups[name.concept].append(name)
    return list(groups.values())


def _own(concept: Concept, left_out: Collection[str]) -> Iterator[tuple[Kind, str]]:
    yield Kind.LABEL, concept.label
    for synonym in concept.synonyms:
        exact = synonym.scope == "EXACT" and synonym.type != "obsolete_synonym"
        if synonym.text not in left_out:
            yield Kind.EXACT if exact else Kind.LOOSE, synonym.text


def _alternatives(name: str) -> list[str]:
    """Each reading of a name such as "Absent/small thumb"."""
    either = _EITHER.search(name) if "/" in name else None
    return [name[: either.start()] + word + name[either.end() :] for word in either.groups()] if either else []
