"""What the page offers for download. The files are those that `ontolink export` writes."""

import io
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ontolink.formats import write_results
from ontolink.formats.edited import LabelCheck
from ontolink.indexer.ontology import Ontology
from ontolink.records import Note


class Download(NamedTuple):
    """A format without a `suffix` makes a folder."""

    title: str
    description: str
    suffix: str


DOWNLOADS = {
    "phenopackets": Download("Phenopackets", "A JSON file for each patient", ""),
    "terms": Download("Term list", "A table with a row for each patient and term", ".terms.csv"),
    "csv": Download("Findings", "A table with a row for each mention in a note", ".csv"),
    "fhir": Download("FHIR", "Observations, one on each line", ".fhir.ndjson"),
}


def written(notes: Sequence[Note], format: str, ontology: Ontology) -> tuple[bytes, str]:
    """A file's content and its suffix. A folder comes as its one file, or else as a ZIP archive."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, f"findings{DOWNLOADS[format].suffix}")
        write_results(map(LabelCheck(ontology, needs_text=False), notes), out, format=format, ontology=ontology)
        if out.is_file():
            return out.read_bytes(), DOWNLOADS[format].suffix
        files = sorted(out.glob("[!.]*"))
        if len(files) == 1:
            return files[0].read_bytes(), files[0].suffix
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
            for file in files:
                archive.write(file, file.name)
        return content.getvalue(), f".{format}.zip"
