"""The label statistics that ship for HPO, and the repair of labels that they need."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ontolink.indexer.index import Index
from ontolink.indexer.names import Kind
from ontolink.indexer.tables import LabelStatistics
from ontolink.records import Note, text_at
from ontolink.text.abbreviations import load_table
from ontolink.training.label_statistics import label_statistics

_MOST_WORDS, _LEAST_SHARE = 5, 0.4


def with_repeats(note: Note) -> Note:
    """Label the later uses of a labelled phrase, where all of its concept's labels in the note agree."""
    verdicts, labels = defaultdict(set), list(note.mentions)
    for label in labels:
        verdicts[label.concept_id].add((label.status, label.subject))
    for label in sorted(note.mentions, key=lambda label: -len(text_at(note.text, label.spans))):
        words = re.escape(text_at(note.text, label.spans))
        for match in re.finditer(rf"\b{words}\b", note.text, re.IGNORECASE) if len(words) > 2 else ():
            free = all(b <= match.start() or match.end() <= a for other in labels for a, b in other.spans)
            if free and verdicts[label.concept_id] == {("present", "patient")}:
                labels.append(replace(label, spans=(match.span(),)))
    return replace(note, mentions=tuple(labels))


def shippable(notes: Sequence[Note], index: Index) -> LabelStatistics:
    """Statistics in which a phrase is a name only if it is short, no value, and mostly means that one concept."""
    lessons, language = label_statistics(notes, index), index.language

    def bag(phrase: str) -> tuple[str, ...]:
        return tuple(sorted(map(language.stem, language.content_words(phrase))))

    abbreviations = {form.lower() for form in load_table(index.manifest["ontology"]).forms}
    owners, seen, meant = defaultdict(set), Counter(), Counter()
    for name, concept, kind in zip(index.names, index.tables.name_concept, index.tables.name_kind, strict=True):
        owners[bag(name)] |= {index.ids[concept]} if kind in (Kind.LABEL, Kind.EXACT, Kind.WRITTEN) else set()
    for phrase, count in lessons.occurrences.items():
        seen[bag(phrase)] += count
    for concept_id, phrase in lessons.pairs():
        meant[concept_id, bag(phrase)] += lessons.phrases[concept_id][phrase]

    def is_name(concept_id: str, phrase: str) -> bool:
        key = bag(phrase)
        if owners[key]:
            return concept_id in owners[key]
        plain = (
            len(key) <= _MOST_WORDS
            and not re.search(r"\b\d|[<>:;()]", phrase)
            and len(phrase) > 2
            and phrase.lower() not in abbreviations
        )
        return plain and meant[concept_id, key] >= _LEAST_SHARE * seen[key]

    phrases: dict[str, Counter[str]] = defaultdict(Counter)
    for concept_id, counts in sorted(lessons.phrases.items()):
        for phrase, count in sorted(counts.items()):
            phrases[concept_id][phrase if is_name(concept_id, phrase) else ""] += count
    names = {bag(phrase) for phrase in (*index.names, *(phrase for own in phrases.values() for phrase in own))}
    occurrences = {phrase: count for phrase, count in sorted(lessons.occurrences.items()) if bag(phrase) in names}
    return LabelStatistics(dict(phrases), occurrences, dict(sorted(lessons.words.items())))
