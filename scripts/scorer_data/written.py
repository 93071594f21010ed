"""Read the invented, model-labelled notes in scripts/notes, whose findings are marked as `[words|ID]`.

A finding in pieces has `ID#tag` on each piece, and a piece that serves several lists them with commas.
"""

import re
from collections import defaultdict
from pathlib import Path

from ontolink.records import Mention, Note

FOLDER = Path(__file__).parent.parent / "notes"
_MARK = re.compile(r"\[([^\[\]|]+)\|([^\[\]]+)\]")


def parse(note_id: str, marked: str) -> Note:
    text, spans = "", defaultdict(list)
    parts = _MARK.split(marked)
    for plain, words, keys in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        text += plain
        for key in keys.split(","):
            spans[key if "#" in key else f"{key}#{len(text)}."].append((len(text), len(text) + len(words)))
        text += words
    mentions = (Mention(key.partition("#")[0].strip(), spans=tuple(pieces)) for key, pieces in spans.items())
    return Note(note_id, text + parts[-1], tuple(mentions))


def written_notes(kind: str) -> list[Note]:
    """The notes of one kind: "clinic" or "literature"."""
    return [
        parse(f"{path.stem}-{number}", marked.strip())
        for path in sorted(FOLDER.glob(f"{kind}-*.txt"))
        for number, marked in enumerate(path.read_text("utf-8").partition("\n")[2].split("\n---\n"))
    ]
