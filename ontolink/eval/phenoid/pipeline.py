"""Training PhenoID on labelled notes, and linking with it."""

import random
from collections.abc import Sequence
from dataclasses import replace

import torch

from ontolink.errors import InputError
from ontolink.eval.metrics.pairs import Rules, concept_of
from ontolink.eval.passages import around
from ontolink.eval.phenoid.classifier import Classifier, Phrase
from ontolink.eval.phenoid.options import PhenoIdOptions
from ontolink.eval.phenoid.schemas import SCHEMAS
from ontolink.eval.phenoid.tagger import Tagger
from ontolink.indexer.index import Index
from ontolink.records import Candidate, Mention, Note, Span, text_at

CONTEXT_CHARS = 80
CANDIDATES = 5


class PhenoId:
    """Trains when it is made. Mentions that do not count under `rules`, normal findings, teach "not a finding"."""

    def __init__(self, training: Sequence[Note], index: Index, rules: Rules, options: PhenoIdOptions) -> None:
        self._index = index
        torch.manual_seed(options.seed)
        draw, nothing = random.Random(options.seed), len(index.ids)
        spans, phrases = [], []
        self.trained_ids: set[str] = set()
        for note in training:
            labelled = [m for m in rules.resolved(note.mentions) if m.spans and m.concept_id in index.numbers]
            findings = rules.counted(labelled)
            pieces = SCHEMAS[options.schema](note.text, findings)
            spans.append([piece.span for piece in pieces])
            phrases += [_phrase(note, (p.span,), index.numbers.get(p.concept_id or "", nothing)) for p in pieces]
            phrases += [_phrase(note, mention.spans, nothing) for mention in labelled if mention not in findings]
            self.trained_ids.update(map(concept_of, findings))
        if not any(spans):
            raise InputError("PhenoID needs training notes whose mentions have spans and concepts of the index.")
        self._tagger = Tagger(options.encoder)
        self._tagger.fit([note.text for note in training], spans, options.epochs, draw)
        names = [
            Phrase(name, target=number)
            for number, concept in enumerate(index.ontology.concepts[concept_id] for concept_id in index.ids)
            for name in (concept.label, *(synonym.text for synonym in concept.synonyms))
        ]
        self._classifier = Classifier(options.encoder, index.labels)
        self._classifier.fit(phrases, names, options.names, options.epochs, draw)

    def link(self, notes: Sequence[Note], given_spans: bool = False) -> list[Note]:
        """A given span always gets a concept. One that the tagger found is dropped if it is "not a finding"."""
        if given_spans:
            found = [[mention.spans for mention in note.mentions] for note in notes]
        else:
            found = [[(span,) for span in spans] for spans in self._tagger.spans([note.text for note in notes])]
        phrases = [_phrase(note, spans) for note, places in zip(notes, found, strict=True) for spans in places]
        rankings = iter(self._classifier.rank(phrases, CANDIDATES + 1))
        ids, labels = self._index.ids, self._index.labels
        linked = []
        for note, places in zip(notes, found, strict=True):
            mentions = []
            for spans, ranking in zip(places, rankings, strict=False):
                ranked = tuple(Candidate(ids[c], labels[c], labels[c], p) for c, p in ranking if c < len(ids))
                if given_spans or ranking[0][0] < len(ids):
                    best = Mention(ranked[0].concept_id, ranked[0].label, spans, text_at(note.text, spans))
                    mentions.append(replace(best, score=ranked[0].score, candidates=ranked[:CANDIDATES]))
            linked.append(replace(note, mentions=tuple(mentions)))
        return linked


def _phrase(note: Note, spans: tuple[Span, ...], target: int = 0) -> Phrase:
    return Phrase(text_at(note.text, spans), around(note.text, spans, CONTEXT_CHARS), target)
