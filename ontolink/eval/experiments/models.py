"""The model that an experiment asks."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace

from ontolink.eval.experiments.sealing import SealedCache
from ontolink.indexer.index import Index
from ontolink.linker.models import model_for
from ontolink.linker.settings import Settings
from ontolink.llm.base import Model
from ontolink.llm.cache import CachedModel
from ontolink.store import Store


def cached(model: Model, store: Store) -> Model:
    """The model, with its answers kept in the store, where they cannot be read without their prompts."""
    return CachedModel(model, SealedCache(store.answers))


@contextmanager
def model_under_test(settings: Settings, index: Index, store: Store) -> Iterator[Model | None]:
    """The model that a linker would ask if it had to ask one. None if the settings want none."""
    wanted = not settings.fast and (settings.model or "").lower() != "none"
    model = model_for(replace(settings, ask="all"), index, []) if wanted else None
    if model is None:
        yield None
        return
    with closing(model):
        yield cached(model, store)
