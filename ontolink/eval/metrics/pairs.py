"""Which mentions count, and each gold note set beside its prediction."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from ontolink.errors import InputError
from ontolink.eval.metrics.hierarchy import Hierarchy
from ontolink.indexer.ontology import Ontology
from ontolink.records import Mention, Note


@dataclass(frozen=True)
class Rules:
    """What counts in a score.

    Attributes:
        roots: Only concepts below one of these count, on both sides. Empty is the whole ontology.
        count: "present" leaves absent mentions out on both sides; "all" keeps them.
        strict: Take predicted IDs as written: an old, unknown or out-of-scope ID is a false positive.
        subjects: Where the gold says whose its findings are, the patient's never pairs with someone else's.
    """

    ontology: Ontology
    roots: tuple[str, ...] = ()
    count: Literal["present", "all"] = "present"
    strict: bool = False
    subjects: bool = True

    def __post_init__(self) -> None:
        for root in self.roots:
            if not self.ontology.is_live(root):
                raise InputError(f"The root {root} is not a live concept of {self.ontology.name}.")

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy(self.ontology)

    def in_scope(self, concept_id: str) -> bool:
        if not self.roots:
            return True
        above = self.hierarchy.steps_up(concept_id) if self.ontology.is_live(concept_id) else {}
        return any(above.get(root) for root in self.roots)

    def current(self, mentions: Iterable[Mention]) -> list[Mention]:
        """The mentions that have a concept, with today's IDs."""

        def today(concept_id: str) -> str:
            return self.ontology.resolve(concept_id) or concept_id

        return [
            replace(mention, concept_id=today(mention.concept_id), also_ok=tuple(map(today, mention.also_ok)))
            for mention in mentions
            if mention.concept_id
        ]

    def resolved(self, mentions: Iterable[Mention]) -> list[Mention]:
        """The mentions in scope, whatever their status, each with today's ID."""
        return [mention for mention in self.current(mentions) if self.in_scope(concept_of(mention))]

    def counted(self, mentions: Iterable[Mention]) -> list[Mention]:
        return list(mentions) if self.count == "all" else not_absent(mentions)


@dataclass(frozen=True)
class Pair:
    """One note's gold and predicted mentions: those that count, and those of any status.

    With `subjects`, it matters whether a finding is the patient's.
    """

    gold: list[Mention]
    predicted: list[Mention]
    every_gold: list[Mention]
    every_predicted: list[Mention]
    subjects: bool = False

    def finding(self, mention: Mention) -> tuple[str | None, bool]:
        """What two mentions must share to be paired."""
        return mention.concept_id, self.subjects and mention.subject != "patient"


def concept_of(mention: Mention) -> str:
    return mention.concept_id or ""


def not_absent(mentions: Iterable[Mention]) -> list[Mention]:
    return [mention for mention in mentions if mention.status != "absent"]


def check_gold(gold: Sequence[Note], rules: Rules) -> None:
    """Refuse gold that is labelled with another ontology, where every score would be 0."""
    if not any(rules.ontology.is_live(concept_of(m)) for note in gold for m in rules.resolved(note.mentions)):
        scope = f" below {', '.join(rules.roots)}" if rules.roots else ""
        raise InputError(f"No gold ID is a concept of {rules.ontology.name}{scope}. Name the right index with --index.")


def in_gold_order(gold: Sequence[Note], predicted: Sequence[Note]) -> list[Note]:
    """The prediction for each gold note. A note that the tool left out has no mentions."""
    for side, notes in (("gold", gold), ("predictions", predicted)):
        for note_id, times in Counter(note.id for note in notes).most_common(1):
            if times > 1:
                raise InputError(f"The note ID {note_id!r} occurs {times} times in the {side}. Make the IDs unique.")
    if not gold:
        raise InputError("The gold has no notes.")
    by_id = {note.id: note for note in predicted}
    if by_id and not any(note.id in by_id for note in gold):
        raise InputError("No note ID of the predictions is in the gold. Check that they are for the same notes.")
    return [by_id.get(note.id) or Note(note.id, note.text) for note in gold]


def pair_up(gold: Sequence[Note], predicted: Sequence[Note], rules: Rules) -> list[Pair]:
    """A pair for each note. Gold in which every finding is the patient's is taken not to label subjects."""
    subjects = rules.subjects and any(mention.subject != "patient" for note in gold for mention in note.mentions)
    pairs = []
    for labelled, linked in zip(gold, predicted, strict=True):
        wanted = rules.resolved(labelled.mentions)
        given = [m for m in linked.mentions if m.concept_id] if rules.strict else rules.resolved(linked.mentions)
        pairs.append(Pair(rules.counted(wanted), rules.counted(given), wanted, given, subjects))
    return pairs
