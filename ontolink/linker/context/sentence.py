"""A sentence as a row of words and known phrases, each with its roles."""

from bisect import bisect_left, bisect_right
from itertools import accumulate, compress, count, pairwise, repeat

from ontolink.language.word_lists import TOKEN, Roles
from ontolink.linker.context.cues import Cues
from ontolink.records import Span

PLAIN: Roles = frozenset()
SEPARATORS = frozenset({"comma", "and", "or"})
_EDGE: Roles = frozenset({"edge"})


class Sentence:
    """Parallel lists over the units of a stretch of folded text. A unit is one token or one phrase of the lexicon.

    The first and last units are empty and have the role "edge", so a neighbour can always be looked at.
    No phrase runs across one of the `breaks`.
    """

    __slots__ = ("ends", "lexicon", "present", "roles", "starts", "words")

    def __init__(self, folded: str, bounds: Span, lexicon: Cues, breaks: frozenset[int] = frozenset()) -> None:
        start, end = bounds
        parts = TOKEN.split(folded[start:end])
        offsets = list(accumulate(map(len, parts), initial=start))
        words, starts, ends = parts[1::2], offsets[1:-1:2], offsets[2::2]
        if words and words[-1] in ".;!":
            del words[-1], starts[-1], ends[-1]
        self.words, self.starts, self.ends = ["", *words, ""], [start, *starts, end], [start, *ends, end]
        self.lexicon = lexicon
        self._join_phrases(breaks)
        self.roles: list[Roles] = list(map(lexicon.roles.get, self.words, repeat(PLAIN)))
        self.roles[0] = self.roles[-1] = _EDGE
        self.present = PLAIN.union(*set(self.roles))

    def _join_phrases(self, breaks: frozenset[int]) -> None:
        words, starts, ends = self.words, self.starts, self.ends
        known, openings = self.lexicon.roles, self.lexicon.openings
        found: list[tuple[int, int, str]] = []
        free = 0
        for first in compress(count(), map(self.lexicon.first_pairs.__contains__, pairwise(words))):
            if first < free:
                continue
            phrase, last, longest = words[first], first, None
            while phrase in openings and ends[last] not in breaks and starts[last + 1] not in breaks:
                last += 1
                phrase = f"{phrase} {words[last]}"
                if phrase in known:
                    longest = (first, last + 1, phrase)
            if longest:
                found.append(longest)
                free = longest[1]
        for first, after, phrase in reversed(found):
            words[first:after] = [phrase]
            del starts[first + 1 : after], ends[first : after - 1]

    def locate(self, span: Span) -> tuple[int, int]:
        """The last unit before a span, and the first after it."""
        last = len(self.words) - 1
        return bisect_right(self.ends, span[0], 1, last) - 1, bisect_left(self.starts, span[1], 1, last)

    def splits_phrase(self, span: Span, place: tuple[int, int]) -> bool:
        """Whether a phrase lies partly inside the span, as "no speech" does in "no [speech delay]"."""
        before, after = place
        return (self.starts[before + 1] < span[0] and " " in self.words[before + 1]) or (
            self.ends[after - 1] > span[1] and " " in self.words[after - 1]
        )

    def span(self, unit: int) -> Span:
        return self.starts[unit], self.ends[unit]

    def skip(self, unit: int, step: int, roles: Roles) -> int:
        """The first unit from this one on, in the direction of `step`, that has none of the roles."""
        while not roles.isdisjoint(self.roles[unit]):
            unit += step
        return unit

    def past_brackets(self, unit: int, step: int) -> int:
        """The bracket that matches the one at `unit`, or `unit` if there is none."""
        inward, outward = ("open", "close") if step > 0 else ("close", "open")
        depth = 0
        for other in range(unit, len(self.words) if step > 0 else 0, step):
            roles = self.roles[other]
            depth += (inward in roles) - (outward in roles)
            if not depth:
                return other
        return unit

    def is_word(self, unit: int) -> bool:
        """Whether the unit is a word that could be part of a finding's name."""
        return self.words[unit][:1].isalnum() and self.roles[unit].isdisjoint(_GRAMMAR)


_GRAMMAR = SEPARATORS | {"stop", "with", "preposition", "verb", "filler", "asserted", "carrier", "trailing"}
