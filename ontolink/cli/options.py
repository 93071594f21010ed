"""Groups of arguments that several commands share."""

import argparse
from dataclasses import fields
from pathlib import Path
from typing import Any

from ontolink.linker.settings import Settings

DEFAULT_DB = "ontolink.duckdb"


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def probability(text: str) -> float:
    if not 0 <= (value := float(text)) <= 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not between 0 and 1")
    return value


def phrases(text: str) -> list[str]:
    if not text.startswith("@"):
        return [text]
    try:
        return [line for line in Path(text[1:]).read_text("utf-8-sig").splitlines() if line.strip()]
    except (OSError, UnicodeError) as error:
        raise argparse.ArgumentTypeError(f"cannot read {text[1:]} as UTF-8 text ({type(error).__name__})") from None


def add_index_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--index", metavar="DIR", help="an index folder (default: HPO, built on first use)")


def add_db_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--db", metavar="FILE", type=Path, default=Path(DEFAULT_DB), help="the run store (default: %(default)s)"
    )


def add_linker_options(parser: argparse.ArgumentParser) -> None:
    """Add an option for every field of `Settings`."""
    group = parser.add_argument_group("linking")
    add_index_option(group)
    group.add_argument(
        "--model",
        metavar="NAME|URL|none",
        help="a model's name or folder, the base URL of a vLLM server (or several, with commas between), "
        "reader, or none (default: chosen for this machine)",
    )
    group.add_argument("--fast", action="store_true", help="ask no model, and search with the fitted encoder alone")
    group.add_argument("--nested", action="store_true", help="also report terms inside a longer mention")
    group.add_argument(
        "--ask",
        choices=("unsure", "all"),
        help="weigh the model's vote on unsure mentions (default), or ask about all and take its pick as it is",
    )
    group.add_argument("--extract", action="store_true", help="let the model propose further spans")
    group.add_argument("-k", type=positive_int, metavar="N", help=f"candidates for a mention (default: {Settings.k})")
    group.add_argument(
        "--spelling",
        choices=("auto", "edit", "tblat", "both", "none"),
        help=f"how misspelt words are repaired (default: {Settings.spelling})",
    )
    group.add_argument(
        "--threshold", type=probability, metavar="P", help="the least score to report (default: the index's own)"
    )
    group.add_argument(
        "--never-link",
        action="extend",
        type=phrases,
        metavar="PHRASE|@FILE",
        help="link nothing within this phrase, or within those on the lines of a file; may be repeated",
    )
    group.add_argument(
        "--skip-section",
        action="extend",
        type=phrases,
        dest="skip_sections",
        metavar="HEADING|@FILE",
        help="link nothing in sections with this heading; may be repeated",
    )
    group.add_argument("--any-language", action="store_true", help="also link notes that are not English")


def settings_from(args: argparse.Namespace) -> Settings:
    """The settings that the arguments ask for. A field with no option, or none given, keeps its default."""
    given = {field.name: getattr(args, field.name, None) for field in fields(Settings)}
    return Settings(**{name: value for name, value in given.items() if value is not None})


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """Add the options that say how files of notes are read."""
    group = parser.add_argument_group("reading notes")
    group.add_argument("--input-format", metavar="NAME", help="the format of the input (default: by its name)")
    group.add_argument("--id-column", metavar="NAME", help="the column or key with the note's ID")
    group.add_argument("--text-column", metavar="NAME", help="the column or key with the note's text")
    group.add_argument(
        "--patient-column", metavar="NAME", help="the column with the patient's ID (default: patient_id, mrn...)"
    )
    group.add_argument("--date-column", metavar="NAME", help="the column with the note's date (default: date...)")
    group.add_argument("--date-order", choices=("dmy", "mdy"), help="whether 01/02/2024 has the day or the month first")
    group.add_argument(
        "--keep-column",
        action="append",
        dest="keep_columns",
        metavar="NAME",
        help="carry this column through to the results; may be repeated",
    )
    group.add_argument("--patient-folders", action="store_true", help="each folder holds the notes of one patient")
    group.add_argument("--encoding", metavar="NAME", help="the encoding of text files (default: UTF-8)")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of an Excel workbook (default: all with notes)")


def add_output_options(parser: argparse.ArgumentParser) -> argparse._ArgumentGroup:
    """Add the options that say where results go, and return their group."""
    group = parser.add_argument_group("results")
    group.add_argument("--out", "-o", metavar="FILE", type=Path, help="where they go (default: standard output)")
    group.add_argument(
        "--format",
        metavar="NAME",
        help="jsonl, csv, phenopackets, html and others (default: by the name of --out; on a terminal, table)",
    )
    return group


def input_options_from(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `read_notes` and `read_gold` that the arguments ask for."""
    columns = ("id_column", "text_column", "patient_column", "date_column", "keep_columns")
    given = {name: getattr(args, name) for name in (*columns, "date_order", "patient_folders", "encoding", "sheet")}
    given["format"] = args.input_format
    return {name: value for name, value in given.items() if value not in (None, False)}
