"""What the package knows about a particular ontology. All of it is data, under data/<the ontology's name>/."""

import json
import tomllib
from collections import Counter
from collections.abc import Mapping
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from ontolink.files import DATA
from ontolink.indexer.ontology import Ontology

_NOTATION = frozenset("/?_@")


def default_roots(ontology: Ontology) -> list[str]:
    """The roots of an index for which the user names none. No roots means the whole ontology."""
    return [root for root in _profile(ontology).get("roots", ()) if ontology.is_live(root)]


def default_threshold(ontology: Ontology) -> float | None:
    return _profile(ontology).get("threshold")


def written_phrases(ontology: Ontology) -> list[tuple[str, str]]:
    """Pairs of a live concept and a phrase for it that ships with the package."""
    pairs, sets = [], _profile(ontology).get("words", {})
    for folder in _folders(ontology):
        for path in sorted(folder.glob("phrases/*.tsv")):
            for line in path.read_text("utf-8").splitlines():
                if line and not line.startswith("#"):
                    concept_id, _label, patterns = line.split("\t")
                    if live := ontology.resolve(concept_id):
                        pairs += [(live, phrase) for one in patterns.split("|") for phrase in expand(one, sets)]
    return pairs


def expand(pattern: str, sets: Mapping[str, str]) -> list[str]:
    """The phrases that a pattern stands for: `a/b` is either word, `?a` is optional, `_` joins the words of one
    choice, and `@name` is one of the `sets` of choices."""
    if _NOTATION.isdisjoint(pattern):
        return [pattern]
    slots = [
        [""] * slot.startswith("?") + (sets[slot[1:]] if slot[0] == "@" else slot.lstrip("?")).split("/")
        for slot in pattern.split()
    ]
    return [" ".join(filter(None, words)).replace("_", " ") for words in product(*slots)]


def misleading_synonyms(ontology: Ontology) -> dict[str, list[str]]:
    """By concept, the ontology's own synonyms that nearly always mean something else in a note."""
    return _profile(ontology).get("misleading", {})


def shipped_lessons(ontology: Ontology) -> dict[str, Any]:
    """The fields of the `LabelStatistics` that ship for an ontology, in this release's IDs."""
    paths = [path for folder in _folders(ontology) for path in folder.glob("lessons.json")]
    if not paths:
        return {}
    lessons = json.loads(paths[0].read_bytes())
    return lessons | {"phrases": {ontology.resolve(old) or old: own for old, own in lessons["phrases"].items()}}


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
