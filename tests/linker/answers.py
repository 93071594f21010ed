"""What a test server can answer with."""

import re
from collections import defaultdict

from ontolink.llm import READINGS, Claim
from ontolink.llm.prompts import quoted
from ontolink.rerank.quiz import frames


def by_synonyms(ontology, **more):
    """Knows every name in the ontology, and for each label in `more` another wording. Anything else is "none"."""
    meanings = defaultdict(set)
    for concept in ontology.concepts.values():
        for name in (concept.label, *(synonym.text for synonym in concept.synonyms), more.get(concept.label, "")):
            meanings[plain(name)].add(plain(concept.label))

    def answer(mention, sentence, options):
        return next((at for at, option in enumerate(options) if plain(option) in meanings[plain(mention)]), None)

    return answer


def by_frames(choose, otherwise=lambda text, label: "present"):
    """Reads the quiz's sentences rightly, given a way to tell what a name means. `otherwise` reads any other text."""
    patterns = {
        re.escape(quoted(Claim(each.heading, each.before, "GAP", each.after, ""))).replace("GAP", "(.*)"): each.reading
        for each in frames()
    }

    def reads(text, label):
        for pattern, reading in patterns.items():
            if found := re.fullmatch(pattern, text):
                return "not meant" if choose(found[1], "", [label]) is None else READINGS[reading]
        return otherwise(text, label)

    return reads


def plain(text):
    return re.sub(r"[\W_]", "", text.lower())
