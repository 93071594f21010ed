"""An ablation grid: a TOML file that lists the values to try for each factor."""

import tomllib
from collections.abc import Callable
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from ontolink.errors import InputError
from ontolink.linker.settings import MAX_CANDIDATES

MAX_CELLS = 1000
CONSTRAINTS = {"weighed": "shipped", "candidates": "pick", "ontology": "grammar", "none": "rag"}
"""Each value of `constraint`, and the setting that it runs."""

_SPELLINGS = ("auto", "edit", "tblat", "both", "none")
_FACTORS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "model": (lambda value: isinstance(value, str), 'names, folders, URLs or "none"'),
    "encoder": (lambda value: isinstance(value, str), '"index", "fitted" or names of sentence-transformers models'),
    "spelling": (lambda value: value in _SPELLINGS, f"any of {', '.join(_SPELLINGS)}"),
    "k": (
        lambda value: type(value) is int and 1 <= value <= MAX_CANDIDATES,
        f"whole numbers from 1 to {MAX_CANDIDATES}",
    ),
    "constraint": (lambda value: value in tuple(CONSTRAINTS), f"any of {', '.join(CONSTRAINTS)}"),
    "typos": (lambda value: type(value) in (int, float) and 0 <= value <= 1, "shares from 0 to 1"),
}


class Cell(NamedTuple):
    """One value of each factor, with the one that is dearest to change first. None keeps the command's own option."""

    model: str | None = None
    encoder: str | None = None
    spelling: str | None = None
    k: int | None = None
    constraint: str | None = None
    typos: float | None = None

    def factors(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value is not None}


def read_grid(path: Path) -> list[Cell]:
    """Every combination. Without a model the constraint plays no part, so those cells are one."""
    try:
        grid = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise InputError(f"{path} is not a TOML file in UTF-8: {error}") from None
    unknown = grid.keys() - _FACTORS.keys()
    if unknown or not grid:
        found = f"it has {min(unknown)!r}" if unknown else "it is empty"
        raise InputError(f"{path} must list values for some of {', '.join(_FACTORS)}, but {found}.")
    columns = {name: values if isinstance(values, list) else [values] for name, values in grid.items()}
    for name, values in columns.items():
        is_valid, expected = _FACTORS[name]
        if not values or not all(map(is_valid, values)):
            raise InputError(f"{path}: {name} must list {expected}.")
    if (size := prod(map(len, columns.values()))) > MAX_CELLS:
        raise InputError(f"{path} has {size:,} cells, and the limit is {MAX_CELLS:,}.")
    cells = map(Cell._make, product(*(columns.get(name, [None]) for name in Cell._fields)))
    return list(dict.fromkeys(cell._replace(constraint=None) if cell.model == "none" else cell for cell in cells))
