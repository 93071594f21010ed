"""Reads the word lists of the context rules into one automaton, whose states carry the roles of the phrases."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import pairwise

import numpy as np

from ontolink.language.word_lists import read_sections
from ontolink.linker.context.tokens import batch_points, tokenize
from ontolink.linker.context.units import CUES, HEADINGS, PLACE, Lexicon, slot_of
from ontolink.records import LIFE_STAGES, SEVERITIES, SIDES, STATUSES

_GROUPS = {
    "separator": "comma conjunction alternative",
    "someone": "family other",
    "box": "box_absent box_present",
    "grammar": "separator stop attaches preposition verb filler asserted carrier trailing since",
    "ends_list": "edge stop verb attaches close patient before",
    "opens_clause": "edge separator stop verb asks",
    "ends_answer": "edge separator close open asks stop preposition",
    "ends_subject": "edge stop attaches verb patient that before",
    "new_statement": "stop verb attaches asks before",
    "qualifies": "attaches preposition absent_before",
    "before_verb": "filler link meanwhile",
    "before_age": "age_word about pronoun copula at_time",
    "cue": "before after denial unchanged scant",
    "kin": "family family_adjacent family_after",
    "frames": "differential hazard advice whichever",
    "personal": "patient personal_possessive object_pronoun",
}
"""Roles that a phrase has if it has any of some others."""

_CODES = {
    "before": ("absent_before", "uncertain_before", "hypothetical_before", "normal_before"),
    "after": ("absent_after", "uncertain_after", "hypothetical_after", "normal_after"),
    "answer": ("answer_absent", "answer_uncertain", "answer_present"),
    "sex": ("male", "female"),
    "severity": SEVERITIES,
    "side": SIDES,
    "stage": LIFE_STAGES,
    "period": ("years", "months", "weeks", "days"),
}
"""Fields that hold the number, from 1, of the first of some roles that a phrase has."""

_FILES = {CUES: ("cues", "frames", "people", "names", "details", "parts"), HEADINGS: ("headings",)}
_SECTION = np.dtype(
    [("status", np.int64), *((role, np.bool_) for role in ("family", "named", "brief", "parted", "signs", "closing"))]
)


@cache
def section_names() -> tuple[str, ...]:
    """The name of every kind of section."""
    return tuple(title.split()[0].replace("-", " ") for title, _ in read_sections("english/headings.txt"))


@cache
def load_cues() -> Lexicon:
    """The English lexicon, read on first use."""
    lists = [
        (root, title.replace("-", "_").split(), ", ".join(lines).split(", ") if lines else [])
        for root, names in _FILES.items()
        for name in names
        for title, lines in read_sections(f"english/{name}.txt")
    ]
    special = {title[0]: phrases for _, title, phrases in lists}
    counts = special["counts"]
    lists = [*((CUES, ["counts"], [word]) for word in counts), *lists]  # a list's position gives the word's value
    patterns = _Patterns(dict(line.split(" = ") for line in special["shorthands"]))
    for number, (root, title, phrases) in enumerate(lists):
        if title[0] not in ("shorthands", "disorder_endings"):
            patterns.add(root, [*phrases, *(word + "s" for word in phrases if title[0] == "neutral")], number)
    edges, accepted = patterns.determinize()

    kinds = {own: at for at, own in enumerate(dict.fromkeys(accepted))}
    first_heading = len(lists) - len(section_names())
    titles = [title for _, title, _ in lists]
    units = _units(
        [{role for at in own if at < first_heading for role in titles[at]} for own in kinds], titles[:first_heading]
    )
    units.section[:-1] = [max(min(own, default=0) - first_heading + 1, 0) for own in kinds]
    units.number[:-1] = [min(own) + 1 if own and min(own) < len(counts) else 0 for own in kinds]
    sections = np.zeros(len(section_names()) + 1, _SECTION).view(np.recarray)
    for section, title in zip(sections[1:], titles[first_heading:], strict=True):
        for role in title[1:]:
            section["status" if role in STATUSES else role] = STATUSES.index(role) if role in STATUSES else True
    endings = [(int.from_bytes(end[-7:].encode()), 256 ** len(end[-7:]) - 1) for end in special["disorder_endings"]]
    return Lexicon(
        _hashed(edges),
        np.array([kinds[own] for own in accepted]),
        units,
        np.array(endings),
        sections,
        section_names().index("letterhead") + 1,
        section_names().index("copies") + 1,
    )


class _Patterns:
    """Patterns as a graph in which several paths may read the same words. Its first nodes are the roots."""

    def __init__(self, shorthands: dict[str, str]) -> None:
        self._shorthands = shorthands
        self._slots: list[tuple[list[int], str, int]] = []  # the nodes that a slot leaves, its words, the next node
        self._accepts: dict[int, set[int]] = defaultdict(set)
        self._nodes = HEADINGS + 1

    def add(self, root: int, patterns: Iterable[str], title: int) -> None:
        for pattern in patterns:
            nodes = [root]
            for slot in pattern.split():
                optional = slot[0] == "?" and len(slot) > 1
                self._slots.append((nodes, slot[optional:], self._nodes))
                nodes = [self._nodes, *nodes] if optional else [self._nodes]
                self._nodes += 1
            for node in nodes:
                self._accepts[node].add(title)

    def determinize(self) -> tuple[list[tuple[int, int, int]], list[frozenset[int]]]:
        """The automaton's edges as (state, key, next state), and the titles that each state accepts."""
        graph = self._graph()
        states = [frozenset({node}) for node in range(HEADINGS + 1)]
        numbers = {nodes: state for state, nodes in enumerate(states)}
        edges = []
        for state, nodes in enumerate(states):
            steps = defaultdict(list)
            for node in nodes:
                for key, following in graph.get(node, ()):
                    steps[key].append(following)
            for key, reached in steps.items():
                if (target := frozenset(reached)) not in numbers:
                    numbers[target] = len(states)
                    states.append(target)
                edges.append((state, key, numbers[target]))
        return edges, [frozenset(title for node in nodes for title in self._accepts.get(node, ())) for nodes in states]

    def _graph(self) -> dict[int, list[tuple[int, int]]]:
        choices = {
            slot: [word for choice in slot.split("/") for word in self._shorthands.get(choice, choice).split("/")]
            for _, slot, _ in self._slots
        }
        keys = _keys({word for words in choices.values() for word in words})
        graph = defaultdict(list)
        for nodes, slot, end in self._slots:
            for word in choices[slot]:
                sources = nodes
                for key in keys[word][:-1]:
                    for node in sources:
                        graph[node].append((key, self._nodes))
                    sources, self._nodes = [self._nodes], self._nodes + 1
                for node in sources:
                    graph[node].append((keys[word][-1], end))
        return graph


