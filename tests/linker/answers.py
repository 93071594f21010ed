"""What a test server can answer with."""

from collections import defaultdict


def by_synonyms(ontology, **more):
    """Knows every name in the ontology, and for each label in `more` another wording. Anything else is "none"."""
    meanings = defaultdict(set)
    for concept in ontology.concepts.values():
        for name in (concept.label, *(synonym.text for synonym in concept.synonyms), more.get(concept.label, "")):
            meanings[name.lower()].add(concept.label)

    def answer(mention, sentence, options):
        return next((at for at, option in enumerate(options) if option in meanings[mention.lower()]), None)

    return answer
