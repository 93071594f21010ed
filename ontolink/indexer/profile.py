"""What the package knows about a particular ontology. All of it is data, under data/<the ontology's name>/."""

import tomllib
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ontolink.files import DATA
from ontolink.indexer.ontology import Ontology


def default_roots(ontology: Ontology) -> list[str]:
    """The roots of an index for which the user names none. No roots means the whole ontology."""
    return [root for root in _profile(ontology).get("roots", ()) if ontology.is_live(root)]


def written_phrases(ontology: Ontology) -> list[tuple[str, str]]:
    """Candidates of a live concept and a phrase for it that ships with the package."""
    pairs = []
    for folder in _folders(ontology):
        for path in sorted(folder.glob("phrases/*.tsv")):
            for line in path.read_text("utf-8").splitlines():
                if line and not line.startswith("#"):
                    concept_id, _label, phrases = line.split("\t")
                    if live := ontology.resolve(concept_id):
                        pairs += [(live, phrase) for phrase in phrases.split("|")]
    return pairs


def annotation_counts(ontology: Ontology) -> Counter[str | None]:
    """How often each concept is used in the ontology's own annotations."""
    source = _profile(ontology).get("annotations")
    package = find_spec(source["package"]) if source else None
    if not (source and package and package.origin):
        return Counter()
    with (Path(package.origin).parent / source["file"]).open(encoding="utf-8") as lines:
        return Counter(ontology.resolve(line.split("\t")[source["column"]]) for line in lines if line[0] != "#")


def _folders(ontology: Ontology) -> list[Path]:
    return [folder for folder in DATA.iterdir() if folder.name == ontology.name and (folder / "profile.toml").exists()]


def _profile(ontology: Ontology) -> dict[str, Any]:
    folders = _folders(ontology)
    return tomllib.loads((folders[0] / "profile.toml").read_text("utf-8")) if folders else {}
