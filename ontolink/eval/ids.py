"""Reading an ID out of free text, and saying what is wrong with it."""

import re
from functools import cached_property

from ontolink.grammars.ids import is_sctid, shape_pattern, split_curie, split_sctid, verhoeff_valid
from ontolink.indexer.ontology import Ontology

INVENTED = ("malformed", "bad_check_digit", "bad_partition", "other_namespace", "other_ontology", "nonexistent")
"""The kinds of ID that the release does not have, and never had."""

_TOKEN = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9_.:-]*[A-Za-z0-9])?")
_SNOMED_PREFIX = re.compile(r"\b(?:SCTID|SCT|SNOMED[A-Z_-]*):", re.IGNORECASE)
_BARE_CODE = re.compile(r"\d{1,7}-\d|[A-Z]\d\d(\.\w{1,4})?|[CD]\d{6,7}")  # LOINC, ICD-10, UMLS and MeSH


class IdReader:
    """The IDs of one ontology release, as a model may write them."""

    def __init__(self, ontology: Ontology) -> None:
        self.ontology = ontology
        self._shape = re.compile(shape_pattern(ontology.concepts))
        self._prefixes = {parts[0].upper(): parts[0] for parts in map(split_curie, ontology.concepts) if parts}
        prefixes = "|".join(map(re.escape, self._prefixes)) or "(?!)"
        # After "HP: ", a word is prose, such as an echo of the prompt, and only a code is an ID.
        self._own_prefix = re.compile(rf"\b({prefixes})(?: ?: (?=[A-Z]?\d+\b(?!-))| ?:(?! )|_)", re.IGNORECASE)
        self._snomed = is_sctid(next(iter(ontology.concepts)))

    def find(self, answer: str) -> str | None:
        """The ID that an answer gives, or None. `hp_0001250` and `HP: 0001250` are read as `HP:0001250`."""
        answer = self._own_prefix.sub(lambda found: f" {self._prefixes[found[1].upper()]}:", answer)
        tokens = _TOKEN.findall(_SNOMED_PREFIX.sub("", answer) if self._snomed else answer)
        own = (token for token in tokens if token in self.ontology.concepts or self._shape.fullmatch(token))
        codes = (token for token in tokens if sum(map(str.isdigit, token)) >= 3 or self._own_prefix.match(token))
        return next(own, None) or next(codes, None)

    def kind(self, written: str) -> str:
        """One of `INVENTED`, or "deprecated", or "live"."""
        if self.ontology.is_live(written):
            return "live"
        if written in self.ontology.concepts or self.ontology.resolve(written):
            return "deprecated"
        if not self._snomed and self._shape.fullmatch(written):
            return "nonexistent"
        if curie := split_curie(written):
            return "malformed" if curie[0].upper().startswith(tuple(self._prefixes)) else "other_ontology"
        if _BARE_CODE.fullmatch(written):
            return "other_ontology"
        if self._snomed:
            return self._sctid_fault(written)
        return "other_ontology" if is_sctid(written) else "malformed"

    def _sctid_fault(self, written: str) -> str:
        parts = split_sctid(written)
        if parts is None:
            return "malformed"
        if not verhoeff_valid(written):
            return "bad_check_digit"
        if parts.kind != "concept":
            return "bad_partition"
        return "nonexistent" if parts.namespace in self._namespaces else "other_namespace"

    @cached_property
    def _namespaces(self) -> set[str | None]:
        return {parts.namespace for parts in map(split_sctid, self.ontology.concepts) if parts}
