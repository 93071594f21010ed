"""How well linking does on labelled notes that it did not learn from."""

from collections.abc import Sequence

import numpy as np

from ontolink.records import STATUSES, Note
from ontolink.scoring.batch import ScoredBatch
from ontolink.scoring.cascade import Cascade

THRESHOLDS = np.arange(0.2, 0.81, 0.025).round(3)


def note_f1(batches: Sequence[ScoredBatch], threshold: float, count_absent: bool) -> float:
    """F1 of each note's set of concepts. An optional label, or a further right concept, counts neither way."""
    hits = false = wanted = 0
    for batch in batches:
        rows = batch.resolve_overlaps(threshold)
        rows = rows[count_absent | (batch.context.status[rows].argmax(axis=1) != STATUSES.index("absent"))]
        notes = batch.tokens.note[batch.masks.first[rows]].tolist()
        found = set(zip(notes, (batch.index.ids[concept] for concept in batch.masks.concept[rows]), strict=True))
        counted = [
            (at, m) for at, n in enumerate(batch.notes) for m in n.mentions if count_absent or m.status != "absent"
        ]
        right = [{(at, concept_id) for concept_id in (m.concept_id, *m.also_ok)} for at, m in counted]
        required = {(at, m.concept_id): own for (at, m), own in zip(counted, right, strict=True) if not m.optional}
        hits += sum(not own.isdisjoint(found) for own in required.values())
        false, wanted = false + len(found.difference(*right)), wanted + len(required)
    return 2 * hits / max(hits + false + wanted, 1)


def best_threshold(batches: Sequence[ScoredBatch], usual: float, count_absent: bool) -> float:
    """The peak of the smoothed curve of F1. Few labels move it only a little from the usual one."""
    scores = [note_f1(batches, threshold, count_absent) for threshold in THRESHOLDS]
    curve = np.convolve(np.pad(scores, 2, "edge"), [1, 2, 3, 2, 1], "valid")
    labels = sum(len(note.mentions) for batch in batches for note in batch.notes)
    peak = THRESHOLDS[np.argmax(curve - 1e-6 * np.abs(THRESHOLDS - usual))]
    return round(float(usual + (peak - usual) * labels / (labels + 1000)), 3)


def given_hits(cascade: Cascade, notes: Sequence[Note], count_absent: bool) -> list[bool]:
    """For each labelled span, whether it is linked to its concept."""
    marked = [
        Note(note.id, note.text, tuple(m for m in note.mentions if m.spans and (count_absent or m.status != "absent")))
        for note in notes
    ]
    batch = cascade.score_given(marked)
    assert batch.sources is not None
    rows = batch.resolve_overlaps(0)
    picks = dict(zip(batch.sources[batch.candidates.span[rows]].tolist(), batch.masks.concept[rows], strict=True))
    labels = [mention for note in marked for mention in note.mentions]
    return [at in picks and batch.index.ids[picks[at]] in (m.concept_id, *m.also_ok) for at, m in enumerate(labels)]
