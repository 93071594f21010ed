"""SSSOM: a literal mapping from each phrase to its concept."""

import hashlib
import json
import shutil
import tempfile
import warnings
from collections.abc import Iterable
from typing import TextIO

from ontolink import __version__
from ontolink.formats import curies
from ontolink.formats.cells import row_writer
from ontolink.formats.target import WriteOptions
from ontolink.records import Mention, Note

_COLUMNS = (
    "subject_label predicate_id object_id object_label mapping_justification subject_type object_source "
    "confidence comment"
)
_BUILT_IN = {
    "obo": "http://purl.obolibrary.org/obo/",
    "semapv": "https://w3id.org/semapv/vocab/",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "sssom": "https://w3id.org/sssom/",
}


def _row(mention: Mention, options: WriteOptions) -> list[str]:
    """A phrase such as "no seizures" is related to its concept, and does not mean it."""
    if mention.concept_id is None or mention.score < options.threshold:
        nearest = f"nearest: {mention.concept_id} {mention.label}, {mention.score:.4f}" if mention.concept_id else ""
        match, confidence, comment = ["skos:exactMatch", "sssom:NoTermFound", ""], "", nearest
    else:
        plain = (mention.status, mention.subject) == ("present", "patient")
        predicate = "skos:exactMatch" if plain else "skos:relatedMatch"
        match = [predicate, curies.curie(mention.concept_id, options), mention.label or ""]
        confidence = f"{mention.score:.4f}"
        comment = "" if plain else f"status: {mention.status}; subject: {mention.subject}"
    source = f"obo:{options.ontology}"
    return [mention.text, *match, "semapv:CompositeMatching", "rdfs literal", source, confidence, comment]


def write(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    """The header lists the prefixes that the rows use, so the rows wait in a nameless file."""
    prefixes, digest, wordless = dict(_BUILT_IN), hashlib.sha256(), 0
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="backslashreplace", newline="") as rows:
        write_row = row_writer(rows, "\t")
        write_row(_COLUMNS.split())
        for mention in (mention for note in notes for mention in note.mentions):
            if not mention.text:
                wordless += 1
                continue
            row = _row(mention, options)
            prefixes.setdefault(prefix := curies.prefix_of(row[2]), curies.vocabulary(prefix).iri)
            digest.update(json.dumps(row).encode())
            write_row(row)
        if wordless:
            reason = "SSSOM maps a mention's words, which a store has only with --keep-text"
            warnings.warn(f"{reason}; mentions that have none were left out: {wordless:,}", stacklevel=1)
        about = {
            "mapping_set_id": f"https://w3id.org/sssom/mappings/{digest.hexdigest()[:32]}",
            "license": "https://w3id.org/sssom/license/unspecified",
            "object_source_version": options.release or "unknown",
            "mapping_tool": "ontolink",
            "mapping_tool_version": __version__,
        }
        out.write("#curie_map:\n")
        out.writelines(f"#  {json.dumps(prefix)}: {json.dumps(iri)}\n" for prefix, iri in sorted(prefixes.items()))
        out.writelines(f"#{key}: {json.dumps(value)}\n" for key, value in about.items())
        rows.seek(0)
        shutil.copyfileobj(rows, out)
