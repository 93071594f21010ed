"""Notes, labels and phrases from the rows of a table."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from ontolink.errors import InputError
from ontolink.formats import json_records, labels, text
from ontolink.formats.cells import as_written
from ontolink.formats.columns import UnreadText, check_columns, find_columns, is_patients_id, kept
from ontolink.formats.source import NAME_THE_ENCODING, WAS_ROUNDED, BadNote, Source, suffix_of
from ontolink.records import DETAILS, Mention, Note
from ontolink.tabular import CUT_TEXT, ROUNDED, SEARCHED_ROWS, Header, Row, Table

Record = tuple[int, dict[str, str]]
"""A line number, and the row's cells by their role."""

_SHEET_ERRORS = {"#NAME?", "#REF!", "#VALUE!", "#N/A", "#DIV/0!", "#NULL!", "#NUM!", "#ERROR!"}
_TOTAL = re.compile(r"(?i)\s*(grand )?totals?:?\s*")
_SPANS = re.compile(r"\[*\s*(?:\d{1,9}\s*[-,:]\s*\d{1,9}(?:[\s,;\[\]]+|$))*\]*")


def notes(source: Source, table: Table) -> Iterator[Note | BadNote]:
    """A row is a note or a phrase, or in a table of labels, a mention: there, neighbours with one ID are one note."""
    source.sheet = table.sheet
    header, rows = _header(source, table)
    if header is None:
        return
    records = _records(source, header, rows, ragged=table.sheet is not None)
    if source.options.phrases:
        yield from (each if isinstance(each, BadNote) else _phrase(source, *each) for each in records)
        return
    # An apostrophe that keeps a cell of results from being a formula is not part of the cell.
    guarded = "concept" in header.columns and table.sheet is None and suffix_of(source.path) not in (".parquet", ".pq")
    for _, group in groupby(records, _Grouper()):
        first, *others = group
        if isinstance(first, BadNote):
            yield first
            continue
        own = [record for record in (first, *others) if not isinstance(record, BadNote)]
        if guarded:
            own = [(line, {role: as_written(cell) for role, cell in row.items()}) for line, row in own]
        yield _note(source, own, header)


class _Grouper:
    """Gives the rows of one note one key."""

    def __init__(self) -> None:
        self.key, self.id = 0, ""
        self.known: dict[str, str] = {}

    def __call__(self, record: Record | BadNote) -> int:
        row = {} if isinstance(record, BadNote) else record[1]
        labelled = {"concept", "spans"} & row.keys() or _has_offsets(row)
        id = row.get("id", "") if labelled else ""
        given = {role: row[role] for role in ("text", "patient", "date") if row.get(role)}
        if not id or id != self.id or any(self.known.get(role, cell) != cell for role, cell in given.items()):
            self.key, self.known = self.key + 1, {}
        self.id = id
        self.known |= given
        return self.key


def _header(source: Source, table: Table) -> tuple[Header | None, Iterator[Row]]:
    """The header, which only an empty table may lack, and the rows that are not empty."""
    options, rows = source.options, (row for row in table.rows if not row.is_empty)
    if table.header:
        check_columns(table.header.names, table.header.columns, options)
        return table.header, rows
    top = list(islice(rows, SEARCHED_ROWS))
    if not top:
        return None, rows
    if options.phrases and not options.text_column and not any("".join(row.cells[1:]).strip() for row in top):
        return Header(0, ("",), {"text": 0}), chain(top, rows)
    # The first rows may be notes, so no message can quote them.
    if wanted := options.text_column:
        garbled = not "".join(top[0].cells).isprintable() and not wanted.isascii()
        raise InputError(f"no column is named {wanted!r}; check --text-column" + f"; {NAME_THE_ENCODING}" * garbled)
    raise InputError(
        'found no header with a text column, such as "text" or "note"; add one, or name it with --text-column'
    )


