"""How alike two concepts are, for the embedding-weighted IoU."""

from collections.abc import Sequence

from ontolink.indexer.index import Index
from ontolink.indexer.ngrams import directions, numbered, sum_rows, word_vectors


def label_cosines(index: Index, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """The cosine of each pair's labels under the index's static encoder. It is 0 for an ID that does not exist."""
    concepts = index.ontology.concepts
    labels = [concepts[concept_id].label if concept_id in concepts else "" for pair in pairs for concept_id in pair]
    words, phrases = numbered([index.language.content_words(label) for label in labels])
    vectors, _ = directions(
        sum_rows(word_vectors(index.ngram_table, words, list(map(index.language.stem, words))), *phrases, False)
    )
    return [min(float(first @ second), 1.0) for first, second in zip(vectors[::2], vectors[1::2], strict=True)]
