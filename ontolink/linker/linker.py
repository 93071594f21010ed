"""The linker: notes in, mentions out."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ontolink import __version__
from ontolink.errors import InputError
from ontolink.indexer.default import open_index
from ontolink.indexer.index import CLASSIFIER
from ontolink.linker.assessment import Assessment
from ontolink.linker.checks import MAX_SEARCH_RESULTS, checked_note, checked_phrase, language_fault
from ontolink.linker.classifier import LEAST_SCORE, Classifier
from ontolink.linker.mentions import found_mentions, given_mentions
from ontolink.linker.models import model_for, reader_for
from ontolink.linker.nested import nested_rows
from ontolink.linker.settings import Settings
from ontolink.linker.statements import Statements
from ontolink.linker.warmup import compile_in_background
from ontolink.llm.base import Model
from ontolink.llm.extraction import propose_spans
from ontolink.records import Candidate, Mention, Note, Span
from ontolink.rerank.base import Reranker
from ontolink.rerank.llm_vote import LlmVote
from ontolink.rerank.reading import Reading
from ontolink.rerank.reliability import Reliability, reliability_of
from ontolink.scoring.batch import ScoredBatch
from ontolink.scoring.candidates import nearest_concepts
from ontolink.scoring.cascade import USUAL, Cascade
from ontolink.scoring.scorer import outdated
from ontolink.text.markup import Shown, shown_text

_BATCH_CHARS = 200_000
_NOTE_CHARS = 50
"""What a note counts for in a batch, besides its text."""

_OUTDATED = (
    "This index's scorer was trained for an earlier release, so the one that ships is used. "
    "Its names, counts, threshold and adapter still apply. Train it again to refit the scorer."
)


class Linker:
    """Finds findings in notes and links each to a live concept of an index.

    Make one and keep it: the index and the model are loaded once. Threads may share it, and take turns.

    Args:
        index: An index folder. None is HPO, built on first use.
        model: A model's name or folder, the base URL of a vLLM server, "none", or an open `Model`.
        **settings: The other fields of `Settings`.

    Attributes:
        usage: Running totals of "mentions", of candidates "read" by the reader and outcomes that it changed
            ("read_changed"), and of questions "asked" of a language model and outcomes that it "changed".
        notices: Things that a user should be told about these settings.
    """

    def __init__(self, index: str | Path | None = None, model: str | Path | Model | None = None, **settings: Any):
        opened = None if model is None or isinstance(model, str | Path) else model
        named = opened.name if opened else None if model is None else str(model)
        self.settings = Settings(None if index is None else str(index), named, **settings)
        self.index = open_index(index, compile_in_background)
        self.usage: Counter[str] = Counter()
        self.notices: list[str] = [_OUTDATED] if outdated(self.index) else []
        self._lock = threading.RLock()
        self._reliabilities: dict[str, Reliability] = {}
        self.model = opened or model_for(self.settings, self.index, self.notices)
        self._own_model = None if opened else self.model
        self._cascade = self._new_cascade(thorough=False)
        self.reader = reader_for(self.settings, self.index)
        self._classifier = Classifier.load(self.index.model_file(CLASSIFIER))
        self._statements = Statements(self.index, self.settings.never_link)
        self._assessment = Assessment(
            0 if self.model or self.settings.nested else LEAST_SCORE, self.settings.skip_sections
        )

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(**asdict(settings))

    def link(self, text: str) -> list[Mention]:
        """The mentions of one note, by their place in it."""
        return self.link_batch([Note("", text)])[0]

    def link_many(self, notes: Iterable[str | Note], given_spans: bool = False) -> Iterator[list[Mention]]:
        """Each note's mentions, lazily and in order. Batches start with one note and grow."""
        if isinstance(notes, str):
            raise InputError("link_many takes several notes. For one, use link.")
        for batch in _batches((note if isinstance(note, Note) else Note("", note) for note in notes), 1):
            yield from self.link_batch(batch, given_spans)

    def link_frame(
        self,
        frame: Any,
        text_column: str | None = None,
        id_column: str | None = None,
        keep_columns: Sequence[str] = (),
    ) -> Any:
        """The mentions of a pandas or Polars frame of notes, as a frame of the same kind with a row for each.

        The columns for the ID, the patient and the date come first, with `keep_columns`, under their own names and
        types. A row whose text is missing is passed over, and so, with a warning, is one in another language.
        """
        from ontolink.linker.frames import link_frame

        return link_frame(self.link_many, self.refusal, frame, text_column, id_column, keep_columns)

    def link_batch(self, notes: Sequence[Note], given_spans: bool = False) -> list[list[Mention]]:
        """Each note's mentions. With `given_spans`, one for each that the note came with, in order."""
        shown = [Shown(checked_note(note, given_spans)) for note in notes]
        notes = [each.note for each in shown]
        for note in () if self.settings.any_language else notes:
            if fault := language_fault(note.text, self.index.language):
                raise InputError(f"note {note.id!r}: {fault}" if note.id else fault)
        with self._lock:
            batches: Iterator[ScoredBatch] = (
                self._scored(batch, given_spans) for batch in _batches(notes, _BATCH_CHARS)
            )
            for reranker in self._rerankers():
                batches = reranker(batches)
            results = [mentions for batch in batches for mentions in self._mentions(batch)]
            self.usage["mentions"] += sum(map(len, results))
        return [each.restored(mentions) for each, mentions in zip(shown, results, strict=True)]

    def refusal(self, text: str) -> str | None:
        """Why a note would be refused as being in another language, or None."""
        return None if self.settings.any_language else language_fault(shown_text(text), self.index.language)

    def search(self, phrase: str, k: int = 5) -> list[Candidate]:
        """The `k` concepts whose names are nearest to a phrase."""
        return self.search_many([phrase], k)[0]

    def search_many(self, phrases: Sequence[str], k: int = 5) -> list[list[Candidate]]:
        if isinstance(phrases, str):
            raise InputError("search_many takes several phrases. For one, use search.")
        if not 1 <= k <= MAX_SEARCH_RESULTS:
            raise InputError(f"k must be from 1 to {MAX_SEARCH_RESULTS}")
        batches = _batches([Note("", checked_phrase(phrase)) for phrase in phrases], _BATCH_CHARS)
        stages = self._cascade.tokenizer, self._cascade.retriever
        with self._lock:
            return [found for batch in batches for found in nearest_concepts(*stages, [n.text for n in batch], k)]

    def describe(self) -> dict[str, Any]:
        """All that decides the results, and the search device, which does not."""
        manifest, reliability = self.index.manifest, self.reliability
        return {
            "version": __version__,
            "settings": asdict(replace(self.settings, threshold=self.threshold)),
            "index_fingerprint": manifest["fingerprint"],
            "ontology": manifest["ontology"],
            "release": manifest["release"],
            "ontology_sha256": manifest["sha256"],
            "language": self.index.language.name,
            "reader": self.reader is not None,
            "model": self.model.name if self.model else None,
            "model_weight": reliability.weight if reliability else None,
            "device": self._cascade.retriever.device,
        }

    @property
    def threshold(self) -> float:
        """The least score that is reported."""
        return self.index.manifest["threshold"] if self.settings.threshold is None else self.settings.threshold

    @property
    def reliability(self) -> Reliability | None:
        """What the model's vote is worth. None without a model, or where its pick is taken as it is."""
        if self.model is None or self.settings.ask == "all":
            return None
        with self._lock:
            if self.model.name not in self._reliabilities:
                self._reliabilities[self.model.name] = reliability_of(self.model, self._cascade, self.settings.k)
        return self._reliabilities[self.model.name]

    def close(self) -> None:
        """Release the model, unless it was passed in already open."""
        if self._own_model:
            self._own_model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _scored(self, notes: Sequence[Note], given_spans: bool) -> ScoredBatch:
        """The steps before the re-rankers."""
        strong = self.model is not None and (self.reliability is None or self.reliability.reach >= -USUAL.logit)
        cascade = self._thorough_cascade if strong else self._cascade
        if given_spans:
            batch = cascade.score_given(notes)
        else:
            batch = cascade.score(notes, self.threshold, self._proposed(notes))
            batch = self._statements(batch)
        batch = self._assessment(batch)
        return self._classifier(batch)

    @cached_property
    def _thorough_cascade(self) -> Cascade:
        """For a language model whose vote could lift the candidates that the usual one gives up on."""
        return self._new_cascade(thorough=True)

    def _new_cascade(self, thorough: bool) -> Cascade:
        own = self.settings
        return Cascade(self.index, own.k, own.spelling, own.fast, own.nested, thorough)

    def _proposed(self, notes: Sequence[Note]) -> list[list[Span]]:
        return [propose_spans(self.model, note.text) for note in notes] if self.model and self.settings.extract else []

    def _rerankers(self) -> Iterator[Reranker]:
        if self.reader:
            yield Reading(self.reader, self.usage)
        if self.model:
            ahead = not self.settings.extract  # scoring then uses the model too
            yield LlmVote(self.model, lambda: self.reliability, self.settings.k, self.usage, ahead)

    def _mentions(self, batch: ScoredBatch) -> list[list[Mention]]:
        rows = batch.resolve_overlaps()
        if batch.sources is not None:
            return given_mentions(batch, rows, self.settings.k)
        if self.settings.nested:
            rows = np.union1d(rows, nested_rows(batch, rows, self._cascade.scorer))
        return found_mentions(batch, rows, self.settings.k)


def _batches(notes: Iterable[Note], first_chars: int) -> Iterator[list[Note]]:
    batch, chars, wanted = [], 0, first_chars
    for note in notes:
        batch.append(note)
        chars += _NOTE_CHARS * (1 + len(note.mentions)) + len(checked_note(note, False).text)
        if chars >= wanted:
            yield batch
            batch, chars, wanted = [], 0, min(4 * chars, _BATCH_CHARS)
    if batch:
        yield batch
