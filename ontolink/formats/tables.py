"""Notes, labels and phrases from the rows of a table."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from ontolink.errors import InputError
from ontolink.formats import delimited, labels, text
from ontolink.formats.cells import as_written
from ontolink.formats.columns import check_columns
from ontolink.formats.header import SEARCHED_ROWS, Row, find_header
from ontolink.formats.source import NAME_THE_ENCODING, BadNote, Source, suffix_of
from ontolink.records import Mention, Note

Record = tuple[int, dict[str, str]]
"""A line number, and the row's cells by their role."""

EXCEL_SUFFIXES, PARQUET_SUFFIXES = (".xlsx", ".xlsm"), (".parquet", ".pq")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_SHEET_ERRORS = {"#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#NULL!", "#NUM!", "#ERROR!"}
_TOTAL = re.compile(r"(?i)\s*(grand )?totals?:?\s*")
_SPANS = re.compile(r"\[*\s*(?:\d{1,9}\s*[-,:]\s*\d{1,9}(?:[\s,;\[\]]+|$))*\]*")


def read_delimited(source: Source) -> Iterator[Note | BadNote]:
    return notes(source, delimited.rows(source))


def notes(
    source: Source, rows: Iterable[Row | BadNote], guarded: bool = True, ragged: bool = False
) -> Iterator[Note | BadNote]:
    """A row is a note, or in a table of labels, a mention: there, neighbouring rows with one ID are one note.

    In a `guarded` table of labels, an apostrophe that keeps a cell from being a formula is not part of the cell.
    """
    for _, group in groupby(_records(source, rows, "text", ragged), _Grouper()):
        first, *others = group
        if isinstance(first, BadNote):
            yield first
            continue
        records = [record for record in (first, *others) if not isinstance(record, BadNote)]
        if guarded and "concept" in first[1]:
            records = [(n, {role: as_written(cell) for role, cell in row.items()}) for n, row in records]
        yield _note(source, records, records[0][1].get("id", source.numbered(next(source.count))).strip())


class _Grouper:
    """Gives the rows of one note one key."""

    key, id, text = 0, "", ""

    def __call__(self, record: Record | BadNote) -> int:
        row = {} if isinstance(record, BadNote) else record[1]
        labelled = {"concept", "spans"} & row.keys() or _has_offsets(row)
        id, text = row.get("id", "") if labelled else "", row.get("text", "")
        if not id or id != self.id or (text and self.text and text != self.text):
            self.key, self.text = self.key + 1, ""
        self.id, self.text = id, text or self.text
        return self.key


def _records(
    source: Source, rows: Iterable[Row | BadNote], kind: str, ragged: bool = False
) -> Iterator[Record | BadNote]:
    """The rows below the header. A sheet is `ragged`: a row of another width is no sign of a fault there."""
    rows = iter(rows)
    top = list(islice(rows, SEARCHED_ROWS))
    cells = [["?"] if isinstance(row, BadNote) else row[1] for row in top]
    if not any(cell.strip() for row in cells for cell in row):
        return
    header = find_header(cells, source.options, kind)
    if header is not None:
        check_columns(header.names, header.columns, source.options)
        columns, names, top = header.columns, header.names, top[header.place + 1 :]
    elif kind == "phrase" and not source.options.text_column and not any("".join(row[1:]).strip() for row in cells):
        columns, names = {"text": 0}, ("",)
    else:
        raise InputError(_no_header(source, cells))
    for row in chain(top, rows):
        if isinstance(row, BadNote):
            yield row
            continue
        line, found = row
        if not any(cell.strip() for cell in found) or tuple(cell.strip() for cell in found) == names:
            continue
        cells_by_role = {role: found[place] if place < len(found) else "" for role, place in columns.items()}
        if not cells_by_role.get("text") and _TOTAL.fullmatch(next(cell for cell in found if cell.strip())):
            continue
        short = len(found) <= max(columns.get("id", 0), columns.get("text", 0))
        if not ragged and (short or "".join(found[len(names) :]).strip()):
            reason = f"the row has {len(found)} cells and the header {len(names)}"
            yield source.bad(line, f"{reason}; a cell that holds the separator or a line break needs quotes")
        else:
            yield line, cells_by_role


