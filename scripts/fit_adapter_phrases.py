"""Reword an index's names as a clinician might, keeping track of which words state which concept."""

import random
import re
import tomllib
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ontolink.indexer.index import Index
from ontolink.indexer.names import Kind, collect_names, substitutions
from ontolink.indexer.typos import misspell
from ontolink.language.words import modifiers

WORDING = tomllib.loads(Path(__file__).with_name("fit_adapter_wording.toml").read_text("utf-8"))

_CHOICE = re.compile(r"\(([^()]*)\)")
_OF = re.compile(r"(\w+) of (?:the )?(.+)")


class Piece(NamedTuple):
    """Some text, and the concepts that it helps to state."""

    text: str
    concepts: tuple[str, ...] = ()


class Quality(NamedTuple):
    adjectives: tuple[str, ...]
    nouns: tuple[str, ...]


class Phrases:
    """Seeded wordings. Exact synonyms of the concepts on which a model's reliability is measured are never used."""

    def __init__(self, index: Index, draw: random.Random) -> None:
        self.draw = draw
        names = collect_names(index.ontology, index.ids)
        quizzed = set(index.tables.name_concept[index.held_out].tolist())
        self._swaps, self._modifiers = substitutions(names), sorted(modifiers())
        self._organs = dict(pair.split() for pair in WORDING["organs"].split(","))
        lines = [line.split(":") for line in WORDING["qualities"].strip().splitlines()]
        qualities = [Quality(tuple(left.split()), tuple(right.split())) for left, right in lines]
        self._adjectives = {word: quality for quality in qualities for word in quality.adjectives}
        self._nouns = {word: quality for quality in qualities for word in quality.nouns}
        self._texts = {name.text.lower() for name in names}
        self.names: dict[str, list[str]] = defaultdict(list)
        self._at_site: dict[str, dict[str, Quality]] = defaultdict(dict)
        for name in names:
            if name.kind == Kind.DEFINITION or (name.kind == Kind.EXACT and name.concept in quizzed):
                continue
            concept, text = index.ids[name.concept], name.text if name.cased else name.text.lower()
            self.names[concept] += [text] * (2 if name.kind == Kind.LABEL else 1)
            if parsed := self._parse(text):
                self._at_site[parsed[1]].setdefault(concept, parsed[0])

    def expand(self, line: str) -> str:
        """A line of the wording file with its choices made. Square brackets stand for round ones."""
        while _CHOICE.search(line):
            line = _CHOICE.sub(lambda match: self.draw.choice(match[1].split("|")), line)
        line = re.sub("{N}", lambda _: str(self.draw.randint(1, 14)), line)
        return line.replace("[", "(").replace("]", ")")

    def site(self, concept: str) -> str | None:
        """The part of the body in one of a concept's names, unless it is a finding itself or has only this one."""
        parsed = self._parse(self.draw.choice(self.names[concept]))
        return parsed[1] if parsed and parsed[1] not in self._texts and len(self._at_site[parsed[1]]) > 1 else None

    def finding(self, concept: str, neighbours: Sequence[str] = (), heading: str = "") -> list[Piece]:
        """A concept in words, at times with others that share its site or its quality."""
        chance, name = self.draw.random, self.draw.choice(self.names[concept])
        parsed = self._parse(name)
        if parsed and chance() < 0.7:
            pieces = self._described(concept, *parsed, neighbours, heading)
        else:
            pieces = self._named(concept, name)
        if re.search(WORDING["lesions"], name) and chance() < 0.5:
            size = self._perhaps(0.5, WORDING["sizes"] + " ")
            return [size, *pieces, Piece(" " + self.expand(WORDING["places"]))]
        return [*pieces, self._perhaps(0.15, " " + self.draw.choice(WORDING["tails"]))]

    def _named(self, concept: str, name: str) -> list[Piece]:
        """The name, at times with its end first or with words put into it."""
        words, own, roll = self._varied(name).split(), (concept,), self.draw.random()
        cut = self.draw.randrange(len(words))
        front, back = " ".join(words[:cut]), " ".join(words[cut:])
        if cut and roll < 0.3 and (match := re.fullmatch(r"(.+?) of (?:the )?(.+)", " ".join(words))):
            what, where = Piece(match[1], own), Piece(match[2], own)
            if roll < 0.15:
                return [where, Piece(self.expand("( | | with | shows )")), what]
            return [what, Piece(self.expand(f" (of|in|at|on|involving|affecting) (the |){WORDING['sides']} ")), where]
        if cut and roll < 0.08:
            return [Piece(front, own), Piece(self.expand(f" {WORDING['sides']} ")), Piece(back, own)]
        if cut == 1 and roll < 0.16:
            return [Piece(back, own), Piece(self.expand("( is | was |, | that is )")), Piece(front, own)]
        return [self._modifier(), self._perhaps(0.1, WORDING["sides"] + " "), Piece(" ".join(words), own)]

    def _described(
        self, concept: str, quality: Quality, site: str, neighbours: Sequence[str], heading: str
    ) -> list[Piece]:
        draw, roll = self.draw, self.draw.random()
        qualities, sites = {concept: quality}, {concept: site}
        if roll < 0.3:
            known = self._at_site[site]
            for other in draw.sample(list(known), min(len(known), draw.randint(1, 2))):
                if known[other] not in qualities.values():
                    qualities.setdefault(other, known[other])
        elif roll < 0.5:
            for other in neighbours:
                parsed = self._parse(draw.choice(self.names[other]))
                if parsed and parsed[0] == quality and parsed[1] not in sites.values() and len(sites) < 3:
                    sites.setdefault(other, parsed[1])
        as_noun = draw.random() < 0.3 and all(each.nouns for each in qualities.values())
        said = [
            Piece(
                self._varied(draw.choice(each.nouns if as_noun else each.adjectives)),
                (*sites,) if c == concept else (c,),
            )
            for c, each in qualities.items()
        ]
        where = [
            Piece(self._varied(self._short(each, heading)), (*qualities,) if c == concept else (c,))
            for c, each in sites.items()
        ]
        what = [self._modifier(), *self._listed(said, not as_noun)]
        if len(where) == 1 and site.rstrip("s") == heading.lower().rstrip("s") and draw.random() < 0.7:
            return what
        owner, _, part = where[0].text.partition(" ")
        if (
            len(where) == 1
            and part
            and not as_noun
            and draw.random() < 0.25
            and (owner in self._organs or owner in self._at_site)
        ):
            whole, detail = (Piece(text, where[0].concepts) for text in (self._organs.get(owner, owner), part))
            if draw.random() < 0.5:
                return [whole, Piece(self.expand(" (with|with a|has|showed) ")), *what, Piece(" "), detail]
            return [*what, Piece(" "), detail, Piece(self.expand(" of (the |)")), whole]
        place = [self._perhaps(0.15, WORDING["sides"] + " "), *self._listed(where, False)]
        if as_noun and draw.random() < 0.7:
            return [*what, Piece(self.expand(" (of|of|of|in|to|at) (the |the |)")), *place]
        if as_noun:
            return [*place, Piece(self.expand("( | | with )")), *what]
        if draw.random() < 0.3:
            return [*place, Piece(self.expand("( is | are | was | were | appear | | |: )")), *what]
        return [*what, Piece(self.expand(" appearing ") if draw.random() < 0.04 else " "), *place]

    def _short(self, site: str, heading: str) -> str:
        """A site without the word that the heading supplies, or with a noun for its adjective."""
        first, _, rest = site.partition(" ")
        organ = self._organs.get(first, first)
        if rest and heading and organ in heading.lower() and self.draw.random() < 0.5:
            return rest
        return site if rest else organ

    def _listed(self, pieces: Sequence[Piece], bare: bool) -> list[Piece]:
        listed = list(pieces[:1])
        for at, piece in enumerate(pieces[1:], 2):
            last = "(, | | and )" if bare else "( and | and |/)"
            listed += [Piece(self.expand(last) if at == len(pieces) else ", "), piece]
        return listed

    def _parse(self, name: str) -> tuple[Quality, str] | None:
        """A name as a quality and what has it: "short thumb", "hypoplasia of the ulna", "tibial bowing"."""
        words = name.removesuffix(" morphology").split()
        if (match := _OF.fullmatch(name)) and match[1] in self._nouns:
            return self._nouns[match[1]], match[2]
        if 1 < len(words) <= 6 and words[0] in self._adjectives and words[1] not in ("and", "or", "of", "to", "for"):
            return self._adjectives[words[0]], " ".join(words[1:])
        if 1 < len(words) <= 3 and words[-1] in self._nouns:
            site = " ".join(words[:-1])
            return self._nouns[words[-1]], self._organs.get(site, site)
        return None

    def _varied(self, text: str) -> str:
        """With some words swapped for others of the same meaning, put in the plural, or misspelt."""
        words = text.split()
        for at, word in enumerate(words):
            roll = self.draw.random()
            if roll < 0.1 and (word,) in self._swaps:
                words[at] = " ".join(self.draw.choice(self._swaps[(word,)]))
            elif roll > 0.98 and len(word) > 5:
                words[at] = misspell(word, self.draw)
            elif roll > 0.8 and at == len(words) - 1 and self._at_site.get(word) and word[-1] not in "sayh":
                words[at] += "s"
        return " ".join(words)

    def _modifier(self) -> Piece:
        common = "(mild|mildly|slightly|slight|severe|somewhat|marked|very|relatively)"
        return self._perhaps(0.2, (common if self.draw.random() < 0.6 else self.draw.choice(self._modifiers)) + " ")

    def _perhaps(self, chance: float, line: str) -> Piece:
        return Piece(self.expand(line) if self.draw.random() < chance else "")
