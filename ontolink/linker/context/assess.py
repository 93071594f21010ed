"""Puts the rules together for the mentions of one note."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from ontolink.language.sentences import Layout
from ontolink.language.word_lists import ascii_words
from ontolink.linker.context.after import cue_after
from ontolink.linker.context.before import cue_before
from ontolink.linker.context.checkboxes import FORM_ROLES, Verdict, form_answer
from ontolink.linker.context.cues import AFTER, BEFORE, PEOPLE, SIGNS, load_cues
from ontolink.linker.context.inside import cue_inside, is_neutral
from ontolink.linker.context.sections import Section, Sections, labels
from ontolink.linker.context.sentence import SEPARATORS, Sentence
from ontolink.linker.context.subject import find_subject, refers_to, topic
from ontolink.records import Span, Status, Subject

_WINDOW = 800
"""A longer sentence is read in overlapping windows, at least this many characters to each side of a mention."""

_BEFORE, _AFTER = frozenset(BEFORE), frozenset(AFTER)
_NEW_STATEMENT = frozenset({"stop", "verb", "with", "colon", *BEFORE})
_PRONOUNS = ("he ", "she ")
_MAX_PRONOUN_CHAIN = 4


@dataclass(frozen=True, slots=True)
class Context:
    """What the words around a mention say of it. It unpacks to its first four fields.

    Attributes:
        cue, subject_cue: The words that set the status and the subject.
        section: The name of its section, such as "family history".
        heading: The nearest heading or lead-in above it, known or not.
        named: Whether the words are no finding, but only part of a name, as of a test or a clinic.
    """

    status: Status = "present"
    subject: Subject = "patient"
    cue: Span | None = None
    subject_cue: Span | None = None
    section: str | None = None
    heading: Span | None = None
    named: bool = False

    def __iter__(self) -> Iterator[Any]:
        return iter(self[:])

    def __getitem__(self, at: int | slice) -> Any:
        return (self.status, self.subject, self.cue, self.subject_cue)[at]


_PLAIN = Context()


def assess(text: str, mentions: Sequence[tuple[Span, ...]]) -> list[Context]:
    """The context of each mention. It depends on the text and the mention's own spans, never on other mentions."""
    if not mentions:
        return []
    reader = _Reader(text)
    return [reader.placed(spans) if spans else _PLAIN for spans in mentions]


