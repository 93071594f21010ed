"""An ontology given as a plain table of IDs and names."""

from pathlib import Path

from ontolink.indexer.ontology import Concept, Ontology, Synonym
from ontolink.indexer.sources.acronyms import with_acronyms
from ontolink.indexer.sources.defects import Defects
from ontolink.indexer.sources.rows import read_records, split_list

NAME_COLUMNS = (
    *("name", "label", "preferredlabel", "preferredterm", "preferredname", "preflabel", "conceptname", "termname"),
    *("diseasename", "hponame", "hpolabel", "term", "title", "display", "text", "description"),
)
SYNONYM_COLUMNS = ("synonyms", "synonym", "aliases", "alias")
_COLUMNS = {
    "text": NAME_COLUMNS,
    "synonyms": SYNONYM_COLUMNS,
    "definition": ("definition", "definitions", "def", "description"),
    "parents": ("parents", "parent", "parentids", "parentid", "isa"),
    "alt_ids": ("altids", "altid"),
    "obsolete": ("obsolete", "isobsolete", "deprecated"),
    "replaced_by": ("replacedby",),
}


def read_table(path: Path, defects: Defects) -> Ontology:
    """A concept for each ID, unmended and with no hash. Further rows with the same ID add synonyms and parents."""
    merged: dict[str, dict[str, list[str]]] = {}
    for _, record in read_records(path, _COLUMNS, defects):
        fields = merged.setdefault(record["id"], {})
        for field, cell in record.items():
            if cell:
                fields.setdefault(field, []).append(cell)
    concepts = {}
    for concept_id, fields in merged.items():
        names = list(dict.fromkeys((*fields.get("text", ()), *split_list("|".join(fields.get("synonyms", ()))))))
        if not names:
            defects.add("left out IDs that have no name", concept_id)
            continue
        parents, alt_ids, replaced_by = (
            tuple(dict.fromkeys(split_list("|".join(fields.get(field, ())), "|;,")))
            for field in ("parents", "alt_ids", "replaced_by")
        )
        obsolete = bool(replaced_by) or fields.get("obsolete", [""])[0].lower() in ("true", "yes", "y", "1")
        definition = fields.get("definition", [""])[0]
        synonyms = with_acronyms(names[0], tuple(map(Synonym, names[1:])))
        concepts[concept_id] = Concept(
            concept_id, names[0], synonyms, definition, parents, alt_ids, obsolete, replaced_by
        )
    return Ontology(path.name.lower().split(".")[0], "", "", concepts)
