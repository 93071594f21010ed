"""The model that an experiment asks."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from ontolink.eval.experiments.sealing import SealedCache
from ontolink.linker.settings import Settings
from ontolink.llm import default_model, open_model
from ontolink.llm.base import Model
from ontolink.llm.cache import CachedModel
from ontolink.store import Store


def cached(model: Model, store: Store) -> Model:
    """The model, with its answers kept in the store, where they cannot be read without their prompts."""
    return CachedModel(model, SealedCache(store.answers))


@contextmanager
def model_for(settings: Settings, store: Store) -> Iterator[Model | None]:
    """The model that the settings name, or this machine's default. None if they ask for none."""
    if settings.fast or settings.model == "none":
        yield None
        return
    with closing(open_model(settings.model or default_model())) as model:
        yield cached(model, store)
