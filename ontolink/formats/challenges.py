"""The submission files of BioCreative VIII Track 3 and of the SNOMED CT Entity Linking Challenge.

Their scorers take every row for a finding, so only what the patient has is written.
"""

from collections.abc import Iterable
from typing import TextIO

from ontolink.formats.cells import row_writer
from ontolink.formats.labels import is_patients
from ontolink.formats.target import WriteOptions
from ontolink.records import Note


def write_biocreative(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    write = row_writer(out, "\t")
    write(["ObservationID", "Text", "HPO Term", "Polarity", "Spans"])
    for note in notes:
        rows = [
            (mention.concept_id, ",".join(f"{start}-{end}" for start, end in mention.spans) or "NA")
            for mention in filter(is_patients, note.mentions)
        ]
        for concept, spans in rows or [("NA", "NA")]:
            write([note.id, note.text if options.keep_text else "", concept, "NA", spans])


def write_snomed(notes: Iterable[Note], out: TextIO, options: WriteOptions) -> None:
    """Spans may not overlap here, so the mention with the higher score keeps its place."""
    write = row_writer(out, ",")
    write(["note_id", "start", "end", "concept_id"])
    for note in notes:
        mentions = sorted(filter(is_patients, note.mentions), key=lambda found: (-found.score, -len(found.text)))
        taken = bytearray(max((end for mention in mentions for _, end in mention.spans), default=0))
        rows = []
        for mention in mentions:
            if not any(1 in taken[start:end] for start, end in mention.spans):
                for start, end in mention.spans:
                    taken[start:end] = b"\1" * (end - start)
                    rows.append((start, end, str(mention.concept_id).removeprefix("SNOMEDCT:")))
        for row in sorted(rows):
            write([note.id, *row])
