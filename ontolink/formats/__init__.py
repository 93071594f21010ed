"""Notes in, results out. Each format's module, with any library that it needs, is imported when it is used."""

from ontolink.formats.highlight import HIGHLIGHT_CSS, highlight
from ontolink.formats.json_records import note_from_json
from ontolink.formats.jsonl_out import note_to_json
from ontolink.formats.reading import INPUT_FORMATS, read_gold, read_notes
from ontolink.formats.source import BadNote
from ontolink.formats.writing import OUTPUT_FORMATS, check_output, write_results

__all__ = [
    "HIGHLIGHT_CSS",
    "INPUT_FORMATS",
    "OUTPUT_FORMATS",
    "BadNote",
    "check_output",
    "highlight",
    "note_from_json",
    "note_to_json",
    "read_gold",
    "read_notes",
    "write_results",
]
