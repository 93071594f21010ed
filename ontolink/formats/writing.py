"""Choosing an output format, and writing results in it."""

import sys
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from ontolink.errors import InputError
from ontolink.formats import target
from ontolink.formats.source import suffix_of
from ontolink.records import Note

if TYPE_CHECKING:
    from ontolink.indexer.ontology import Ontology


class Writer(NamedTuple):
    """`function` is imported when used. A format that `needs_text` cannot leave the note's text out."""

    function: str
    suffixes: tuple[str, ...] = ()
    makes: Literal["text", "binary", "folder"] = "text"
    needs_text: bool = False


WRITERS = {
    "jsonl": Writer("jsonl_out.write", (".jsonl", ".ndjson")),
    "table": Writer("terminal.write"),
    "csv": Writer("flat.write_csv", (".csv",)),
    "tsv": Writer("flat.write_tsv", (".tsv", ".tab")),
    "parquet": Writer("parquet_out.write", (".parquet",), "binary"),
    "phenopackets": Writer("phenopackets.write", makes="folder"),
    "phenopackets-jsonl": Writer("phenopackets.write_lines", (".phenopackets.jsonl",)),
    "sssom": Writer("sssom.write", (".sssom.tsv",)),
    "bioc": Writer("bioc_out.write_xml", (".xml", ".bioc"), needs_text=True),
    "bioc-json": Writer("bioc_out.write_json", (".bioc.json",), needs_text=True),
    "pubtator": Writer("pubtator.write", (".pubtator", ".pubtator.txt"), needs_text=True),
    "brat": Writer("brat.write", makes="folder", needs_text=True),
    "biocreative": Writer("challenges.write_biocreative"),
    "snomed-challenge": Writer("challenges.write_snomed"),
    "html": Writer("page.write", (".html", ".htm")),
}
OUTPUT_FORMATS = tuple(WRITERS)
_NOT_WRITTEN = {".xlsx", ".xls", ".ods", ".docx", ".pdf", ".zip", ".duckdb", ".ann"}


def check_output(out: str | Path | None, format: str | None = None, keep_text: bool = False) -> str:
    """The name of the format that `write_results` would write, or the InputError that it would raise. Writes nothing.

    The suffix of `out` decides where `format` is None. Without `out`, a terminal gets "table" and a pipe "jsonl".
    """
    path = _path(out)
    name = format.lower() if format else _format_for(path)
    if name not in WRITERS:
        raise InputError(f"{format!r} is not an output format; choose from {', '.join(WRITERS)}")
    writer = WRITERS[name]
    if writer.needs_text and not keep_text:
        raise InputError(f"{name} output holds each note's whole text; pass --keep-text to allow that")
    if path is not None:
        target.check_target(path, writer.makes == "folder")
    elif writer.makes != "text":
        raise InputError(f"{name} output cannot go to standard output; name a place with --out")
    return name


def write_results(
    notes: Iterable[Note],
    out: str | Path | None,
    *,
    format: str | None = None,
    keep_text: bool = False,
    ontology: "tuple[str, str] | Ontology | None" = None,
) -> None:
    """Write notes as they come. `out` appears only once the last is written; None is standard output.

    `ontology` is a name and a release, or the ontology itself. Phenopackets and SSSOM need one of the two, and with
    the hierarchy a phenopacket never excludes a term above one that is present.
    """
    writer, path = WRITERS[check_output(out, format, keep_text)], _path(out)
    if ontology is None or isinstance(ontology, tuple):
        options = target.WriteOptions(keep_text, *(ontology or ()))
    else:
        options = target.WriteOptions(keep_text, ontology.name, ontology.release, ontology.ancestors)
    module, function = writer.function.split(".")
    write = getattr(import_module(f"ontolink.formats.{module}"), function)
    place: Any = {"text": target.text_file, "binary": target.binary_file, "folder": target.folder}[writer.makes]
    try:
        with place(path) as opened:
            write(notes, opened, options)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"cannot write {path or 'standard output'}: {error.strerror or error}") from error


def _path(out: str | Path | None) -> Path | None:
    return None if out is None or str(out) == "-" else Path(out)


def _format_for(path: Path | None) -> str:
    if path is None:
        return "table" if sys.stdout.isatty() else "jsonl"
    if suffix_of(path) in _NOT_WRITTEN:
        raise InputError(f"ontolink does not write {suffix_of(path)} files; use .csv, .jsonl or .html, or --format")
    name = path.name.lower().removesuffix(".gz")
    fits = [(len(end), format) for format, writer in WRITERS.items() for end in writer.suffixes if name.endswith(end)]
    return max(fits)[1] if fits else "jsonl"
