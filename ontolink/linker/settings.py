"""What a user can set about linking."""

from dataclasses import dataclass
from typing import Literal

from ontolink.errors import InputError

MAX_CANDIDATES = 19


@dataclass(frozen=True)
class Settings:
    """The arguments of `Linker`, as a value that can be stored and sent to another process.

    Attributes:
        index: An index folder. None is HPO, built on first use.
        model: A model's name or folder, a vLLM server's URL, "reader" or "none". None is this machine's default.
        fast: Use the fitted encoder alone: no transformer, no reader and no language model.
        nested: Also report terms inside a longer mention.
        ask: "unsure" weighs the model's vote on unsure mentions; "all" asks about every one and takes its pick.
        extract: Let the model propose further spans, in the note's own words.
        k: How many candidates a mention has, and the model sees.
        spelling: How misspelt words are repaired: "auto", "edit", "tblat", "both" or "none".
        threshold: The least score to report. None is the index's own.
        never_link: Phrases within which nothing is linked, in any case.
        skip_sections: Headings of sections in which nothing is linked.
        any_language: Link notes in another language than the index's too, though their denials are not understood.
    """

    index: str | None = None
    model: str | None = None
    fast: bool = False
    nested: bool = False
    ask: Literal["unsure", "all"] = "unsure"
    extract: bool = False
    k: int = 5
    spelling: str = "auto"
    threshold: float | None = None
    never_link: tuple[str, ...] = ()
    skip_sections: tuple[str, ...] = ()
    any_language: bool = False

    def __post_init__(self) -> None:
        for name in ("never_link", "skip_sections"):  # any sequence will do, or one string
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        if not 1 <= self.k <= MAX_CANDIDATES:
            raise InputError(f"k must be from 1 to {MAX_CANDIDATES}")
        if self.ask not in ("unsure", "all"):
            raise InputError('ask must be "unsure" or "all"')
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise InputError("the threshold must be from 0 to 1")
        if self.fast and (self.model or "none").lower() != "none":
            raise InputError("the fast setting uses no language model: leave out one or the other")
