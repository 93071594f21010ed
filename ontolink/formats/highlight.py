"""A note with its mentions marked, as HTML in which the note is only ever text."""

from collections import defaultdict
from collections.abc import Sequence
from html import escape

from ontolink.patients import Term
from ontolink.records import Mention, Note

HIGHLIGHT_CSS = """
mark { color: #111; background: #c8ecd2; border-radius: 2px; }
mark.absent { background: #fbd5d2; text-decoration: line-through #11111170; }
mark.uncertain, mark.hypothetical { background: #fdeab0; text-decoration: underline dotted; }
mark.family, mark.other { background: #dcd9fa; font-style: italic; }
mark.unlinked { background: #e2e2e2; }
mark.mixed { background: #cfe4f7; }
mark.overlap { box-shadow: 0 2px 0 #444; }
sup.ref { font: 0.7em/0 system-ui, sans-serif; padding: 0 1px; user-select: none; }
"""


def describe(mention: Mention) -> str:
    concept = f"{mention.concept_id} {mention.label or ''}".strip() if mention.concept_id else "no concept"
    return f"{concept} ({mention.status}, {mention.subject})"


def details(finding: Mention | Term) -> str:
    """Such as "past, mild, left, onset P9M". Empty where the text gives none."""
    onset = finding.onset and f"onset {finding.onset}"
    return ", ".join(filter(None, ("past" if finding.past else "", finding.severity, finding.side, onset)))


def heading(note: Note) -> str:
    """The note's ID, with its patient, date and carried columns."""
    about = [note.patient_id and f"patient {note.patient_id}", note.date]
    about += [f"{name} {value}" for name, value in note.columns.items() if value]
    return f"{note.id} ({', '.join(filter(None, about))})" if any(about) else note.id


def classes(mention: Mention) -> str:
    return f"{mention.status} {mention.subject}" + ("" if mention.concept_id else " unlinked")


def highlight(text: str, mentions: Sequence[Mention], numbered: bool = False) -> str:
    """The text with `<mark>` elements, to be styled by `HIGHLIGHT_CSS`.

    Marks never nest: the text is cut at every span's edge, and each piece names all the mentions that cover it.
    `numbered` puts a mention's number after each of its spans, which ties the parts of a discontinuous one together.
    """
    starts, ends = defaultdict(list), defaultdict(list)
    for number, mention in enumerate(mentions, 1):
        for start, end in mention.spans:
            if start < end:
                starts[start].append(number)
                ends[end].append(number)
    parts: list[str] = []
    covering: list[int] = []
    position = 0
    for edge in sorted({*starts, *ends, len(text)}):
        piece = escape(text[position:edge])
        parts.append(_mark(piece, [mentions[number - 1] for number in covering]) if covering else piece)
        if numbered and edge in ends:
            parts.append(f'<sup class="ref">{",".join(map(str, ends[edge]))}</sup>')
        for number in ends.get(edge, ()):
            covering.remove(number)
        covering += starts.get(edge, ())
        position = edge
    return "".join(parts)


def _mark(piece: str, mentions: list[Mention]) -> str:
    kinds = {classes(mention) for mention in mentions}
    kind = (kinds.pop() if len(kinds) == 1 else "mixed") + (" overlap" if len(mentions) > 1 else "")
    return f'<mark class="{escape(kind)}" title="{escape("; ".join(map(describe, mentions)))}">{piece}</mark>'
