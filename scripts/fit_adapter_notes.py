"""Compose labelled notes from an index's names: lines of an examination, and sentences of a case report."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from ontolink.indexer.index import Index
from ontolink.indexer.profile import annotation_counts, written_phrases
from ontolink.records import Mention, Note, Span
from scripts.fit_adapter_phrases import WORDING, Phrases, Piece


class Pool:
    """Concepts, drawn more often the more common they are."""

    def __init__(self, concepts: Iterable[str], weights: dict[str, float], draw: random.Random) -> None:
        self._concepts, self._draw = sorted(weights.keys() & concepts), draw
        self._cumulative = list(accumulate(weights[concept] for concept in self._concepts))

    def take(self, count: int) -> list[str]:
        return self._draw.choices(self._concepts, cum_weights=self._cumulative, k=count)


class Composer:
    def __init__(self, index: Index, seed: int) -> None:
        self._draw = draw = random.Random(seed)
        self._phrases = Phrases(index, draw)
        ontology = index.ontology
        counts, written = annotation_counts(ontology), {concept for concept, _ in written_phrases(ontology)}
        weights = {c: min(0.5 + counts[c], 300) ** 0.5 + 4 * (c in written) for c in self._phrases.names}
        self._everything = Pool(weights, weights, draw)
        self._systems = [
            Pool(ontology.descendants(system), weights, draw)
            for root in index.manifest["roots"]
            for system in ontology.children[root]
            for _ in range(round(len(ontology.descendants(system)) / 400))
        ]
        self._sections = [
            (
                section,
                Pool({c for root in section["roots"] for c in (root, *ontology.descendants(root))}, weights, draw),
            )
            for section in WORDING["section"]
        ]

    def notes(self, count: int) -> Iterator[Note]:
        for number in range(count):
            yield _note(str(number), self._examination() if self._draw.random() < 0.45 else self._report())

    def _examination(self) -> list[Piece]:
        draw, expand = self._draw, self._phrases.expand
        section, pool = draw.choice(self._sections)
        heading = expand(section["headings"])
        items = []
        for _ in range(draw.choice((1, 1, 2, 2, 3, 4))):
            roll = draw.random()
            line = "{F}" if roll < 0.7 else section["remarks"] if roll < 0.85 else draw.choice(WORDING["remarks"])
            items += [
                Piece(expand(WORDING["links"] if line == "{F}" else "(, |, |; |. | and )")),
                *self._filled(line, pool, heading),
            ]
        return [Piece(f"{heading.upper() if draw.random() < 0.7 else heading}: "), *self._opened(items[1:], 0.6)]

    def _report(self) -> list[Piece]:
        draw, roll = self._draw, self._draw.random()
        pool = (
            self._everything
            if roll < 0.4
            else draw.choice(self._systems)
            if roll < 0.75
            else draw.choice(self._sections)[1]
        )
        return self._opened(self._filled(draw.choice(WORDING["reports" if draw.random() < 0.8 else "asides"]), pool), 1)

    def _filled(self, line: str, pool: Pool, heading: str = "") -> list[Piece]:
        phrases, pieces = self._phrases, []
        for part in re.split(r"(\{[FLS]\})", phrases.expand(line)):
            if part == "{S}":
                pieces.append(Piece(next(filter(None, map(phrases.site, pool.take(30))), "skin")))
            elif part in ("{F}", "{L}"):
                concepts = pool.take(1 if part == "{F}" else self._draw.choice((1, 2, 2, 3, 4, 5)))
                for at, concept in enumerate(concepts):
                    link = "( and |, and | with )" if at == len(concepts) - 1 else "(, |, |, |, | with | and )"
                    pieces += [Piece(phrases.expand(link) if at else "")]
                    pieces += phrases.finding(concept, pool.take(12), heading)
            else:
                pieces.append(Piece(part))
        return pieces

    def _opened(self, pieces: Sequence[Piece], chance: float) -> list[Piece]:
        """With a capital letter first, at this chance."""
        first, *rest = [piece for piece in pieces if piece.text]
        if self._draw.random() < chance:
            first = first._replace(text=first.text[0].upper() + first.text[1:])
        return [first, *rest]


def _note(name: str, pieces: Sequence[Piece]) -> Note:
    spans: dict[str, list[Span]] = defaultdict(list)
    at = 0
    for piece in pieces:
        for concept in piece.concepts:
            spans[concept].append((at, at + len(piece.text)))
        at += len(piece.text)
    mentions = tuple(Mention(concept, spans=tuple(own)) for concept, own in spans.items())
    return Note(name, "".join(piece.text for piece in pieces), mentions)
