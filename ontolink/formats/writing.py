"""Choosing an output format, and writing results in it."""

import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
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
    """`function` takes the notes, the open file or the folder, and `WriteOptions`. It is imported when used.

    A format that `needs_text` cannot leave the note's text out. One that `needs_ontology` names the ontology and its
    release, and one that `needs_hierarchy` compares concepts with their ancestors.
    """

    function: str
    suffixes: tuple[str, ...] = ()
    makes: Literal["text", "binary", "folder"] = "text"
    needs_text: bool = False
    needs_ontology: bool = False
    needs_hierarchy: bool = False


WRITERS = {
    "jsonl": Writer("jsonl_out.write", (".jsonl", ".ndjson")),
    "table": Writer("terminal.write"),
    "csv": Writer("flat.write_csv", (".csv",)),
    "tsv": Writer("flat.write_tsv", (".tsv", ".tab")),
    "parquet": Writer("parquet_out.write", (".parquet",), "binary"),
    "terms": Writer("terms.write", (".terms.csv", ".terms.tsv"), needs_hierarchy=True),
    "phenopackets": Writer("phenopackets.write", makes="folder", needs_ontology=True, needs_hierarchy=True),
    "phenopackets-jsonl": Writer(
        "phenopackets.write_lines", (".phenopackets.jsonl",), needs_ontology=True, needs_hierarchy=True
    ),
    "fhir": Writer("fhir.write", (".fhir.ndjson", ".fhir.jsonl"), needs_ontology=True, needs_hierarchy=True),
    "omop": Writer("omop.write", (".omop.csv",)),
    "sssom": Writer("sssom.write", (".sssom.tsv",), needs_ontology=True),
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
    threshold: float = 0.0,
) -> None:
    """Write notes as they come. `out` appears only once the last is written; None is standard output.

    Args:
        ontology: The ontology itself, such as `linker.index.ontology`, or only its name and release. Without its
            hierarchy, a patient's list may have a term beside its ancestor.
        threshold: SSSOM gives a phrase with a lower score no concept.
    """
    format, path = check_output(out, format, keep_text), _path(out)
    writer = WRITERS[format]
    if ontology is None or isinstance(ontology, tuple):
        hierarchy, (name, release) = None, ontology or ("", "")
    else:
        hierarchy, name, release = ontology, ontology.name, ontology.release
    if writer.needs_ontology and not name:
        raise InputError(f"{format} output names the ontology and its release; pass ontology=linker.index.ontology")
    if writer.needs_hierarchy and hierarchy is None:
        warnings.warn(f"{format} output may have a term beside its ancestor; pass the ontology itself", stacklevel=2)
    options = target.WriteOptions(keep_text, name, release, hierarchy, threshold, suffix_of(path) if path else "")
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


def write_run(
    notes: Iterable[Note],
    out: str | Path | None,
    description: Mapping[str, Any],
    *,
    format: str | None = None,
    keep_text: bool = False,
    hierarchy: "Callable[[], Ontology | None] | None" = None,
) -> None:
    """Write the results of the linker that `Linker.describe` gave this `description` of.

    Only a format that needs the hierarchy asks for it: from `hierarchy`, or else from the linker's index.
    """
    format = check_output(out, format, keep_text)
    ontology: Any = (description.get("ontology") or "", description.get("release") or "")
    if WRITERS[format].needs_hierarchy:
        from ontolink.indexer.hierarchy import hierarchy_of

        if (ontology := hierarchy() if hierarchy else hierarchy_of(description)) is None:
            raise InputError(f"{format} output needs the run's ontology, which was not found; name it with --index")
    threshold = description.get("settings", {}).get("threshold") or 0.0
    write_results(notes, out, format=format, keep_text=keep_text, ontology=ontology, threshold=threshold)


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