def _records(source: Source, header: Header, rows: Iterable[Row], ragged: bool) -> Iterator[Record | BadNote]:
    """The rows below the header. A sheet is `ragged`: a row of another width is no sign of a fault there."""
    names, columns = header.names, header.columns
    padded = (*names, *[""] * (20 * ragged))
    unread = UnreadText(source, padded, columns)
    for row in rows:
        line, cells = row.line, row.cells
        if line <= header.line:
            if line < header.line and not cells[0].startswith("sep="):
                source.warn(line, "passed over as a title above the header")
            continue
        if row.fault:
            yield source.bad(line, row.fault)
            continue
        if _name(cells[0]) in names and sorted(map(_name, cells)) == sorted(names):
            if len(names) > 1:
                names = tuple(map(_name, cells))
                columns = find_columns(names, source.options)
                unread = UnreadText(source, names, columns)
            continue
        by_role = {role: cells[place] if place < len(cells) else "" for role, place in columns.items()}
        if _TOTAL.fullmatch(next(filter(str.strip, cells))) and not any(map(str.isalpha, by_role.get("text", ""))):
            continue
        if "id" in by_role and not any(by_role.get(role, "").strip() for role in ("id", "text", "concept", "label")):
            source.warn(line, "passed over, as the row has neither an ID nor a text")
            continue
        short = len(cells) <= max(columns.get("id", 0), columns.get("text", 0))
        if not ragged and (short or "".join(cells[len(names) :]).strip()):
            reason = f"the row has {len(cells)} cells and the header {len(names)}"
            yield source.bad(line, f"{reason}; a cell that holds the separator or a line break needs quotes")
            continue
        after = columns.get("text", len(cells)) + 1
        if row.doubt or (after < min(len(cells), len(padded)) and not padded[after] and cells[after].strip()):
            source.warn(line, row.doubt or CUT_TEXT)
        else:
            unread.check(cells)
        yield line, by_role


def _name(cell: str) -> str:
    """Tables that were joined end to end repeat their header, with any byte order mark."""
    return cell.strip().removeprefix("\ufeff")


def _phrase(source: Source, line: int, row: dict[str, str]) -> Note | BadNote:
    id = row.get("id", source.numbered()).strip()
    return text.phrase_note(source, line, id, row.get("text", ""), labels.concept_id(row.get("concept", "")), row)


def _note(source: Source, records: list[Record], header: Header) -> Note | BadNote:
    line, first = records[0]
    if len(records) > 1:  # A row that was added by hand may leave the note's own cells blank.
        first = {role: cell or next((r[role] for _, r in records if r.get(role)), "") for role, cell in first.items()}
    id = first.get("id", source.numbered()).strip()
    body = next((row["text"] for _, row in records if row.get("text")), "")
    if body in _SHEET_ERRORS:
        return source.bad(line, "the text's cell holds a spreadsheet error")
    if not body and source.options.labels != "gold" and any(r.get("mention") or r.get("spans") for _, r in records):
        return source.bad(line, "the note has mentions and no text; results hold it only with --keep-text")
    if ROUNDED.fullmatch(id):
        return source.bad(line, WAS_ROUNDED)
    if is_patients_id(header.columns, source.options):
        id = source.of_patient(id, body)
    mentions = labels.by_line(records, lambda row: _mentions(source, row, body or None))
    return source.note(line, id, body, mentions, first, kept(first))


def _has_offsets(row: dict[str, str]) -> bool:
    """Columns named start and end may as well hold dates, or times such as 0900."""
    return all(re.fullmatch(r"\s*(0|[1-9]\d{0,6})(\.0)?\s*", row.get(role, "")) for role in ("start", "end"))


def _mentions(source: Source, row: dict[str, str], body: str | None) -> Iterable[Mention]:
    if row.get("mentions", "").startswith("[{"):
        try:
            return json_records.mentions_of(json.loads(row["mentions"]), body)
        except (ValueError, RecursionError):
            raise InputError("the mentions are not valid JSON") from None
    if ROUNDED.fullmatch(row.get("concept", "").strip()):
        raise InputError(WAS_ROUNDED)
    gold, written = source.options.labels == "gold", row.get("spans", "").strip()
    if written.lower() not in labels.EMPTY:
        if not _SPANS.fullmatch(written):
            raise InputError('the spans are not like "6-8,20-33"; a spreadsheet may have made a date of them')
        edges = [int(edge) for edge in re.findall(r"\d+", written)]
    elif _has_offsets(row):
        edges = [int(float(row["start"])), int(float(row["end"]))]
    elif "concept" in row and gold and row.get("start", "").strip().lower() not in labels.EMPTY:
        raise InputError("start and end are not both whole numbers")
    else:
        edges = []
    concepts = labels.concept_ids(row.get("concept", ""))
    if gold and not edges and concepts == [None] and "status" in row and (row.get("label") or row.get("mention")):
        raise InputError("the row has a label and no concept; give it the concept's ID, or delete the row")
    if not edges and (concepts == [None] or not gold):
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
    fields = {name: row.get(name, "").strip() or None for name in ("label", "decided_by", *DETAILS)}
    past = row.get("past", "").strip().lower() in ("true", "yes", "1")
    quoted, subject = row.get("mention", ""), row.get("subject")
    return [
        labels.mention_at(body, id, spans, quoted, status, subject, score=score, past=past, **fields) for id in concepts
    ]
