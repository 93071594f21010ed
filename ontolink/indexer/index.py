"""An index folder, opened for reading. Its arrays are mapped into memory, so processes share them."""

import gzip
import json
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ontolink import files
from ontolink.errors import OntologyError
from ontolink.indexer.integrity import check_whole
from ontolink.indexer.ngrams import TABLE_FILE
from ontolink.indexer.ontology import Concept, Ontology, Synonym
from ontolink.indexer.tables import TABLE_FILES, LabelStatistics, Tables
from ontolink.language import ENGLISH, LANGUAGES

FORMAT = 1
MANIFEST, ONTOLOGY, LESSONS = "manifest.json", "ontology.jsonl.gz", "lessons.json"
TABLES, ENCODER, SPACES, SPELLING = "tables", "encoder", "spaces", "spelling"
SCORER, ADAPTER = "scorer.safetensors", "adapter"
CLASSIFIER, READER = "classifier.safetensors", "reader.safetensors"


class Index:
    """The concepts that can be linked, their names, and all that was computed from them."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).resolve()
        self.manifest = read_manifest(self.folder)
        if (version := self.manifest["format"]) != FORMAT:
            advice = "Upgrade ontolink" if version > FORMAT else "Build it again"
            raise OntologyError(f"{folder} has index format {version}, and this ontolink reads {FORMAT}. {advice}.")
        language = self.manifest.get("language", ENGLISH.name)
        if language not in LANGUAGES:
            raise OntologyError(f"{folder} is an index for {language}, which this ontolink does not read")
        self.language = LANGUAGES[language]
        check_whole(self.folder, self.manifest)

    def path(self, *parts: str) -> Path:
        """A file of this index. Files are read on first use, and must not come from one that took its place since."""
        if read_manifest(self.folder)["fingerprint"] != self.manifest["fingerprint"]:
            raise OntologyError(f"the index {self.folder} was replaced while it was in use. Start again.")
        return self.folder.joinpath(*parts)

    def model_file(self, name: str) -> Path:
        """One of the models that training fits: this index's own, or else the one that ships."""
        return self.path(name) if name in self.manifest["files"] else files.DATA / name

    @cached_property
    def ids(self) -> list[str]:
        """The linkable concepts. All are live."""
        return self._lines("ids")

    @cached_property
    def labels(self) -> list[str]:
        return self._lines("labels")

    @cached_property
    def names(self) -> list[str]:
        """The text of each row that is searched."""
        return self._lines("names")

    @cached_property
    def stems(self) -> dict[str, int]:
        return {stem: number for number, stem in enumerate(self._lines("stems"))}

    @cached_property
    def words(self) -> frozenset[str]:
        """The words of the names and definitions."""
        return frozenset(self._lines("words"))

    @cached_property
    def english(self) -> dict[str, int]:
        """The commonest words of ordinary English, by rank."""
        return {word: rank for rank, word in enumerate(self._lines("english"))}

    @cached_property
    def own_abbreviations(self) -> frozenset[str]:
        """Names in capitals that the user gave, as local synonyms or in labelled notes."""
        return frozenset(self._lines("own_abbreviations"))

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each ID's position in `ids`."""
        return {concept_id: number for number, concept_id in enumerate(self.ids)}

    def resolve(self, concept_id: str) -> str | None:
        """Today's ID for an alternative or replaced one, if possible without reading the whole ontology."""
        if f"{TABLES}/aliases.txt" not in self.manifest["files"]:
            return self.ontology.resolve(concept_id)
        return self._aliases.get(concept_id)

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return dict(line.partition("\t")[::2] for line in self._lines("aliases"))

    @cached_property
    def tables(self) -> Tables:
        return Tables(*(mapped(self.path(TABLES, name)) for name in TABLE_FILES.values()))

    @cached_property
    def ngram_table(self) -> np.ndarray:
        return mapped(self.path(ENCODER, TABLE_FILE))

    @cached_property
    def held_out(self) -> np.ndarray:
        """Rows of synonyms that the encoder was not fitted on, for measuring a model."""
        return mapped(self.path(TABLES, "held_out.npy"))

    @cached_property
    def lessons(self) -> LabelStatistics:
        return LabelStatistics(**json.loads(self.path(LESSONS).read_bytes()))

    @property
    def encoders(self) -> list[str]:
        return [space["encoder"] for space in self.manifest["spaces"]]

    @property
    def trained_ids(self) -> set[str]:
        """The concepts that had labels in the notes that the index was trained on."""
        return set(self.lessons.phrases)

    @cached_property
    def ontology(self) -> Ontology:
        """The whole release, with the concepts that are obsolete or outside the roots."""
        with gzip.open(self.path(ONTOLOGY)) as lines:
            concepts = {concept.id: concept for concept in map(_concept, lines)}
        return Ontology(self.manifest["ontology"], self.manifest["release"], self.manifest["sha256"], concepts)

    def _lines(self, name: str) -> list[str]:
        return self.path(TABLES, f"{name}.txt").read_bytes().decode().split("\n")


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of an index of any format. Another program's file of that name is refused."""
    if not (folder / MANIFEST).is_file():
        raise OntologyError(f"{folder} is not an index: it has no {MANIFEST}. Make one with `ontolink index`.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except ValueError:
        manifest = None
    match manifest:
        case {"format": int(), "fingerprint": str(), "files": dict(), "built_by": str(by)} if by.startswith("ontolink"):
            return dict(manifest)
    raise OntologyError(f"{folder} is not an index: its {MANIFEST} cannot be read")


def mapped(path: Path) -> np.ndarray:
    """A read-only array either way, so that the same compiled kernels take it."""
    array = np.asarray(np.load(path, mmap_mode="r" if files.MAPS_FILES else None))
    array.flags.writeable = False
    return array


def write_sources(folder: Path, ontology: Ontology, lessons: LabelStatistics) -> None:
    """Write what the rest of an index can be made again from."""
    with gzip.GzipFile(folder / ONTOLOGY, "wb", compresslevel=1, mtime=0) as file:
        file.write("".join([json.dumps(concept) + "\n" for concept in ontology.concepts.values()]).encode())
    (folder / LESSONS).write_text(json.dumps(asdict(lessons)))


def _concept(line: bytes) -> Concept:
    concept = Concept._make([tuple(value) if isinstance(value, list) else value for value in json.loads(line)])
    return concept._replace(synonyms=tuple(map(Synonym._make, concept.synonyms)))
