"""Asking a model for the IDs of terms, and the pairs that teach it them."""

from collections.abc import Sequence

from ontolink.eval.baselines.prompted import ID_TOKENS
from ontolink.eval.baselines.prompts import Prompts
from ontolink.eval.ids import IdReader
from ontolink.indexer.index import Index
from ontolink.indexer.ontology import Concept
from ontolink.llm.base import Model

SAMPLES_PER_CALL = 256
"""Answers are cached and counted after each call, which must therefore not take long."""

# A model is taught each term in these wordings, and in the one that it is asked in.
_OTHER_WORDINGS = (
    'What is the ID of "{term}" in {ontology}?',
    "Term: {term}\nWrite its ID in {ontology}.",
    'Code the finding "{term}" in {ontology}. Reply with the ID alone.',
    'In {ontology}, which ID stands for "{term}"?',
)


class Prober:
    def __init__(self, index: Index) -> None:
        self._reader, self._prompts = IdReader(index.ontology), Prompts(index.ontology, index.ids)

    def greedy(self, model: Model, terms: Sequence[Concept]) -> list[str | None]:
        """The ID that the model writes for each term, or None where it writes none."""
        answers = model.generate([self._prompts.term(term.label) for term in terms], max_tokens=ID_TOKENS)
        return [self._reader.find(answer) for answer in answers]

    def sampled(self, model: Model, terms: Sequence[Concept], samples: int, seed: int) -> list[float]:
        """The share of right answers to each term, at a temperature of 1."""
        shares, step = [], max(1, SAMPLES_PER_CALL // samples)
        for start in range(0, len(terms), step):
            some = terms[start : start + step]
            prompts = [self._prompts.term(term.label) for term in some for _ in range(samples)]
            answers = iter(model.generate(prompts, max_tokens=ID_TOKENS, temperature=1.0, seed=seed))
            shares += [
                sum(self._reader.find(next(answers)) == term.id for _ in range(samples)) / samples for term in some
            ]
        return shares

    def lessons(self, terms: Sequence[Concept]) -> list[tuple[str, str]]:
        """Each term in five wordings, with its ID as the answer."""
        return [(prompt, term.id) for term in terms for prompt in self._wordings(term.label)]

    def _wordings(self, label: str) -> list[str]:
        others = (wording.format(term=label, ontology=self._prompts.title) for wording in _OTHER_WORDINGS)
        return [self._prompts.term(label), *others]
