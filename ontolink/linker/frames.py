"""A data frame of notes in, a data frame of mentions out."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import narwhals.stable.v2 as nw

from ontolink.errors import InputError, InputWarning
from ontolink.formats.columns import find_columns
from ontolink.formats.flat import MENTION_TYPES, free_names, mention_cells
from ontolink.formats.parquet_out import arrow_table
from ontolink.formats.source import ReadOptions
from ontolink.records import Mention

_CARRIED_ROLES = ("id", "patient", "date")


def link_frame(
    link_many: Callable[[Iterable[str]], Iterator[list[Mention]]],
    fault_of: Callable[[str], str | None],
    frame: Any,
    text_column: str | None,
    id_column: str | None,
    keep_columns: Sequence[str],
) -> Any:
    """See `Linker.link_frame`. The frame's own columns are never converted, so they keep their types."""
    notes = nw.from_native(frame, pass_through=True)
    if isinstance(notes, nw.LazyFrame):
        notes = notes.collect()
    if not isinstance(notes, nw.DataFrame):
        raise InputError("link_frame takes a pandas or Polars data frame. For other notes, use link_many.")
    keep_columns = [keep_columns] if isinstance(keep_columns, str) else keep_columns
    names = notes.columns
    for name in (text_column, id_column, *keep_columns):
        if name is not None and name not in names:
            raise InputError(f"The frame has no column named {name!r}.")
    options = ReadOptions(id_column and str(id_column), text_column and str(text_column))
    roles = {role: names[place] for role, place in find_columns(tuple(map(str, names)), options).items()}
    if "text" not in roles:
        raise InputError('The frame has no column such as "text" or "note". Name one with text_column.')

    texts = _texts(notes.get_column(roles["text"]))
    if faults := {row: fault for row, text in texts.items() if (fault := fault_of(text))}:
        shown = ", ".join(map(str, list(faults)[:5])) + (f" and {len(faults) - 5:,} more" if len(faults) > 5 else "")
        warnings.warn(f"passed over row {shown}: {next(iter(faults.values()))}", InputWarning, stacklevel=3)
        texts = {row: text for row, text in texts.items() if row not in faults}
    found = [(row, m) for row, mentions in zip(texts, link_many(texts.values()), strict=True) for m in mentions]
    table = arrow_table(list(MENTION_TYPES), [mention_cells(mention) for _, mention in found])

    carried = list(dict.fromkeys([*(roles[role] for role in _CARRIED_ROLES if role in roles), *keep_columns]))
    columns = [notes.get_column(name) for name in carried]
    if "id" not in roles:
        columns.insert(0, _row_labels(notes))
    rows = [row for row, _ in found]
    mentions = nw.from_arrow(table, backend=notes.implementation)
    parts = [
        nw.maybe_reset_index(column[rows].alias(name).to_frame())
        for column, name in zip(columns, free_names((str(c.name) for c in columns), MENTION_TYPES), strict=True)
    ]
    return nw.concat([*parts, mentions], how="horizontal").to_native()


def _texts(column: nw.Series) -> dict[int, str]:
    """The texts that are not missing, by their row."""
    cells = enumerate(zip(column.to_list(), column.is_null().to_list(), strict=True))
    texts = {row: text for row, (text, missing) in cells if not missing}
    for row, text in texts.items():
        if not isinstance(text, str):
            raise InputError(f"Row {row} of the column {column.name!r} holds a {type(text).__name__}, not text.")
    return texts


def _row_labels(notes: nw.DataFrame) -> nw.Series:
    """A pandas frame's index, or else the rows' numbers."""
    if (index := nw.maybe_get_index(notes)) is not None:
        name = "note_id" if index.name is None else index.name
        return nw.from_native(index.to_flat_index().to_series(name=name), series_only=True)
    return nw.new_series("note_id", range(len(notes)), nw.Int64, backend=notes.implementation)
