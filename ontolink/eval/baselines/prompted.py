"""The prompted baselines. Each takes a batch of notes, and asks the model about all of them at once."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import get_args

from ontolink.eval.baselines.answers import Answer, Outcome, declines, read_findings, read_phrases
from ontolink.eval.baselines.prompts import Form, Prompts
from ontolink.eval.ids import IdReader
from ontolink.grammars.ids import every_id_pattern
from ontolink.indexer.index import Index
from ontolink.linker.checks import MAX_PHRASE_CHARS
from ontolink.llm.base import Model
from ontolink.records import Candidate, Mention, Note

Search = Callable[[Sequence[str], int], Sequence[Sequence[Candidate]]]
Reader = Callable[[Note, str], tuple[list[Mention], Answer]]

RETRIEVED = 5
ID_TOKENS = 40
"""Room for a sentence around the ID."""
NOTE_TOKENS = (160, 320, 640, 1280, 2560, 4096)
"""Room for an answer about a whole note: a token for each character, as a line with an ID takes about twenty."""


class Baselines:
    """One model and index, prompted in each of the ways that the linker is compared with.

    `search` gives the top k concepts for each of some phrases, as `Linker.search_many` does. With `given_spans`,
    a method links the notes' own mentions, which must have their `text`, and extracts none.
    """

    def __init__(self, model: Model, index: Index, search: Search, count: str = "present") -> None:
        self.model, self.index, self.search = model, index, search
        self.reader = IdReader(index.ontology)
        self.prompts = Prompts(index.ontology, index.ids, count)

    def end_to_end(self, notes: Sequence[Note]) -> Outcome:
        """The model writes each finding's words, character offsets and ID."""
        return self._findings(notes, "offsets")

    def mention(self, notes: Sequence[Note]) -> Outcome:
        """The model writes each finding's words, occurrence number and ID."""
        return self._findings(notes, "occurrence")

    def ask_ahead(self, notes: Sequence[Note]) -> None:
        """Have a cached model answer for `end_to_end` and `mention` in one batch, which a few notes would not fill."""
        self._write((note, self.prompts.whole_note(note.text, form)) for note in notes for form in get_args(Form))

    def oracle(self, notes: Sequence[Note]) -> Outcome:
        """The model writes the ID of each given span from memory."""
        return self._recall(Outcome(list(notes)), None)

    def grammar(self, notes: Sequence[Note], given_spans: bool = False) -> Outcome:
        """The model writes each mention's ID from memory, under a grammar of every ID in the index."""
        return self._recall(self._mentions(notes, given_spans), self._every_id)

    def rag(self, notes: Sequence[Note], given_spans: bool = False, k: int = RETRIEVED) -> Outcome:
        """The model extracts mentions, the top k concepts are retrieved, and the model writes an ID freely."""
        found = self._mentions(notes, given_spans)
        asked = [(note.text, mention) for note in found.notes for mention in note.mentions]
        retrieved = self.search([mention.text[:MAX_PHRASE_CHARS] for _, mention in asked], k) if asked else []
        prompts = [self.prompts.select(*question, options) for question, options in zip(asked, retrieved, strict=True)]
        return self._link(found, prompts, None, retrieved)

    @cached_property
    def _every_id(self) -> str:
        return every_id_pattern(self.index.ids)

    def _mentions(self, notes: Sequence[Note], given_spans: bool) -> Outcome:
        return Outcome(list(notes)) if given_spans else self._ask_notes(notes, self.prompts.extract, read_phrases, 2)

    def _findings(self, notes: Sequence[Note], form: Form) -> Outcome:
        read = partial(read_findings, form=form, reader=self.reader)
        return self._ask_notes(notes, partial(self.prompts.whole_note, form=form), read)

    def _write(self, asked: Iterable[tuple[Note, str]], chars_per_token: int = 1) -> dict[str, str]:
        """The answer to each prompt about a whole note."""
        # An answer's token limit depends on its own note alone, so that it is the same in any batch and can be cached.
        by_limit = defaultdict(list)
        for note, prompt in asked:
            limit = next((limit for limit in NOTE_TOKENS if limit >= 20 + len(note.text)), NOTE_TOKENS[-1])
            by_limit[limit // chars_per_token].append(prompt)
        answers: dict[str, str] = {}
        for limit, prompts in by_limit.items():
            answers.update(zip(prompts, self.model.generate(prompts, max_tokens=limit), strict=True))
        return answers

    def _ask_notes(
        self, notes: Sequence[Note], prompt: Callable[[str], str], reader: Reader, chars_per_token: int = 1
    ) -> Outcome:
        raw = self._write(((note, prompt(note.text)) for note in notes), chars_per_token)
        read = [reader(note, raw[prompt(note.text)]) for note in notes]
        return Outcome(
            [replace(note, mentions=tuple(mentions)) for note, (mentions, _) in zip(notes, read, strict=True)],
            [answer for _, answer in read],
        )

    def _recall(self, found: Outcome, pattern: str | None) -> Outcome:
        prompts = [self.prompts.recall(note.text, mention) for note in found.notes for mention in note.mentions]
        return self._link(found, prompts, pattern, [()] * len(prompts))

    def _link(
        self, found: Outcome, prompts: Sequence[str], pattern: str | None, shown: Sequence[Sequence[Candidate]]
    ) -> Outcome:
        """Give each mention the ID that the model writes in answer to its prompt."""
        patterns = [pattern] * len(prompts) if pattern else None
        raws = self.model.generate(prompts, max_tokens=ID_TOKENS, patterns=patterns) if prompts else []
        replies = zip(raws, shown, strict=True)
        notes, answers = [], list(found.answers)
        for note in found.notes:
            mentions = []
            for mention in note.mentions:
                raw, candidates = next(replies)
                concept_id = raw if pattern else None if declines(raw) else self.reader.find(raw)
                mentions.append(replace(mention, concept_id=concept_id, label=None, candidates=tuple(candidates)))
                ids = (concept_id,) if concept_id else ()
                answers.append(Answer(note.id, "mention", raw, bool(ids) or declines(raw), ids))
            notes.append(replace(note, mentions=tuple(mentions)))
        return Outcome(notes, answers)
