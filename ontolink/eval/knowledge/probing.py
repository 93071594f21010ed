"""Asking a model for the IDs of terms, and the pairs that teach it them."""

from collections.abc import Sequence

from ontolink.eval.baselines.prompted import ID_TOKENS
from ontolink.eval.baselines.prompts import title
from ontolink.eval.ids import IdReader
from ontolink.indexer.ontology import Concept, Ontology
from ontolink.llm.base import Model

# No prompt shows a real ID, which a model would copy. The first is the one that is asked.
_WORDINGS = (
    'What is the ID of "{term}" in {ontology}? {form}Reply with the ID alone.',
    'Give the identifier that {ontology} has for "{term}".',
    "Term: {term}\nWrite its ID in {ontology}.",
    'Code the finding "{term}" in {ontology}. Reply with the ID alone.',
    'In {ontology}, which ID stands for "{term}"?',
)


class Prober:
    def __init__(self, ontology: Ontology) -> None:
        self._reader, self._title = IdReader(ontology), title(ontology)

    def greedy(self, model: Model, terms: Sequence[Concept]) -> list[str | None]:
        """The ID that the model writes for each term, or None where it writes none."""
        answers = model.generate([self._prompt(term) for term in terms], max_tokens=ID_TOKENS)
        return [self._reader.find(answer) for answer in answers]

    def sampled(self, model: Model, terms: Sequence[Concept], samples: int, seed: int) -> list[float]:
        """The share of right answers to each term, at a temperature of 1."""
        prompts = [self._prompt(term) for term in terms for _ in range(samples)]
        answers = iter(model.generate(prompts, max_tokens=ID_TOKENS, temperature=1.0, seed=seed))
        return [sum(self._reader.find(next(answers)) == term.id for _ in range(samples)) / samples for term in terms]

    def lessons(self, terms: Sequence[Concept]) -> list[tuple[str, str]]:
        """Each term in five wordings, with its ID as the answer."""
        return [(self._prompt(term, wording), term.id) for term in terms for wording in _WORDINGS]

    def _prompt(self, term: Concept, wording: str = _WORDINGS[0]) -> str:
        prefix = term.id.rstrip("0123456789")
        form = f'It is "{prefix}" and {len(term.id) - len(prefix)} digits. ' if prefix.endswith(":") else ""
        return wording.format(term=term.label, ontology=self._title, form=form)