class _Reader:
    """Reads the sentences of a note that hold mentions, each once."""

    def __init__(self, text: str) -> None:
        self._layout = Layout(text)
        self._sections = Sections(self._layout)
        self._labels = labels(self._layout)
        self._lexicon = load_cues()
        self._words = ascii_words(self._layout.folded)
        self._sentences: dict[Span, Sentence | None] = {}
        self._plain: set[int] = set()  # sentences without a cue and outside every section

    def placed(self, spans: tuple[Span, ...]) -> Context:
        at = bisect_right(self._labels, max(spans)[0], key=lambda label: label[0][1])
        heading, section = self._labels[at - 1] if at else (None, None)
        return replace(self.context(spans), section=section, heading=heading, named=section in ("copies", "signature"))

    def context(self, spans: tuple[Span, ...]) -> Context:
        start, end = max(spans)
        number = self._layout.number(start)
        if number in self._plain and end <= self._layout.starts[number + 1]:
            return _PLAIN
        bounds = self._bounds(number, start, end)
        section = self._sections.at(start)
        sentence = self._sentence(bounds, always=section is not None)
        if sentence is None:
            if bounds == self._layout.bounds(number) and not self._sections.at(bounds[1] - 1):
                self._plain.add(number)
            return _PLAIN
        # A piece in an earlier sentence is a heading that supplies the organ.
        pieces = [span for span in sorted(spans) if span[1] > bounds[0]] or [(start, end)]
        places = list(map(sentence.locate, pieces))
        if any(map(sentence.splits_phrase, pieces, places)) and not _starts_in_false_normal(sentence, places):
            breaks = frozenset(position for span in pieces for position in span)
            sentence = Sentence(self._layout.folded, bounds, self._lexicon, breaks)
            places = list(map(sentence.locate, pieces))

        verdict = _status(sentence, places)
        subject, subject_cue = self._subject(sentence, number, places, section)
        if verdict:
            status, cue = "absent" if verdict[0] == "normal" else verdict[0], sentence.span(verdict[1])
        elif section and section.kind != "family":
            status, cue = section.kind, section.heading
        else:
            return Context("present", cast(Subject, subject), None, subject_cue) if subject_cue else _PLAIN
        return Context(cast(Status, status), cast(Subject, subject), cue, subject_cue)

    def _bounds(self, number: int, start: int, end: int) -> Span:
        first, last = self._layout.bounds(number)
        if end > last:
            last = self._layout.bounds(self._layout.number(min(end, len(self._layout.text)) - 1))[1]
        if last - first > 3 * _WINDOW:
            block = start - start % _WINDOW
            return max(first, block - _WINDOW), min(last, block + 3 * _WINDOW)
        return first, last

    def _sentence(self, bounds: Span, always: bool) -> Sentence | None:
        """The sentence within these bounds, or None if nothing in it could be a cue."""
        sentence = self._sentences.get(bounds)
        if sentence is None and (always or bounds not in self._sentences):
            if always or self._may_hold_cue(*bounds):
                sentence = Sentence(self._layout.folded, bounds, self._lexicon)
            self._sentences[bounds] = sentence
        return sentence

    def _may_hold_cue(self, start: int, end: int) -> bool:
        folded, triggers = self._layout.folded, self._lexicon.triggers
        words = set(self._words[start:end].split())
        for word in triggers.keys() & words:
            if not triggers[word].isdisjoint(words):
                return True
        if folded.startswith(_PRONOUNS, start):
            # "He" or "she" may stand for a relative that was just named.
            earlier = self._words[max(start - _WINDOW, 0) : start].decode().split()
            if not self._lexicon.relatives.isdisjoint(earlier):
                return True
        return bool(SIGNS.search(folded, start, end))

    def _subject(
        self, sentence: Sentence, number: int, places: list[tuple[int, int]], section: Section | None
    ) -> tuple[str, Span | None]:
        heading = section.heading if section and section.kind == "family" else None
        person = None
        if heading or not PEOPLE.isdisjoint(sentence.present):
            person = find_subject(sentence, places[0][0], places[-1][1])
        elif "pronoun" in sentence.roles[1]:
            person = ("pronoun", 1)
        if person is None:
            return ("family", heading) if heading else ("patient", None)
        subject, unit = person
        if subject == "pronoun":
            return self._antecedent(number, sentence.roles[unit], heading)
        if subject == "patient":
            # In a family history, "mother reports deafness" is still about the family.
            told = heading and "patient" not in sentence.roles[unit]
            return ("family", heading) if told else ("patient", None)
        return subject, sentence.span(unit)

    def _antecedent(self, number: int, pronoun: frozenset[str], heading: Span | None) -> tuple[str, Span | None]:
        """The relative of an earlier sentence that "he" or "she" stands for, or else the patient."""
        for earlier in range(number - 1, max(number - 1 - _MAX_PRONOUN_CHAIN, -1), -1):
            end = self._layout.bounds(earlier)[1]
            sentence = self._sentence(self._bounds(earlier, end - 1, end), always=False)
            if sentence is None:
                break
            if PEOPLE.isdisjoint(sentence.present):
                if sentence.roles[1] == pronoun:
                    continue
                break
            subject, unit = topic(sentence) or ("patient", 0)
            if subject == "family":
                same_sex = not pronoun.isdisjoint(sentence.roles[unit])
                if (heading and same_sex) or refers_to(sentence, unit, pronoun):
                    return subject, sentence.span(unit)
            break
        return "patient", None


def _starts_in_false_normal(sentence: Sentence, places: list[tuple[int, int]]) -> bool:
    """Whether the phrase that runs into the mention is one like "normal pressure [hydrocephalus]"."""
    first = places[0][0] + 1
    return "stop" in sentence.roles[first] and sentence.words[first].startswith("normal")


def _status(sentence: Sentence, places: list[tuple[int, int]]) -> Verdict | None:
    """The cue for a mention whose pieces lie between these pairs of units. The last piece decides first."""
    present = sentence.present
    before, after = places[-1]
    if ("colon" in present or not FORM_ROLES.isdisjoint(present)) and (answer := form_answer(sentence, before, after)):
        return answer
    leading, trailing = not _BEFORE.isdisjoint(present), not _AFTER.isdisjoint(present)
    if not leading and not trailing:
        return None
    units = [unit for left, right in places for unit in range(left + 1, right)]
    neutral = is_neutral(sentence, units)
    return (
        cue_inside(sentence, units, neutral)
        or (cue_before(sentence, before, after, neutral) if leading else None)
        or (cue_after(sentence, places[0][0], after, neutral) if trailing else None)
        or (_first_piece(sentence, places, neutral) if len(places) > 1 else None)
    )


def _first_piece(sentence: Sentence, places: list[tuple[int, int]], neutral: bool) -> Verdict | None:
    """A cue beside the first piece: "no [short] or wide [neck]", "[contractures] are not seen at the [knees]"."""
    (before, after), last = places[0], places[-1][0]
    between = sentence.roles[after : last + 1]
    verdict = None
    if all(map(_NEW_STATEMENT.isdisjoint, between)):
        verdict = cue_before(sentence, before, after, neutral)
    if not verdict and all(map(SEPARATORS.isdisjoint, between)) and not any("stop" in roles for roles in between):
        verdict = cue_after(sentence, before, after, neutral)
        if verdict and last < verdict[1] < places[-1][1]:
            return None
    return verdict if verdict and (neutral or verdict[0] != "normal") else None
