"""Accuracy and recall@k where the spans were given."""

from collections import defaultdict, deque
from collections.abc import Sequence

import numpy as np

from ontolink.eval.metrics.pairs import Rules
from ontolink.records import Mention, Note, Span


def spans_were_given(gold: Sequence[Note], predicted: Sequence[Note]) -> bool:
    """Whether the predictions are on the gold's spans, one for each and in order."""
    spans = [[[mention.spans for mention in note.mentions] for note in side] for side in (gold, predicted)]
    return spans[0] == spans[1] and any(map(any, spans[0]))


def ranks(gold: Note, predicted: Note, rules: Rules) -> list[int]:
    """For each gold mention that counts, its concept's place among the answer and its candidates; 0 if not there.

    The status that was predicted plays no part. A span left unlinked keeps place 1 empty.
    """
    answers: dict[tuple[Span, ...], deque[Mention]] = defaultdict(deque)
    for mention in predicted.mentions:
        answers[mention.spans].append(mention)
    found = []
    for mention in gold.mentions:
        answer = answers[mention.spans].popleft() if answers[mention.spans] else Mention(None)
        for wanted in rules.counted(rules.resolved([mention] if mention.spans else [])):
            written = [answer.concept_id or "", *(candidate.concept_id for candidate in answer.candidates)]
            ranked = list(dict.fromkeys(written if rules.strict else (rules.ontology.resolve(c) or c for c in written)))
            found.append(ranked.index(wanted.concept_id) + 1 if wanted.concept_id in ranked else 0)
    return found


def rank_counts(gold: Sequence[Note], predicted: Sequence[Note], rules: Rules) -> np.ndarray:
    """A row for each note: its mentions, then how many of them are in the top 1, 2, ..."""
    deepest = max((len(mention.candidates) for note in predicted for mention in note.mentions), default=0)
    by_note = [ranks(wanted, given, rules) for wanted, given in zip(gold, predicted, strict=True)]
    cutoffs = range(1, max(deepest, 1) + 1)
    return np.array([[len(found), *(sum(0 < rank <= k for rank in found) for k in cutoffs)] for found in by_note])
