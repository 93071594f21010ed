"""Files that say how often each concept is used."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ontolink.errors import InputError
from ontolink.formats.labels import concept_id
from ontolink.formats.source import ReadOptions, open_source
from ontolink.indexer.ontology import Ontology
from ontolink.indexer.profile import annotation_counts

_COUNT_ROW = re.compile(r"""\W*([^\s,;"]+)"?\s*[\t,; ]\s*"?([0-9]+)"?[\s,;]*""")


def bundled_annotations(ontology: Ontology) -> dict[str, int]:
    """The annotation counts that the package knows for this ontology. Empty for most."""
    return {concept: times for concept, times in annotation_counts(ontology).items() if concept}


def read_annotations(path: Path, ontology: Ontology) -> Counter[str]:
    """The rows of a phenotype.hpoa file for each concept."""
    rows = (line.split("\t") for _, line in _lines(path))
    header = [name.strip().lower() for name in next(rows, [])]
    if "hpo_id" not in header:
        raise InputError(f"{path} is not a phenotype.hpoa file: its header has no hpo_id column.")
    column = header.index("hpo_id")
    return _resolved(path, Counter(row[column].strip() for row in rows if len(row) > column), ontology)


def read_literature(path: Path, ontology: Ontology) -> Counter[str]:
    """A file of two columns, an ID and a whole number, with or without a header."""
    counts: Counter[str] = Counter()
    for place, (number, line) in enumerate(_lines(path)):
        if row := _COUNT_ROW.fullmatch(line):
            counts[concept_id(row[1]) or ""] += int(row[2])
        elif place or re.search(r"\d{3}", line):
            raise InputError(f"{path}, line {number}: expected an ID and a whole number, such as HP:0001250,1234.")
    return _resolved(path, counts, ontology)


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    with open_source(path, ReadOptions()) as source:
        for number, line in enumerate(source.lines(), 1):
            if line.strip(" \t\r\n,;") and not line.startswith("#"):
                yield number, line


def _resolved(path: Path, counts: Counter[str], ontology: Ontology) -> Counter[str]:
    current: Counter[str] = Counter()
    for written, count in counts.items():
        if live := ontology.resolve(written):
            current[live] += count
    if not current:
        raise InputError(f"{path} has no ID of {ontology.name}.")
    return current
