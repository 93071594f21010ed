"""Finds the concept IDs that are typed in a note."""

import re

from ontolink.indexer.index import Index
from ontolink.linker.measurements import Measurement

_LOCAL_PART = re.compile(r"[:_] ?([A-Za-z]{0,3}[0-9][0-9A-Za-z]{0,24}(?:\.[0-9]{1,4})?)(?![^\W_])")
_PREFIX = re.compile(r"(?<![^\W_])[A-Za-z][A-Za-z0-9]*\Z")
_LONGEST_PREFIX = 24
_SCORE = 0.99


class TypedIds:
    """Reads "HP:0001250" and "HP_0001250", for any prefix that the index's concepts have, in any case.

    IDs without a prefix, such as SNOMED CT's, are read after the ontology's name: "SNOMEDCT:91175000".
    """

    def __init__(self, index: Index) -> None:
        self._index = index
        prefixes = {concept_id[: concept_id.find(":") + 1] for concept_id in index.ids}
        self._prefixes = {(prefix[:-1] or index.manifest["ontology"]).lower(): prefix for prefix in sorted(prefixes)}

    def __call__(self, text: str) -> list[Measurement]:
        """An alternative or replaced ID gives today's concept. An ID that the index cannot link gives nothing."""
        found = []
        for local in _LOCAL_PART.finditer(text):
            written = _PREFIX.search(text, max(local.start() - _LONGEST_PREFIX, 0), local.start())
            if written and (prefix := self._prefixes.get(written[0].lower())) is not None:
                typed = prefix + local[1]
                concept_id = typed if typed in self._index.numbers else self._index.resolve(typed)
                if concept_id in self._index.numbers:
                    found.append(Measurement(concept_id, ((written.start(), local.end()),), _SCORE))
        return found
