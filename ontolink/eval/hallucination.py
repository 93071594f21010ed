"""The hallucination profile of a run: which of its IDs do not exist, in what way, and for which mentions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ontolink.eval.ids import INVENTED, IdReader
from ontolink.eval.metrics.breakdown import rates
from ontolink.eval.metrics.matching import Places
from ontolink.eval.metrics.pairs import Rules, concept_of
from ontolink.eval.significance import correlation
from ontolink.records import Mention, Note, text_at

ID_KINDS = (*INVENTED, "deprecated", "real_but_wrong", "right")
TOP_PHRASES = 10
_FREQUENCY_BINS = (0, 1, 2, 5, 20, 100)


class _Written(NamedTuple):
    """An ID in the output, and the gold concept on its span, if there is one."""

    note: Note
    mention: Mention
    kind: str
    target: str | None

    @property
    def invented(self) -> bool:
        return self.kind in INVENTED


def profile(
    gold: Sequence[Note],
    predicted: Sequence[Note],
    rules: Rules,
    reader: IdReader,
    frequencies: Mapping[str, int] | None = None,
) -> dict[str, Any]:
    """Rates over all IDs written (micro) and over distinct ones (macro). The result holds no note text.

    A concept's frequency is its count in `frequencies` or, without them, in the gold.
    """
    written = [found for notes in zip(gold, predicted, strict=True) for found in _judge(*notes, rules, reader)]
    counts = Counter(found.kind for found in written)
    # An ID that is right anywhere is right in the macro count.
    by_id = {concept_of(w.mention): w.kind for w in sorted(written, key=lambda found: found.kind == "right")}
    distinct = Counter(by_id.values())
    frequency = frequencies or Counter(concept_of(m) for note in gold for m in rules.resolved(note.mentions))
    return {
        "ids": len(written),
        "distinct_ids": len(by_id),
        "micro": _share(counts, INVENTED),
        "macro": _share(distinct, INVENTED),
        "kinds": {
            kind: {"n": counts[kind], "micro": _share(counts, [kind]), "macro": _share(distinct, [kind])}
            for kind in ID_KINDS
        },
        "by_depth": _trend(written, rules.hierarchy.depth, lambda depth: depth),
        "by_frequency": _trend(
            written,
            lambda concept: frequency.get(concept, 0),
            lambda times: max(least for least in _FREQUENCY_BINS if least <= times),
        ),
        "phrases": _worst_phrases(written),
    }


def _judge(gold: Note, predicted: Note, rules: Rules, reader: IdReader) -> list[_Written]:
    wanted = [mention for mention in rules.resolved(gold.mentions) if rules.ontology.is_live(concept_of(mention))]
    places, judged = Places(wanted), []
    anywhere, unplaced = {m.concept_id for m in wanted}, {m.concept_id for m in wanted if not m.spans}
    for mention in predicted.mentions:
        if mention.concept_id:
            there = [wanted[place] for place in places.overlapping(mention.spans)]
            targets = [m.concept_id for m in [m for m in there if m.spans == mention.spans] or there]
            kind = reader.kind(mention.concept_id)
            if kind == "live":
                right = mention.concept_id in targets or mention.concept_id in (unplaced if mention.spans else anywhere)
                kind = "right" if right else "real_but_wrong"
            judged.append(_Written(gold, mention, kind, targets[0] if targets else None))
    return judged


def _share(counts: Counter[str], kinds: Sequence[str]) -> float:
    return sum(counts[kind] for kind in kinds) / max(counts.total(), 1)


def _trend(written: Sequence[_Written], measure: Callable[[str], int], group: Callable[[int], int]) -> dict[str, Any]:
    """The rate of invented IDs against a measure of the gold concept."""
    points = [(measure(found.target), found.invented) for found in written if found.target]
    return {"bins": rates(((group(value), invented) for value, invented in points), "rate"), **correlation(points)}


def _worst_phrases(written: Sequence[_Written]) -> list[dict[str, Any]]:
    """The phrases with the most invented IDs, each as a place in a note."""
    by_phrase = defaultdict(list)
    for found in written:
        if found.mention.spans:
            by_phrase[text_at(found.note.text, found.mention.spans).casefold()].append(found)
    rows: list[dict[str, Any]] = [
        {
            "note_id": uses[0].note.id,
            "spans": [list(span) for span in uses[0].mention.spans],
            "invented": sum(use.invented for use in uses),
            "n": len(uses),
            "in_gold": any(use.target for use in uses),
        }
        for uses in by_phrase.values()
    ]
    return sorted((row for row in rows if row["invented"]), key=lambda row: -row["invented"])[:TOP_PHRASES]
