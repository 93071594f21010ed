"""What a user can set about the PhenoID baseline."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PhenoIdOptions:
    """How PhenoID is trained.

    Attributes:
        encoder: The BERT-like model that both parts start from.
        schema: "noisy" or "recast".
        names: How many of the ontology's names the classifier sees in each epoch, beside the labelled mentions.
    """

    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    schema: str = "noisy"
    epochs: int = 5
    names: int = 10_000
    seed: int = 0
