"""The wording that labelled notes teach: their phrases, and which names and words their labels pass over."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from ontolink.indexer.index import Index
from ontolink.indexer.tables import LabelStatistics
from ontolink.records import Note, text_at

_MOST_WORDS = 10


def label_statistics(notes: Sequence[Note], index: Index) -> LabelStatistics:
    """The index's own statistics, with those of the notes added."""
    content_words = index.language.content_words
    phrases: dict[str, Counter[str]] = defaultdict(Counter)
    for taught_id, counts in index.lessons.phrases.items():
        phrases[taught_id].update(counts)
    labelled = []
    for note in notes:
        meanings = Counter(spans for spans, _ in {(mention.spans, mention.concept_id) for mention in note.mentions})
        for mention in note.mentions:
            concept_id = mention.concept_id and index.ontology.resolve(mention.concept_id)
            # The span of an absent finding may be a normal one ("intact palate"), which is no name for it.
            if concept_id and concept_id in index.numbers and mention.status != "absent":
                phrase = " ".join(text_at(note.text, mention.spans).encode(errors="replace").decode().split())
                labelled.append(content_words(phrase))
                is_name = meanings[mention.spans] == 1 and 0 < len(labelled[-1]) <= _MOST_WORDS and not mention.optional
                phrases[concept_id][phrase if is_name else ""] += 1
    unlabelled = [content_words(stretch) for note in notes for stretch in _unlabelled(note)]

    stem_of = cache(index.language.stem)

    def bag(words: Sequence[str]) -> tuple[str, ...]:
        return tuple(sorted(map(stem_of, words)))

    wordings = (*index.names, *(phrase for counts in phrases.values() for phrase in counts))
    names = {bag(content_words(wording)): wording for wording in wordings}
    windows = (
        words[at:end]
        for words in unlabelled
        for at in range(len(words))
        for end in range(at + 1, min(at + _MOST_WORDS, len(words)) + 1)
    )
    occurrences = Counter(index.lessons.occurrences)
    for stretches in labelled, windows:
        occurrences.update(names[key] for key in map(bag, stretches) if key and key in names)
    stems = {root for key in names for root in key}
    places = defaultdict(lambda: [0, 0], {word: list(counts) for word, counts in index.lessons.words.items()})
    for side, stretches in enumerate((labelled, unlabelled)):
        for word in (word for words in stretches for word in words if stem_of(word) in stems):
            places[word][side] += 1
    return LabelStatistics(
        {concept_id: dict(counts) for concept_id, counts in phrases.items()}, dict(occurrences), dict(places)
    )


def _unlabelled(note: Note) -> Iterator[str]:
    """The stretches between a note's labels. Where a label has no span, nothing is known to be outside it."""
    if all(mention.spans for mention in note.mentions):
        at = 0
        for start, end in sorted(span for mention in note.mentions for span in mention.spans):
            yield note.text[at:start]
            at = max(at, end)
        yield note.text[at:]
