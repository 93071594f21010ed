"""Short ways to write mentions of the `tree` ontology."""

from ontolink.records import Candidate, Mention, Note


def at(number, *edges, candidates=(), **fields):
    """at(4, 0, 5, 9, 12) is X:004 on 0-5 and 9-12."""
    concept_id = f"X:{number:03}" if isinstance(number, int) else number
    ranked = tuple(Candidate(f"X:{other:03}", "", "", 0.0) for other in candidates)
    return Mention(concept_id, spans=tuple(zip(edges[::2], edges[1::2], strict=True)), candidates=ranked, **fields)


def notes(*mention_lists, text=""):
    return [Note(f"n{number}", text, tuple(mentions)) for number, mentions in enumerate(mention_lists)]
