"""Linking notes under any of the settings."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any

from ontolink.eval.baselines import Baselines, Outcome
from ontolink.eval.experiments.catalogue import OURS
from ontolink.eval.experiments.models import votes_in_link
from ontolink.linker.linker import Linker
from ontolink.linker.settings import Settings
from ontolink.llm.base import Model
from ontolink.records import Note


def link_all(linker: Linker, notes: Sequence[Note], given_spans: bool) -> list[Note]:
    """The notes with the linker's mentions in place of their own."""
    found = linker.link_batch(notes, given_spans)
    return [replace(note, mentions=tuple(mentions)) for note, mentions in zip(notes, found, strict=True)]


class Methods:
    """Every setting but PhenoID, for one model and one choice of the linker's options. The caller closes the model."""

    def __init__(self, settings: Settings, model: Model | None, count: str = "present") -> None:
        self.settings, self.model, self._count = settings, model, count
        self._linkers: dict[str, Linker] = {}

    def run(self, setting: str, notes: Sequence[Note], given_spans: bool) -> Outcome:
        match setting:
            case "oracle":
                return self.baselines.oracle(notes)
            case "end-to-end":
                return self.baselines.end_to_end(notes)
            case "mention":
                return self.baselines.mention(notes)
            case "rag":
                return self.baselines.rag(notes, given_spans, self.settings.k)
            case "grammar":
                return self.baselines.grammar(notes, given_spans)
        return Outcome(link_all(self.linker(setting), notes, given_spans))

    def describe(self, setting: str) -> dict[str, Any]:
        """All that decides a setting's results."""
        prompted = {"model": self.model.name} if self.model and setting not in OURS else {}
        return self.linker(setting).describe() | prompted

    def linker(self, setting: str) -> Linker:
        """The linker of one of ontolink's own settings. The baselines search with that of "retrieval"."""
        name = setting if setting in OURS else "retrieval"
        if name not in self._linkers:
            self._linkers[name] = Linker(**asdict(self.settings) | self._changes(name))
        return self._linkers[name]

    def _changes(self, setting: str) -> dict[str, Any]:
        if setting == "retrieval":
            return {"model": "none", "ask": "unsure", "extract": False}
        if setting == "pick":
            return {"model": self.model, "ask": "all"}
        votes = votes_in_link(self.settings, self.linker("retrieval").index)
        return {"model": self.model if votes else None, "ask": "unsure"}

    @cached_property
    def baselines(self) -> Baselines:
        assert self.model
        linker = self.linker("retrieval")
        return Baselines(self.model, linker.index, linker.search_many, self._count)
