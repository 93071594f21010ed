"""Notes with their answers marked inline: "Has [small head|Microcephaly]." """

import re

from ontolink import Mention, Note

_MARK = re.compile(r"\[([^|\]]+)\|([^\]]+)\]")


def marked_note(note_id, marked, ontology):
    ids = {concept.label: concept.id for concept in ontology.concepts.values()}
    mentions = []
    for mark in _MARK.finditer(marked):
        start = len(_MARK.sub(r"\1", marked[: mark.start()]))
        mentions.append(Mention(ids[mark[2]], mark[2], ((start, start + len(mark[1])),), mark[1]))
    return Note(note_id, _MARK.sub(r"\1", marked), tuple(mentions))


def ward_notes(ontology):
    """Notes on the toy ontology in a ward's own slang, which no untrained index knows."""
    findings = [
        "[wobblies|Ataxia]",
        "[zonking out|Seizure]",
        "[jitterbug hands|Tremor]",
        "[pyrexia|Fever]",
        "[scoliosis|Scoliosis]",
        "[a cloudy lens|Cataract]",
    ]
    frames = ["Has {} and {}.", "Seen today for {}. Also {}.", "We noted {}; later, {}."]
    pairs = [(first, second) for first in findings for second in findings if first != second]
    return [marked_note(f"n{at}", frames[at % 3].format(*pair), ontology) for at, pair in enumerate(pairs)]


def labels(mentions):
    return [mention.label for mention in mentions]
