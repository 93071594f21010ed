"""Read the model-labelled notes in scripts/notes, whose findings are marked as `[words|ID]`.

Further right concepts follow after slashes. Then may come a status, a subject and "optional", after spaces.
A finding in pieces has `ID#tag` on each piece, and a piece that serves several lists them with commas.
"""

import re
from collections import defaultdict
from pathlib import Path

from ontolink.records import STATUSES, SUBJECTS, Mention, Note, Span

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
    return Note(note_id, text + parts[-1], tuple(_label(key, pieces) for key, pieces in spans.items()))


def _label(key: str, pieces: list[Span]) -> Mention:
    ids, *flags = key.partition("#")[0].split()
    concept_id, *also_ok = ids.split("/")
    return Mention(
        concept_id,
        spans=tuple(pieces),
        status=next((status for status in STATUSES if status in flags), "present"),
        subject=next((subject for subject in SUBJECTS if subject in flags), "patient"),
        also_ok=tuple(also_ok),
        optional="optional" in flags,
    )


def written_notes(kind: str) -> list[Note]:
    """The notes of one kind. Only those of "further", "whole" and "passages" give statuses and subjects."""
    return [
        parse(f"{path.stem}-{number}", marked.strip())
        for path in sorted(FOLDER.glob(f"{kind}-*.txt"))
        for number, marked in enumerate(path.read_text("utf-8").partition("\n")[2].split("\n---\n"))
    ]
