"""Which models a linker asks."""

import faiss

from ontolink.errors import InputError
from ontolink.indexer.index import ADAPTER, READER, Index
from ontolink.linker.settings import Settings
from ontolink.llm import CPU_MODEL, Model, default_model, open_model
from ontolink.llm.weights import same_model
from ontolink.reader.model import NAME, Reader
from ontolink.reader.weights import Weights


def reader_for(settings: Settings, index: Index) -> Reader | None:
    """The index's own reader or the one that ships, unless no model is wanted or a language model's pick is final."""
    if settings.fast or (settings.model or "").lower() == "none" or settings.ask == "all":
        return None
    return Reader(Weights.load(index.model_file(READER)), faiss.omp_get_max_threads())


def model_for(settings: Settings, index: Index, notices: list[str]) -> Model | None:
    """Open the model that the settings name, or the one that the index was tuned with, or this machine's default.

    The small default for CPUs is opened only for settings that cannot do without a model: its vote earns no weight.
    """
    needed = settings.ask == "all" or settings.extract
    if settings.fast or (settings.model or "").lower() in ("none", NAME):
        if needed:
            raise InputError("asking about every mention, and extraction, need a language model")
        return None
    tuned = index.manifest.get("tuned_model")
    if tuned and same_model(settings.model or tuned, tuned):
        return open_model(tuned, adapter=index.folder / ADAPTER)
    if tuned:
        notices.append(f"The index's adapter is not used: it was tuned for {tuned}, and another model is named.")
    spec = settings.model or default_model()
    return open_model(spec) if settings.model or needed or spec != CPU_MODEL else None
