"""Which language model a linker asks."""

from ontolink.errors import InputError
from ontolink.indexer.index import ADAPTER, Index
from ontolink.linker.settings import Settings
from ontolink.llm import CPU_MODEL, Model, default_model, open_model
from ontolink.llm.weights import same_model


def model_for(settings: Settings, index: Index, notices: list[str]) -> Model | None:
    """Open the model that the settings name, or the one that the index was tuned with, or this machine's default.

    The small default for CPUs is opened only for settings that cannot do without a model: its vote earns no weight.
    """
    needed = settings.ask == "all" or settings.extract
    if settings.fast or (settings.model or "").lower() == "none":
        if needed:
            raise InputError("asking about every mention, and extraction, need a model")
        return None
    tuned = index.manifest.get("tuned_model")
    if tuned and same_model(settings.model or tuned, tuned):
        return open_model(tuned, adapter=index.folder / ADAPTER)
    if tuned:
        notices.append(f"The index's adapter is not used: it was tuned for {tuned}, and another model is named.")
    spec = settings.model or default_model()
    return open_model(spec) if settings.model or needed or spec != CPU_MODEL else None
