"""The wording that labelled notes teach: their phrases, and how often each name stands there."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache

from ontolink.indexer.index import Index
from ontolink.indexer.tables import Lessons
from ontolink.indexer.words import content_words, stem
from ontolink.records import Note, text_at

_MOST_WORDS = 10


def lessons_from(notes: Sequence[Note], index: Index) -> Lessons:
    """The index's own lessons, with those of the notes added."""
    phrases: dict[str, Counter[str]] = defaultdict(Counter)
    for taught_id, counts in index.lessons.phrases.items():
        phrases[taught_id].update(counts)
    for note in notes:
        for mention in note.mentions:
            concept_id = mention.concept_id and index.ontology.resolve(mention.concept_id)
            if concept_id and concept_id in index.numbers:
                phrase = " ".join(text_at(note.text, mention.spans).encode(errors="replace").decode().split())
                words = content_words(phrase)
                # The span of an absent finding may be a normal one ("intact palate"), which is no name for it.
                if mention.status != "absent":
                    phrases[concept_id][phrase if 0 < len(words) <= _MOST_WORDS else ""] += 1
    stem_of = cache(stem)
    wordings = (*index.names, *(phrase for counts in phrases.values() for phrase in counts))
    names = {tuple(sorted(map(stem_of, content_words(wording)))): wording for wording in wordings}
    occurrences = Counter(index.lessons.occurrences)
    for note in notes:
        text = list(note.text)
        for start, end in (span for mention in note.mentions if mention.status == "absent" for span in mention.spans):
            text[start:end] = " " * len(text[start:end])
        stems = [stem_of(word) for word in content_words("".join(text))]
        for size in range(1, _MOST_WORDS + 1):
            windows = (tuple(sorted(stems[at : at + size])) for at in range(len(stems) - size + 1))
            occurrences.update(names[window] for window in windows if window in names)
    return Lessons({concept_id: dict(counts) for concept_id, counts in phrases.items()}, dict(occurrences))
