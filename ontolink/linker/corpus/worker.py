"""Linking one batch. The same code runs in the command's own process, in worker processes and on Ray."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ontolink.errors import OntolinkError, withholding_text
from ontolink.formats.jsonl_out import note_line
from ontolink.formats.source import BadNote
from ontolink.linker.corpus.batches import Work
from ontolink.linker.settings import Settings
from ontolink.llm import Model, is_url
from ontolink.records import Note
from ontolink.store.rows import PackedBatch, pack

if TYPE_CHECKING:
    from ontolink.llm.cache import Cache

BATCH_CHARS = 100_000
SLOW_BATCH_CHARS = 20_000
"""For a model on this machine's CPU, so that progress shows and is saved often."""

ONE_THREAD = {
    **{f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")},
    "VECLIB_MAXIMUM_THREADS": "1",
}
NO_GPU = {"CUDA_VISIBLE_DEVICES": "-1"}
"""Not the empty string, which on Windows would remove the variable."""


@dataclass(frozen=True)
class Task:
    """What to do with every batch. With `as_lines` the results come back as JSON Lines, ready to be written."""

    settings: Settings
    given_spans: bool
    keep_text: bool
    as_lines: bool

    @property
    def asks_a_server(self) -> bool:
        return is_url(self.settings.model or "")

    @property
    def may_run_a_model(self) -> bool:
        """Whether a linker with these settings may load a language model."""
        return not (
            self.settings.fast or self.asks_a_server or (self.settings.model or "").lower() in ("none", "reader")
        )

    def render(self, notes: list[Note]) -> str | list[Note]:
        return "".join([note_line(note, self.keep_text) for note in notes]) if self.as_lines else notes


class Profile(NamedTuple):
    """What a worker's linker turned out to be."""

    description: dict[str, Any]
    batch_chars: int

    def identity(self) -> str:
        """A hash of all that decides results. The index and the model count by what they are, not by their paths.

        The model's weight follows from the rest. Each machine measures it, and a server's rounding may vary.
        """
        settings = {**self.description["settings"], "index": None, "model": None}
        deciding = {**self.description, "settings": settings, "device": None, "model_weight": None}
        return hashlib.sha256(json.dumps(deciding, sort_keys=True).encode()).hexdigest()


class Done(NamedTuple):
    """A linked batch, serialised for the store and for the output."""

    packed: PackedBatch
    output: str | list[Note]
    notices: list[str]
    identity: str


class Engine(Protocol):
    """Somewhere to link batches."""

    def profile(self) -> Profile:
        """Start up, and describe the linker."""

    def link(self, batches: Iterator[Work]) -> Iterator[Done]:
        """Link batches in order, reading only a bounded number ahead."""

    def close(self) -> None:
        """Stop, dropping any batches in hand."""


class Worker:
    """A linker in this process.

    Args:
        shared: Another process's model, to use in place of the one that the settings name.

    Attributes:
        model: The linker's language model, without the cache of answers.
    """

    def __init__(self, task: Task, cache: "Cache | None", shared: Model | None = None) -> None:
        from ontolink.linker.linker import Linker

        self.task = task
        settings: dict[str, Any] = asdict(task.settings) | {"model": shared or task.settings.model}
        self._linker = Linker(**settings)
        self.model = self._linker.model
        try:
            description = self._linker.describe()
        except BaseException:
            self._linker.close()
            raise
        description["settings"]["model"] = task.settings.model
        on_cpu = self.model and not shared and not task.asks_a_server and description["device"] == "cpu"
        self._profile = Profile(description, SLOW_BATCH_CHARS if on_cpu or description.get("reader") else BATCH_CHARS)
        if cache is not None and self.model is not None:
            from ontolink.llm.cache import CachedModel

            self._linker.model = CachedModel(self.model, cache, keep_text=task.keep_text)

    @property
    def notices(self) -> list[str]:
        return list(self._linker.notices)

    @property
    def has_transformer(self) -> bool:
        """Whether it searches with a transformer encoder."""
        from ontolink.indexer.encoders import FITTED

        encoders = self._linker.index.encoders
        return FITTED not in encoders or (len(encoders) > 1 and not self.task.settings.fast)

    def profile(self) -> Profile:
        return self._profile

    def link(self, batches: Iterator[Work]) -> Iterator[Done]:
        return map(self.link_one, batches)

    def link_one(self, work: Work) -> Done:
        notes, packed = self.linked(work)
        return Done(packed, self.task.render(notes), self.notices, self._profile.identity())

    def linked(self, work: Work) -> tuple[list[Note], PackedBatch]:
        """The notes with their mentions, and the same for the store."""
        task, linker, before = self.task, self._linker, self._linker.usage.copy()
        with withholding_text(f"in notes {work.first_note + 1} to {work.first_note + len(work.notes)}"):
            found = linker.link_batch(work.notes, given_spans=task.given_spans)
            notes = [replace(note, mentions=tuple(each)) for note, each in zip(work.notes, found, strict=True)]
            usage = {**(linker.usage - before), "empty_notes": sum(not note.text.strip() for note in notes)}
            return notes, pack(notes, work.first_note, keep_text=task.keep_text, digest=work.digest(), usage=usage)

    def close(self) -> None:
        self._linker.close()


def screened(task: Task, profile: Profile, notes: Iterable[Note | BadNote]) -> Iterator[Note | BadNote]:
    """The notes as they are to be linked. One in another language is bad. Marked spans are kept only if wanted."""
    from ontolink.language import LANGUAGES
    from ontolink.linker.checks import language_fault
    from ontolink.text.markup import shown_text

    language = None if task.settings.any_language else LANGUAGES[profile.description["language"]]
    for note in notes:
        if isinstance(note, BadNote):
            yield note
        elif language and (fault := language_fault(shown_text(note.text), language)):
            yield BadNote(f"note {note.id!r}", None, fault)
        else:
            yield replace(note, mentions=()) if note.mentions and not task.given_spans else note


def set_threads(count: int) -> int:
    """Set how many threads FAISS uses, and with it the reader of a linker made afterwards. Returns the old number."""
    import faiss

    before: int = faiss.omp_get_max_threads()
    faiss.omp_set_num_threads(count)
    return before


def check_same_linker(identity: str, profile: Profile) -> None:
    if identity != profile.identity():
        raise OntolinkError(
            "The workers do not all have the same index, model and version of ontolink, so their results cannot be "
            "mixed. Make them the same, and run the command again."
        )
