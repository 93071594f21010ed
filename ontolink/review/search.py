"""Search for someone who is still typing: by ID, by the starts of words, and by meaning."""

import heapq
import re
from functools import cached_property

from ontolink.linker.linker import Linker
from ontolink.records import Candidate
from ontolink.servers.concepts import look_up

_NUMBER = re.compile(r"(?:[A-Za-z]+[:_] ?)?(\d{1,20})")
"""An ID without its prefix or its zeros."""

_RESULTS = 30
_COMPLETIONS = 15
_NEAR = 0.9
"""Names at least this similar come before those that only start like the phrase."""


class Search:
    def __init__(self, linker: Linker) -> None:
        self._linker, self._index = linker, linker.index

    def __call__(self, phrase: str) -> list[Candidate]:
        if concept := look_up(self._index, phrase):
            return [Candidate(concept.concept_id, concept.label, concept.label, 1.0)]
        if number := _NUMBER.fullmatch(phrase):
            ending = re.compile(rf"(?<!\d)0*{int(number[1])}$").search
            pairs = zip(self._index.ids, self._index.labels, strict=True)
            if numbered := [Candidate(id, label, label, 1.0) for id, label in pairs if ending(id)]:
                return numbered[:_RESULTS]
        nearest = self._linker.search(phrase, _RESULTS)
        found: dict[str, Candidate] = {}
        for each in (*(near for near in nearest if near.score >= _NEAR), *self._completions(phrase), *nearest):
            found.setdefault(each.concept_id, each)
        return list(found.values())[:_RESULTS]

    @cached_property
    def _names(self) -> list[str]:
        return [name.lower() for name in self._index.names]

    def _completions(self, phrase: str) -> list[Candidate]:
        """The shortest names that have a word starting with each word of the phrase."""
        index, names = self._index, self._names
        words = sorted(set(re.findall(r"\w+", phrase.lower())), key=len, reverse=True)
        rows = [row for row, name in enumerate(names) if words[0] in name] if words else []
        for word in words:
            starts = re.compile(rf"\b{word}").search
            rows = [row for row in rows if starts(names[row])]
        shortest = heapq.nsmallest(_COMPLETIONS, rows, key=lambda row: len(names[row]))
        concepts = index.tables.name_concept[shortest].tolist()
        return [
            Candidate(index.ids[concept], index.labels[concept], index.names[row], 0.0)
            for row, concept in zip(shortest, concepts, strict=True)
        ]