def _keys(words: set[str]) -> dict[str, list[int]]:
    """The keys of each word's tokens. A sign before it keeps a word from being read as a bullet."""
    keys = tokenize(*batch_points(["~" + word.replace("|", "/") for word in words]))["key"].tolist()
    ends = [-1, *(at for at, key in enumerate(keys) if not key)]
    return {word: keys[start + 2 : end] for word, (start, end) in zip(words, pairwise(ends), strict=True)}


def _units(kinds: list[set[str]], titles: list[list[str]]) -> np.recarray:
    """A unit with each of these sets of roles, and then an edge."""
    roles = sorted({"edge", *_GROUPS, *(role for title in titles for role in title)})
    fields = [*PLACE, *((field, np.int8) for field in _CODES), *((role, np.bool_) for role in roles)]
    units = np.zeros(len(kinds) + 1, np.dtype(fields, align=True))
    for at, own in enumerate([*kinds, {"edge"}]):
        for role in own:
            units[role][at] = True
    for field, coded in _CODES.items():
        units[field] = np.select([units[role] for role in coded], range(1, len(coded) + 1))
    for group, members in _GROUPS.items():
        units[group] |= np.any([units[member] != 0 for member in members.split()], axis=0)
    return units.view(np.recarray)


def _hashed(edges: list[tuple[int, int, int]]) -> np.ndarray:
    """An open hash table of the edges. An empty row leads to state 0."""
    rows = np.array(edges)
    table = np.zeros((1 << len(edges).bit_length() + 1, 3), np.int64)
    slots = slot_of(rows[:, 0], rows[:, 1], len(table))
    while len(rows):
        free = np.flatnonzero(table[slots, 2] == 0)
        placed = free[np.unique(slots[free], return_index=True)[1]]
        table[slots[placed]] = rows[placed]
        rows, slots = np.delete(rows, placed, 0), (np.delete(slots, placed) + 1) % len(table)
    return table
