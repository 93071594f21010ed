"""The linker: notes in, mentions out."""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, Self

from ontolink import __version__
from ontolink.errors import InputError
from ontolink.indexer.default import open_index
from ontolink.linker.checks import MAX_SEARCH_RESULTS, checked_note, checked_phrase
from ontolink.linker.draft import Draft, find, link_given
from ontolink.linker.finder import Finder
from ontolink.linker.measurements import load_rules
from ontolink.linker.mentions import LEAST_GIVEN_SCORE, found_mentions, given_mentions
from ontolink.linker.models import model_for
from ontolink.linker.search import nearest_concepts
from ontolink.linker.settings import Settings
from ontolink.linker.voting.ballots import ballots_for, count_votes, unsure_spans
from ontolink.linker.voting.reliability import Reliability, reliability_of
from ontolink.linker.warmup import compile_in_background
from ontolink.llm.base import Model
from ontolink.llm.extraction import propose_spans
from ontolink.records import Candidate, Mention, Note, Span

_BATCH_CHARS = 200_000
_NOTE_CHARS = 50
"""What a note counts for in a batch, besides its text."""


class Linker:
    """Finds findings in notes and links each to a live concept of an index.

    Make one and keep it: the index and the model are loaded once. Threads may share it, and take turns.

    Args:
        index: An index folder. None is HPO, built on first use.
        model: A model's name or folder, the base URL of a vLLM server, "none", or an open `Model`.
        **settings: The other fields of `Settings`.

    Attributes:
        usage: Running totals of "mentions", of questions "asked", and of outcomes that the model "changed".
        notices: Things that a user should be told about these settings.
    """

    def __init__(self, index: str | Path | None = None, model: str | Path | Model | None = None, **settings: Any):
        opened = None if model is None or isinstance(model, str | Path) else model
        named = opened.name if opened else None if model is None else str(model)
        self.settings = Settings(None if index is None else str(index), named, **settings)
        self.index = open_index(index, compile_in_background)
        self.usage: Counter[str] = Counter()
        self.notices: list[str] = []
        self._finder = Finder(self.index, self.settings)
        self._rules = load_rules(self.index.manifest["ontology"])
        self._lock = threading.RLock()
        self._reliabilities: dict[str, Reliability] = {}
        self.model = opened or model_for(self.settings, self.index, self.notices)
        self._own_model = None if opened else self.model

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

    def link_batch(self, notes: Sequence[Note], given_spans: bool = False) -> list[list[Mention]]:
        """Each note's mentions. With `given_spans`, one for each that the note came with, in order."""
        for note in notes:
            checked_note(note, given_spans)
        with self._lock:
            drafts = (self._draft(batch, given_spans) for batch in _batches(notes, _BATCH_CHARS))
            results = [mentions for draft in self._voted(drafts) for mentions in self._report(draft)]
            self.usage["mentions"] += sum(map(len, results))
        return results

    def search(self, phrase: str, k: int = 5) -> list[Candidate]:
        """The `k` concepts whose names are nearest to a phrase."""
        return self.search_many([phrase], k)[0]

    def search_many(self, phrases: Sequence[str], k: int = 5) -> list[list[Candidate]]:
        if isinstance(phrases, str):
            raise InputError("search_many takes several phrases. For one, use search.")
        if not 1 <= k <= MAX_SEARCH_RESULTS:
            raise InputError(f"k must be from 1 to {MAX_SEARCH_RESULTS}")
        batches = _batches([Note("", checked_phrase(phrase)) for phrase in phrases], _BATCH_CHARS)
        with self._lock:
            return [found for batch in batches for found in nearest_concepts(self._finder, [n.text for n in batch], k)]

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
            "model": self.model.name if self.model else None,
            "model_weight": reliability.weight if reliability else None,
            "device": self._finder.retriever.device,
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
                self._reliabilities[self.model.name] = reliability_of(self.model, self._finder, self.settings.k)
        return self._reliabilities[self.model.name]

    def close(self) -> None:
        """Release the model, unless it was passed in already open."""
        if self._own_model:
            self._own_model.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _draft(self, notes: Sequence[Note], given_spans: bool) -> Draft:
        if given_spans:
            return link_given(self._finder, notes)
        proposed: list[list[Span]] = []
        if self.model and self.settings.extract:
            proposed = [propose_spans(self.model, note.text) for note in notes]
        return find(self._finder, notes, proposed)

    def _voted(self, drafts: Iterator[Draft]) -> Iterator[Draft]:
        """The model answers on one draft while the next is being made."""
        if self.model is None:
            yield from drafts
            return
        reliability = self.reliability
        with ThreadPoolExecutor(1) as pool:
            draft = next(drafts, None)
            while draft:
                least = self.threshold if draft.sources is None else LEAST_GIVEN_SCORE
                if reliability:
                    spans = unsure_spans(draft, least, reliability.skill)
                else:
                    spans = draft.pairs.span[draft.winners(least)]
                ballots = ballots_for(draft, spans, self.settings.k)
                questions = list(dict.fromkeys(ballot.question for ballot in ballots))
                if self.settings.extract:  # making a draft uses the model too
                    answers, following = self.model.choose(questions), next(drafts, None)
                else:
                    pending, following = pool.submit(self.model.choose, questions), next(drafts, None)
                    answers = pending.result()
                answer_to = dict(zip(questions, answers, strict=True))
                votes = [answer_to[ballot.question] for ballot in ballots]
                self.usage.update(asked=len(ballots), changed=count_votes(draft, ballots, votes, reliability, least))
                yield draft
                draft = following

    def _report(self, draft: Draft) -> list[list[Mention]]:
        if draft.sources is not None:
            return given_mentions(draft, self.settings.k)
        threshold = 0 if self.model and self.settings.ask == "all" else self.threshold
        return found_mentions(draft, threshold, self.settings.k, self.settings.nested, self._rules)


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