def _no_header(source: Source, cells: list[list[str]]) -> str:
    """The first rows may be notes, so the message cannot quote them."""
    wanted = source.options.text_column
    if wanted:
        garbled = not "".join(chain(*cells)).isprintable() and not wanted.isascii()
        return f"no column is named {wanted!r}; check --text-column" + (f"; {NAME_THE_ENCODING}" if garbled else "")
    return 'found no header with a text column, such as "text" or "note"; add one, or name it with --text-column'


def _note(source: Source, records: list[Record], id: str) -> Note | BadNote:
    body = next((row["text"] for _, row in records if row.get("text")), "")
    if body in _SHEET_ERRORS:
        return source.bad(records[0][0], "the text's cell holds a spreadsheet error")
    if (
        not body
        and not source.options.labels_only
        and any(row.get("mention") or row.get("spans") for _, row in records)
    ):
        return source.bad(records[0][0], "the note has mentions and no text; results hold it only with --keep-text")
    mentions: list[Mention] = []
    for number, row in records:
        if any(_ROUNDED.fullmatch(row.get(role, "").strip()) for role in ("id", "concept")):
            return source.bad(
                number, "a spreadsheet has rounded a long ID; format that column as text and fill it again"
            )
        try:
            mentions += _mentions(source, row, body or None)
        except InputError as error:
            return source.bad(number, error)
    return source.note(records[0][0], id, body, mentions)


def _has_offsets(row: dict[str, str]) -> bool:
    """Columns named start and end may as well hold dates."""
    return all(re.fullmatch(r"\s*\d{1,7}(\.0)?\s*", row.get(role, "")) for role in ("start", "end"))


def _mentions(source: Source, row: dict[str, str], body: str | None) -> list[Mention]:
    written = row.get("spans", "").strip()
    if written.lower() not in labels.EMPTY:
        if not _SPANS.fullmatch(written):
            raise InputError('the spans are not like "6-8,20-33"; a spreadsheet may have made a date of them')
        edges = [int(edge) for edge in re.findall(r"\d+", written)]
    elif _has_offsets(row):
        edges = [int(float(row["start"])), int(float(row["end"]))]
    elif "concept" in row and source.options.labels_only and row.get("start", "").strip().lower() not in labels.EMPTY:
        raise InputError("start and end are not both whole numbers")
    else:
        edges = []
    concepts = labels.concept_ids(row.get("concept", ""))
    if not edges and (concepts == [None] or not source.options.labels_only):
        return []
    if "concept" not in row:
        row = {"mention": row.get("mention", "")}
    polarity = row.get("polarity", "").strip().lower()
    negated = polarity in ("x", "true", "yes", "y", "1", "negated", "negative", "absent")
    if not negated and polarity not in {*labels.EMPTY, "false", "no", "n", "0", "positive", "present", "affirmed"}:
        raise InputError('the polarity is neither "X" nor "NA"')
    try:
        score = float(row.get("score", "").strip().replace(",", ".") or 1)
    except ValueError:
        raise InputError("the score is not a number") from None
    spans, status = list(zip(edges[::2], edges[1::2], strict=True)), "absent" if negated else row.get("status")
    quoted, subject, label = row.get("mention", ""), row.get("subject"), row.get("label") or None
    return [labels.mention_at(body, id, spans, quoted, status, subject, label=label, score=score) for id in concepts]


def read_phrases(source: Source) -> Iterator[Note | BadNote]:
    """A phrase on each line of a text file, or in each cell of a table's column."""
    suffix = suffix_of(source.path)
    if suffix in EXCEL_SUFFIXES:
        from ontolink.formats.excel import sheets

        yield from _phrases(
            source, chain.from_iterable(_records(source, s, "phrase", ragged=True) for s in sheets(source, "phrase"))
        )
    elif suffix in PARQUET_SUFFIXES:
        from ontolink.formats.parquet import rows

        yield from _phrases(source, _records(source, rows(source, "phrase"), "phrase"))
    elif suffix in (".csv", ".tsv", ".tab", ".psv") or source.options.text_column:
        yield from _phrases(source, _records(source, delimited.rows(source, "phrase"), "phrase"))
    else:
        yield from text.read_phrases(source)


def _phrases(source: Source, records: Iterable[Record | BadNote]) -> Iterator[Note | BadNote]:
    for number, record in enumerate(records, 1):
        if isinstance(record, BadNote):
            yield record
        else:
            line, row = record
            id, concept = row.get("id", source.numbered(number)).strip(), labels.concept_id(row.get("concept", ""))
            yield text.phrase_note(source, line, id, row.get("text", ""), concept)
