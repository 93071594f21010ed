"""Telling ontolink's own results from notes, by how a file starts."""

import re

from ontolink.formats.source import Source, suffix_of

_START_BYTES = 1 << 16
_JSON_LINES = re.compile(rb'\{"id": "')
_NOTHING_FOUND = re.compile(rb'\{(?:"(?:id|patient_id|date)": "[^"]*", )+(?:"columns": \{.*?\}, )?"mentions": \[\]\}')
_STARTS = re.compile(
    rb"""
      note_id[,\t]concept_id[,\t]label[,\t]status[,\t]subject[,\t]score[,\t]mention[,\t]  # csv, tsv
    | patient_id[,\t]concept_id[,\t]label[,\t]status[,\t]onset[,\t]                       # terms
    | note_nlp_id,note_id,                                                                # omop
    | note_id,start,end,concept_id\r?\n                                                   # snomed-challenge
    | ObservationID\tText\tHPO\ Term\tPolarity\tSpans\r?\n[^\t]*\t\t                      # biocreative
    | \{"resourceType":\ "Observation".*?clinical\ note\ by\ ontolink\                    # fhir
    | (?:\#.*\n)*?\#\s*"?mapping_tool"?:\ "?ontolink\b                                    # sssom
    | (?s:<!doctype\ html>.{0,400}<title>Linked\ findings</title>)                        # html
    | (?s:.{0,200}(?:<source>|"source":\ ")ontolink["<])                                  # bioc, bioc-json
    | (?s:\{\s*"id":\ .*?"createdBy":\ "ontolink\ )                                       # phenopackets
    """,
    re.VERBOSE,
)


def is_results(source: Source) -> bool:
    """Results that hold their text in PubTator's or BioCreative's format look like any corpus, and are not told."""
    start = source.stream.peek(_START_BYTES)[:_START_BYTES].removeprefix(b"\xef\xbb\xbf")
    if suffix_of(source.path) == ".parquet":
        return _is_parquet_of_results(source)
    if _JSON_LINES.match(start) and b'"mentions": [' in start:
        return b'"decided_by": "' in start or _NOTHING_FOUND.match(start) is not None
    return _STARTS.match(start) is not None


def _is_parquet_of_results(source: Source) -> bool:
    import pyarrow.parquet as pq

    try:
        return b"ontolink_format" in (pq.read_schema(source.path).metadata or {})
    except (ValueError, OSError):
        return False
