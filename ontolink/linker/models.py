"""Which model a linker asks."""

from ontolink.errors import InputError
from ontolink.indexer.index import ADAPTER, Index
from ontolink.linker.settings import Settings
from ontolink.llm import CPU_MODEL, Model, default_model, open_model

NOT_ASKED = (
    "No language model is asked: none that is small enough for a CPU has been found to help. "
    "To ask one, name it or a vLLM server with --model."
)


def model_for(settings: Settings, index: Index, notices: list[str]) -> Model | None:
    """Open the model that the settings name, or the one that the index was tuned with, or this machine's default."""
    needed = settings.ask == "all" or settings.extract
    if settings.fast or (settings.model or "").lower() == "none":
        if needed:
            raise InputError("asking about every mention, and extraction, need a model")
        return None
    tuned = index.manifest.get("tuned_model")
    if tuned and settings.model in (None, tuned):
        return open_model(tuned, adapter=index.folder / ADAPTER)
    spec = settings.model or default_model()
    if settings.model is None and spec == CPU_MODEL and not needed:
        notices.append(NOT_ASKED)
        return None
    return open_model(spec)
