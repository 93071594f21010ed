"""Where ontolink keeps its cache, and where its own data lies."""

import os
from pathlib import Path

DATA = Path(__file__).parent / "data"


def cache_dir() -> Path:
    """The folder for the default index and for measurements of models. It never holds note text."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("ONTOLINK_CACHE") or user_cache_path("ontolink"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder
