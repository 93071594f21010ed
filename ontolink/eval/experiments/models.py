"""The model that an experiment asks."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace

from ontolink.eval.experiments.sealing import SealedCache
from ontolink.indexer.index import Index
from ontolink.linker.models import model_for
from ontolink.linker.settings import Settings
from ontolink.llm import CPU_MODEL, default_model
from ontolink.llm.base import Model
from ontolink.llm.cache import Cache, CachedModel
from ontolink.store import Store

Say = Callable[[str], None]

SECONDS_BETWEEN_MESSAGES = 15


@dataclass
class _Progress:
    """A cache that tells the user now and then how many new answers have come."""

    cache: Cache
    say: Say
    answered: int = 0
    last_said: float = field(default_factory=time.monotonic)

    def get_many(self, keys: Sequence[str]) -> dict[str, str]:
        return self.cache.get_many(keys)

    def put_many(self, values: dict[str, str]) -> None:
        self.cache.put_many(values)
        self.answered += len(values)
        if time.monotonic() - self.last_said > SECONDS_BETWEEN_MESSAGES:
            self.say(f"  prompts answered so far: {self.answered:,}")
            self.last_said = time.monotonic()


def cached(model: Model, store: Store, say: Say) -> Model:
    """The model, with its answers kept in the store, where they cannot be read without their prompts."""
    return CachedModel(model, _Progress(SealedCache(store.answers), say))


@contextmanager
def model_under_test(settings: Settings, index: Index, store: Store, say: Say) -> Iterator[Model | None]:
    """The language model that a linker would ask if it had to ask one. None if the settings want none."""
    if settings.fast or (settings.model or "").lower() == "none":
        yield None
        return
    say("opening the language model")
    model = model_for(replace(settings, ask="all"), index, [])
    assert model
    with closing(model):
        yield cached(model, store, say)


def votes_in_link(settings: Settings, index: Index) -> bool:
    """Whether `ontolink link` would ask that model too. It leaves out the small default for CPUs."""
    return bool(settings.model or settings.extract or index.manifest.get("tuned_model") or default_model() != CPU_MODEL)
