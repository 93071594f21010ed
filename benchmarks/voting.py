"""Shows how a model's vote is heeded, through loopback test servers that know some or all of the right answers.

    python -m benchmarks.voting GOLD [--index DIR] [--servers NAME ...]

The ceiling is the note-level F1 of reporting every gold concept that is among the five candidates of any scored span
that overlaps it, and nothing else. It forgives wrong statuses and clashes between spans, which no vote can mend.
"""

import argparse
import os
import random
import re
import tempfile
import unicodedata
from collections import defaultdict
from dataclasses import replace
from functools import cache

import numpy as np

from ontolink import Linker
from ontolink.arrays import take
from ontolink.eval.metrics import Rules, evaluate
from ontolink.formats import read_gold
from ontolink.indexer.default import open_index
from ontolink.language import ENGLISH
from ontolink.linker.settings import Settings
from ontolink.scoring.cascade import Cascade
from ontolink.text.alignment import spans_of
from tests.fake_server import FakeServer, first_option, random_option


def letters(text):
    """What is left of a text however a prompt tidies it."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).lower())


class Oracle:
    """Answers from the gold where it finds the sentence in a note, and otherwise from the ontology's synonyms.

    Like any server it sees only the prompt. It picks the option that is labelled at the mention's words.
    """

    def __init__(self, notes, ontology):
        self._meanings = defaultdict(set)
        for concept in ontology.concepts.values():
            for synonym in concept.synonyms:
                self._meanings[letters(synonym.text)].add(letters(concept.label))
        self._text, self._labels = "", defaultdict(list)
        for note in notes:
            kept = [letters(character) for character in note.text]
            places = np.cumsum([len(self._text), *map(len, kept)]).tolist()
            self._text += "".join(kept) + "|"
            for mention in note.mentions:
                if concept_id := mention.concept_id and ontology.resolve(mention.concept_id):
                    spans = mention.spans or [(0, len(note.text))]
                    covered = {at for start, end in spans for at in range(places[start], places[end])}
                    self._labels[letters(ontology.concepts[concept_id].label)].append(covered)
        self._starts = cache(lambda part: [found.start() for found in re.finditer(part, self._text)] if part else [])

    def __call__(self, mention, sentence, options):
        places = self._places(mention, sentence)
        if not places:
            return next((at for at, o in enumerate(options) if letters(o) in self._meanings[letters(mention)]), None)
        fits = [
            max(
                (len(place & gold) / len(place | gold) for gold in self._labels[letters(o)] for place in places),
                default=0,
            )
            for o in options
        ]
        return int(np.argmax(fits)) if max(fits) else None

    def _places(self, mention, sentence):
        """The positions of the mention's letters, wherever the sentence stands. Its heading may stand further back."""
        whole = letters(sentence)
        whole = whole if self._starts(whole) else letters(sentence.partition(": ")[2])
        parts = [letters(mention)] if letters(mention) in whole else map(letters, mention.split())
        inside = {at for part in parts for found in re.finditer(part, whole) for at in range(*found.span())}
        return [{start + at for at in inside or range(len(whole))} for start in self._starts(whole)]


def sometimes(oracle, share):
    """Right on this share of questions, and just as sure of a wrong option on the others."""

    def answer(mention, sentence, options):
        draw, right = random.Random(repr((mention, sentence, options))), oracle(mention, sentence, options)
        wrong = [pick for pick in (*range(len(options)), None) if pick != right]
        return right if draw.random() < share else draw.choice(wrong)

    return answer


def hedging(oracle):
    """Spreads its probability unevenly over all the options, with a little more on the right one."""

    def answer(mention, sentence, options):
        draw, right = random.Random(repr((mention, sentence, options))), oracle(mention, sentence, options)
        odds = np.exp([draw.gauss(0.6 * (pick == right), 0.3) for pick in (*range(len(options)), None)])
        return (odds / odds.sum()).tolist()

    return answer


def eager(oracle):
    """Is right where an option is. Where none is, it settles for one with over half of the mention's words."""

    def answer(mention, sentence, options):
        right, words = oracle(mention, sentence, options), set(ENGLISH.content_words(mention))
        shared = [len(words & set(ENGLISH.content_words(option))) for option in options]
        return int(np.argmax(shared)) if right is None and 2 * max(shared) > len(words) else right

    return answer


def servers(oracle):
    return {
        "knows": oracle,
        "right-95": sometimes(oracle, 0.95),
        "right-80": sometimes(oracle, 0.8),
        "right-60": sometimes(oracle, 0.6),
        "hedges": hedging(oracle),
        "eager": eager(oracle),
        "random": random_option,
        "always-A": first_option,
    }


def ceiling(notes, index, rules):
    batch = Cascade(index).score(notes)
    offered = defaultdict(list)
    for span, pieces in enumerate(spans_of(batch.tokens, take(batch.candidates.members, batch.bounds[:-1]))):
        for row in batch.rows_of(span)[: Settings.k]:
            offered[batch.tokens.note[batch.masks.first[row]], index.ids[batch.masks.concept[row]]] += pieces

    def is_offered(at, mention):
        spans = mention.spans or [(0, len(notes[at].text))]
        return any(a < end and start < b for a, b in offered[at, mention.concept_id] for start, end in spans)

    best = [[m for m in rules.resolved(note.mentions) if is_offered(at, m)] for at, note in enumerate(notes)]
    return note_f1(notes, best, rules)


def note_f1(notes, results, rules):
    predicted = [replace(note, mentions=tuple(found)) for note, found in zip(notes, results, strict=True)]
    return evaluate(notes, predicted, rules)["note"]["f1"]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gold")
    parser.add_argument("--index")
    parser.add_argument("--servers", nargs="+", choices=list(servers(None)), default=list(servers(None)))
    args = parser.parse_args()
    notes, index = read_gold([args.gold]), open_index(args.index)
    rules, answers = Rules(index.ontology, tuple(index.manifest["roots"])), servers(Oracle(notes, index.ontology))
    alone = note_f1(notes, Linker(index.folder, "none").link_batch(notes), rules)
    best = ceiling(notes, index, rules)
    print(f"no model {alone:.3f}, ceiling {best:.3f}\n")
    print("| Server | Weight | Skill | Asked | Changed | F1 | Gap closed |\n|---|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as os.environ["ONTOLINK_CACHE"]:
        for name in args.servers:
            with FakeServer(answers[name], models=[{"id": name}]) as server, Linker(index.folder, server.url) as linker:
                f1 = note_f1(notes, linker.link_batch(notes), rules)
                reliability, usage = linker.reliability, linker.usage
            print(
                f"| {name} | {reliability.weight:.2f} | {reliability.skill:.2f} | {usage['asked']:,} "
                f"| {usage['changed']:,} | {f1:.3f} | {(f1 - alone) / (best - alone):.0%} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
