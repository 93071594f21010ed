"""Shows how a model's vote is heeded, through loopback test servers that know some or all of the right answers.

    python -m benchmarks.voting GOLD [--index DIR] [--servers NAME ...]

The ceiling is the note-level F1 of reporting every gold concept that is among the five candidates of any scored span
that overlaps it, and nothing else. It forgives wrong statuses and clashes between spans, which no vote can mend.
A mention has a wrong status if its concept is labelled at its words, and only with another status or subject.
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
from ontolink.eval.metrics.matching import Places
from ontolink.formats import read_gold
from ontolink.indexer.default import open_index
from ontolink.language import ENGLISH
from ontolink.linker.settings import Settings
from ontolink.llm import READINGS
from ontolink.scoring.cascade import Cascade
from ontolink.text.alignment import spans_of
from tests.fake_server import FakeServer, no_opinion, random_option, random_reading
from tests.linker.answers import by_frames, by_synonyms


def letters(text):
    """What is left of a text however a prompt tidies it."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).lower())


class Oracle:
    """Answers from the gold where it finds the sentence in a note, and otherwise from the ontology's synonyms.

    Like any server it sees only the prompt. It picks the option that is labelled at the mention's words.
    """

    def __init__(self, notes, ontology):
        self._by_synonyms = by_synonyms(ontology)
        self.reads = by_frames(self._by_synonyms, self._read)
        self._text, self._labels = "", defaultdict(list)
        for note in notes:
            kept = [letters(character) for character in note.text]
            places = np.cumsum([len(self._text), *map(len, kept)]).tolist()
            self._text += "".join(kept) + "|"
            for mention in note.mentions:
                if concept_id := mention.concept_id and ontology.resolve(mention.concept_id):
                    spans = mention.spans or [(0, len(note.text))]
                    covered = {at for start, end in spans for at in range(places[start], places[end])}
                    self._labels[letters(ontology.concepts[concept_id].label)].append((covered, reading_of(mention)))
        self._starts = cache(lambda part: [found.start() for found in re.finditer(part, self._text)] if part else [])

    def __call__(self, mention, sentence, options):
        places = self._places(mention, sentence)
        if not places:
            return self._by_synonyms(mention, sentence, options)
        fits = [self._best_label(option, places)[0] for option in options]
        return int(np.argmax(fits)) if max(fits) else None

    def _read(self, text, label):
        """The text may have brackets of its own, so each pair is tried. Its heading may stand further back."""
        text = text if self._starts(letters(text)) else text.partition(": ")[2]
        pairs = [[len(letters(text[:at])) for at in pair.span()] for pair in re.finditer(r"\[[^][]*\]", text)]
        places = [set(range(start + a, start + b)) for start in self._starts(letters(text)) for a, b in pairs]
        fit, reading = self._best_label(label, places)
        return reading if fit else "not meant"

    def _best_label(self, label, places):
        """How well a label of this concept fits one of some places, and its reading."""
        labels = self._labels[letters(label)]
        fits = ((len(place & gold) / len(place | gold), reading) for gold, reading in labels for place in places)
        return max(fits, default=(0, None))

    def _places(self, mention, sentence):
        """The positions of the mention's letters, wherever the sentence stands. Its heading may stand further back."""
        whole = letters(sentence)
        whole = whole if self._starts(whole) else letters(sentence.partition(": ")[2])
        parts = [letters(mention)] if letters(mention) in whole else map(letters, mention.split())
        inside = {at for part in parts for found in re.finditer(part, whole) for at in range(*found.span())}
        return [{start + at for at in inside or range(len(whole))} for start in self._starts(whole)]


def reading_of(mention):
    return mention.status if mention.subject == "patient" else "someone else"


def sometimes(oracle, share):
    """Right on this share of questions, and just as sure of a wrong option on the others."""

    def pick(question, right, options):
        draw = random.Random(repr(question))
        return right if draw.random() < share else draw.choice([option for option in options if option != right])

    return (
        lambda *question: pick(question, oracle(*question), [*range(len(question[-1])), None]),
        lambda *claim: pick(claim, oracle.reads(*claim), READINGS),
    )


def hedging(oracle):
    """Spreads its probability unevenly over all the options, with a little more on the right one."""

    def spread(question, right, options):
        draw = random.Random(repr(question))
        odds = np.exp([draw.gauss(0.6 * (option == right), 0.3) for option in options])
        return (odds / odds.sum()).tolist()

    return (
        lambda *question: spread(question, oracle(*question), [*range(len(question[-1])), None]),
        lambda *claim: spread(claim, oracle.reads(*claim), READINGS),
    )


def eager(oracle):
    """Is right where an option is. Where none is, it settles for one with over half of the mention's words."""

    def answer(mention, sentence, options):
        right, words = oracle(mention, sentence, options), set(ENGLISH.content_words(mention))
        shared = [len(words & set(ENGLISH.content_words(option))) for option in options]
        return int(np.argmax(shared)) if right is None and 2 * max(shared) > len(words) else right

    return answer


def servers(oracle):
    """How each answers the first question, and the second."""
    return {
        "knows": (oracle, oracle.reads),
        "chooses": (oracle, no_opinion),
        "right-95": sometimes(oracle, 0.95),
        "right-80": sometimes(oracle, 0.8),
        "hedges": hedging(oracle),
        "eager": (eager(oracle), lambda *claim: "present"),
        "random": (random_option, random_reading),
    }


def ceiling(notes, index, rules):
    batch = Cascade(index, thorough=True).score(notes)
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


def wrong_statuses(notes, results, rules):
    wrong = 0
    for note, found in zip(notes, results, strict=True):
        labels = [label for label in rules.current(note.mentions) if label.spans]
        places = Places(labels)
        for mention in found:
            there = [labels[at] for at in places.overlapping(mention.spans)]
            readings = {reading_of(label) for label in there if label.concept_id == mention.concept_id}
            wrong += bool(readings) and reading_of(mention) not in readings
    return wrong


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("gold")
    parser.add_argument("--index")
    parser.add_argument("--servers", nargs="+", help="some of the rows")
    args = parser.parse_args()
    notes, index = read_gold([args.gold]), open_index(args.index)
    rules, answers = Rules(index.ontology, tuple(index.manifest["roots"])), servers(Oracle(notes, index.ontology))
    found = Linker(index.folder).link_batch(notes)
    alone, best = note_f1(notes, found, rules), ceiling(notes, index, rules)
    print(
        f"no language model: F1 {alone:.3f}, ceiling {best:.3f}, {wrong_statuses(notes, found, rules)} wrong statuses"
    )
    print("\n| Server | Weights | Asked | Changed | F1 | Gap closed | Wrong statuses |\n|---|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as os.environ["ONTOLINK_CACHE"]:
        for name in args.servers or answers:
            choose, reads = answers[name]
            with FakeServer(choose, reads=reads, models=[{"id": name}]) as server:
                linker = Linker(index.folder, server.url)
                found = linker.link_batch(notes)
            f1, weights = note_f1(notes, found, rules), ", ".join(f"{each.weight:.1f}" for each in linker.reliability)
            print(
                f"| {name} | {weights} | {linker.usage['asked']:,} | {linker.usage['changed']:,} | {f1:.3f} "
                f"| {(f1 - alone) / (best - alone):.0%} | {wrong_statuses(notes, found, rules)} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
