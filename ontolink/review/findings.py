"""A note under review, and what a reviewer's decisions do to it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Literal, NamedTuple

from ontolink.errors import InputError, OntolinkError
from ontolink.indexer.index import Index
from ontolink.indexer.ontology import Ontology
from ontolink.records import LIFE_STAGES, SEVERITIES, SIDES, Mention, Note, Span, Status, Subject, is_age, text_at

State = Literal["open", "accepted", "rejected"]
REVIEWER = "reviewer"


class Conflict(OntolinkError):
    """A change was made to something that has changed since."""


@dataclass(frozen=True)
class Decision:
    """All that a reviewer can set about a finding."""

    state: State
    concept_id: str
    spans: tuple[Span, ...]
    status: Status
    subject: Subject
    onset: str | None
    severity: str | None
    side: str | None
    past: bool


_SETTABLE = [field.name for field in fields(Decision) if field.name != "state"]


@dataclass(frozen=True)
class Change:
    """It names what it replaces, so that it cannot overwrite another tab's work, and its reverse undoes it.

    `before` is None for a finding that is added, and `after` for one that is taken out again.
    """

    id: str
    before: Decision | None
    after: Decision | None


class Finding(NamedTuple):
    """`mention` is the finding as it stands. `proposed` is what the linker said, or None if a reviewer added it."""

    id: str
    state: State
    mention: Mention
    proposed: Mention | None

    @property
    def decision(self) -> Decision:
        return Decision(self.state, **{name: getattr(self.mention, name) for name in _SETTABLE})


@dataclass(frozen=True)
class Draft:
    """A note with its findings. It is `reviewed` once a person has read it all, and then no finding is open."""

    note: Note
    findings: tuple[Finding, ...]
    reviewed: bool = False

    @classmethod
    def proposing(cls, note: Note, mentions: Sequence[Mention]) -> "Draft":
        linked = [mention for mention in mentions if mention.concept_id]
        return cls(note, tuple(Finding(str(at), "open", each, each) for at, each in enumerate(linked, 1)))

    @property
    def open(self) -> int:
        return sum(finding.state == "open" for finding in self.findings)

    def in_release(self, ontology: Ontology) -> "Draft":
        """With each concept's present ID and label. Gold often has no labels, and a review may outlast a release."""

        def current(mention: Mention) -> Mention:
            live = ontology.resolve(str(mention.concept_id))
            if live is None or (live, ontology.concepts[live].label) == (mention.concept_id, mention.label):
                return mention
            return replace(mention, concept_id=live, label=ontology.concepts[live].label)

        findings = tuple(
            Finding(id, state, current(mention), proposed and current(proposed))
            for id, state, mention, proposed in self.findings
        )
        return self if findings == self.findings else replace(self, findings=findings)

    def as_it_stands(self, with_open: bool = True) -> Note:
        """The note with the findings that were not rejected."""
        states = ("accepted", "open") if with_open else ("accepted",)
        return replace(self.note, mentions=tuple(each.mention for each in self.findings if each.state in states))

    def changed(self, changes: Sequence[Change], reviewed: bool | None, index: Index) -> "Draft":
        """All the changes or none. One that is made already does no harm, so a request can be sent again."""
        findings = {finding.id: finding for finding in self.findings}
        for change in changes:
            old = findings.get(change.id)
            if (old.decision if old else None) not in (change.before, change.after):
                raise Conflict("This finding was changed in another tab. The note now shows that change.")
            if change.after:
                findings[change.id] = self._decided(change.id, old, change.after, index)
            elif old and old.proposed:
                raise InputError("A proposed finding can be rejected, but not removed.")
            else:
                findings.pop(change.id, None)
        draft = Draft(self.note, tuple(sorted(findings.values(), key=lambda each: each.mention.spans)))
        if reviewed and draft.open:
            raise Conflict("A finding was reopened in another tab, so the note is not finished.")
        return replace(draft, reviewed=not draft.open and (self.reviewed if reviewed is None else reviewed))

    def _decided(self, id: str, old: Finding | None, decision: Decision, index: Index) -> Finding:
        proposed = old.proposed if old else None
        known = [each for each in (proposed, old.mention if old else None) if each]
        values = {name: getattr(decision, name) for name in _SETTABLE}
        # What the linker or the labels file said may always be put back, whatever the index has now.
        new = {name: value for name, value in values.items() if all(getattr(each, name) != value for each in known)}
        for name, value in new.items():
            if not _is_valid(name, value, self.note, index):
                raise InputError(f"The finding cannot have this {name.replace('_id', '')}.")
        labels = [each.label for each in known if each.concept_id == decision.concept_id]
        label = labels[0] if labels else index.labels[index.numbers[decision.concept_id]]
        base = known[0] if known else Mention(None)
        mention = replace(base, **values, label=label, text=text_at(self.note.text, decision.spans) or base.text)
        if decision.state == "accepted":
            mention = replace(
                mention,
                score=1.0,
                decided_by=REVIEWER,
                cue=base.cue if base.status == mention.status else None,
                subject_cue=base.subject_cue if base.subject == mention.subject else None,
                also_ok=base.also_ok if base.concept_id == mention.concept_id else (),
            )
        return Finding(id, decision.state, mention, proposed)


def _is_valid(name: str, value: object, note: Note, index: Index) -> bool:
    match name, value:
        case "concept_id", _:
            return value in index.numbers
        case "spans", tuple(spans):
            return bool(spans) and all(0 <= start < end <= len(note.text) for start, end in spans)
        case "onset", str(onset):
            return onset in LIFE_STAGES or is_age(onset)
        case "severity", str():
            return value in SEVERITIES
        case "side", str():
            return value in SIDES
    return True
