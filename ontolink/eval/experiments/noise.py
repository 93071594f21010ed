"""Notes with typing errors put in, and their labels moved to match."""

import random
import re
from bisect import bisect_left
from dataclasses import replace

from ontolink.indexer.typos import misspell
from ontolink.records import Note, text_at

_WORD = re.compile(r"[A-Za-z]{4,}")


def with_typos(note: Note, rate: float) -> Note:
    """Misspell this share of the words of four letters or more. A higher rate keeps the errors of a lower one."""
    edges = {edge for mention in note.mentions for span in mention.spans for edge in span}
    starts, shifts = [], [0]

    def typed(word: re.Match[str]) -> str:
        draw = random.Random(f"{note.id} {word.start()}")
        if draw.random() >= rate or not edges.isdisjoint(range(word.start() + 1, word.end())):
            return word[0]
        typo = misspell(word[0], draw)
        starts.append(word.start())
        shifts.append(shifts[-1] + len(typo) - len(word[0]))
        return typo

    def moved(edge: int) -> int:
        return edge + shifts[bisect_left(starts, edge)]

    text = _WORD.sub(typed, note.text)
    places = (tuple((moved(start), moved(end)) for start, end in mention.spans) for mention in note.mentions)
    mentions = (
        replace(m, spans=spans, text=text_at(text, spans)) for m, spans in zip(note.mentions, places, strict=True)
    )
    return replace(note, text=text, mentions=tuple(mentions))
