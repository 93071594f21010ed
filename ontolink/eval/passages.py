"""What a linker is shown of a gold note."""

from collections.abc import Sequence
from dataclasses import replace

from ontolink.errors import InputError
from ontolink.records import Mention, Note, Span, text_at


def unlabelled(gold: Sequence[Note], given_spans: bool) -> list[Note]:
    """The notes without their labels: with no mentions, or with nothing of them but their spans."""
    for note in gold:
        if note.mentions and not note.text:
            raise InputError(f"The gold note {note.id!r} has no text, so it cannot be linked.")
    return [
        replace(
            note,
            mentions=tuple(
                Mention(None, spans=mention.spans, text=text_at(note.text, mention.spans))
                for mention in note.mentions
                if given_spans and mention.spans
            ),
        )
        for note in gold
    ]


def around(text: str, spans: Sequence[Span], chars: int) -> str:
    """The text at some spans, and up to `chars` characters on either side. With no spans, the start of the text."""
    start, end = (min(spans)[0], max(spans)[1]) if spans else (0, 0)
    return text[max(start - chars, 0) : end + chars]
