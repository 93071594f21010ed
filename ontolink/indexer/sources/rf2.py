"""SNOMED CT from RF2 releases, read with DuckDB. IDs stay strings."""

import hashlib
import re
import sys
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import duckdb

from ontolink.errors import OntologyError
from ontolink.indexer.ontology import Concept, Ontology, Synonym
from ontolink.indexer.sources.acronyms import with_acronyms
from ontolink.indexer.sources.defects import Defects
from ontolink.indexer.sources.rf2_files import release_files

IS_A = "116680003"
FULLY_SPECIFIED, SYNONYM, DEFINITION = "900000000000003001", "900000000000013009", "900000000000550004"
PREFERRED = "900000000000548007"
CASE_SENSITIVE = "900000000000017005"
DIALECTS = {"en-us": "900000000000509007", "en-gb": "900000000000508004"}
REPLACEMENTS = ("900000000000527005", "900000000000526001")  # Same as; replaced by.
# Possibly equivalent to, was a, similar to, alternative, partially equivalent to, possibly replaced by.
SUGGESTIONS = (
    *("900000000000523009", "900000000000528000", "900000000000529008", "900000000000530003"),
    *("1186924009", "1186921001"),
)

# The columns that are used, besides id, effectiveTime and active.
_COLUMNS = {
    "concept": (),
    "description": ("conceptId", "languageCode", "typeId", "term", "caseSignificanceId"),
    "relationship": ("sourceId", "destinationId", "typeId"),
    "language": ("refsetId", "referencedComponentId", "acceptabilityId"),
    "association": ("refsetId", "referencedComponentId", "targetComponentId"),
}
_TAGGED = re.compile(r"(.+) \(([^()]+)\)")

Database = duckdb.DuckDBPyConnection


def read_rf2(sources: Sequence[Path], language: str | None, scratch: Path, defects: Defects) -> Ontology:
    """An edition and its extensions as one unmended ontology. Of each component, the latest row counts."""
    files = [file for source in sources for file in release_files(source, scratch, source is sources[0])]
    for kind in ("concept", "description"):
        if kind not in dict(files):
            raise OntologyError(f"{sources[0]} has no sct2_{kind.title()} file. Name a whole RF2 release.")
    for kind, loss in (("relationship", "a hierarchy"), ("language", "preferred terms")):
        if kind not in dict(files):
            defects.add("read a release that lacks files", f"no {kind} file, so without {loss}")
    settings = {"memory_limit": "2GB", "temp_directory": str(scratch / "duckdb"), "autoinstall_known_extensions": False}
    try:
        with duckdb.connect(config=settings) as db:  # type: ignore[arg-type]
            db.execute("SET enable_progress_bar = false")
            dates = [_load(db, kind, [path for each, path in files if each == kind]) for kind in _COLUMNS]
            concepts = dict(_concepts(db, language, defects))
    except duckdb.Error as error:
        raise OntologyError(f"{sources[0]} cannot be read: {error}") from error
    digest = hashlib.sha256((language or "").lower().encode())
    for _, path in files:
        dates += re.findall(r"_(\d{8})$", path.stem)
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    release = re.sub(r"(\d{4})(\d\d)(\d\d)", r"\1-\2-\3", max(dates))
    return Ontology("snomedct", release or "unversioned", digest.hexdigest(), concepts)


def _load(db: Database, kind: str, paths: Sequence[Path]) -> str:
    """Makes a table of the active components (of concepts, the inactive ones too) and gives the latest date."""
    names = ("id", "effectiveTime", "active", *_COLUMNS[kind])
    db.execute(f"CREATE TABLE history ({', '.join(f'{name} VARCHAR' for name in names)}, file INTEGER)")
    for order, path in enumerate(paths):
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            header = file.readline().rstrip().split("\t")
        if missing := set(names) - set(header):
            raise OntologyError(f"{path.name} is not an RF2 file: its header lacks {', '.join(sorted(missing))}.")
        try:
            db.execute(
                f"""INSERT INTO history SELECT {", ".join(names)}, $order FROM read_csv(
                    $path, columns = $columns, delim = '\t', quote = '', escape = '', header = true,
                    auto_detect = false, hive_partitioning = false)""",
                {
                    "path": re.sub(r"[*?[]", r"[\g<0>]", str(path)),
                    "columns": dict.fromkeys(header, "VARCHAR"),
                    "order": order,
                },
            )
        except duckdb.InvalidInputException as error:
            problem = " ".join(str(error).split("Possible")[0].split())
            raise OntologyError(f"{path.name} is damaged or was changed by an editor. {problem[:400]}") from error
    # A row without a date is not yet published, and so the latest.
    db.execute(f"""
        CREATE TABLE {kind} AS SELECT * EXCLUDE (effectiveTime, file) FROM history
        QUALIFY row_number() OVER (PARTITION BY id ORDER BY effectiveTime DESC NULLS FIRST, file DESC, active DESC) = 1
            AND {"true" if kind == "concept" else "active = '1'"}""")
    [(latest,)] = db.execute("SELECT max(effectiveTime) FROM history").fetchall()
    db.execute("DROP TABLE history")
    return latest or ""


def _language_refsets(db: Database, language: str | None) -> tuple[list[str], set[str]]:
    """All language reference sets, the preferred one first, and the language codes to keep (none for all)."""
    rows = db.execute("""
        SELECT refsetId, mode(lower(languageCode)) FROM language JOIN description d ON d.id = referencedComponentId
        GROUP BY refsetId ORDER BY count(*) DESC, refsetId""").fetchall()
    codes = dict(sorted(rows, key=lambda row: row[0] != DIALECTS["en-us"]))
    chosen = []
    for name in re.findall(r"[^,\s]+", (language or "").lower().replace("_", "-")):
        matching = [refset for refset, code in codes.items() if name == code or DIALECTS.get(name, name) == refset]
        if not matching:
            known = ", ".join(f"{refset} ({code})" for refset, code in codes.items()) or "none"
            raise OntologyError(f"The release has no language reference set for {name!r}. It has: {known}.")
        chosen += matching
    return list(dict.fromkeys((*chosen, *codes))), {codes[refset] for refset in chosen}


def _concepts(db: Database, language: str | None, defects: Defects) -> Iterator[tuple[str, Concept]]:
    refsets, languages = _language_refsets(db, language)
    active = dict(db.execute("SELECT id, active = '1' FROM concept").fetchall())
    parents = _targets(db, "sourceId, destinationId FROM relationship WHERE typeId", [IS_A])
    associations = "referencedComponentId, targetComponentId FROM association WHERE refsetId"
    replacements, suggestions = _targets(db, associations, REPLACEMENTS), _targets(db, associations, SUGGESTIONS)
    db.execute(
        """
        WITH preferred AS (
            SELECT referencedComponentId AS id, min(list_position($refsets::VARCHAR[], refsetId)) AS choice
            FROM language WHERE acceptabilityId = $preferred GROUP BY ALL)
        SELECT c.id, d.typeId, d.term, d.caseSignificanceId = $sensitive, lower(d.languageCode), choice IS NOT NULL
        FROM concept c LEFT JOIN description d ON d.conceptId = c.id LEFT JOIN preferred p ON p.id = d.id
        ORDER BY length(c.id), c.id, choice NULLS LAST, d.term, d.id""",
        {"refsets": refsets, "preferred": PREFERRED, "sensitive": CASE_SENSITIVE},
    )
    rows = (row for batch in iter(lambda: db.fetchmany(20_000), []) for row in batch)
    for concept_id, group in groupby(rows, itemgetter(0)):
        descriptions = [row[1:] for row in group if row[2] and not row[2].isspace()]
        names = [row for row in descriptions if row[3] in languages and row[0] != DEFINITION]
        concept = _describe(concept_id, descriptions, languages if names else set())
        if not active[concept_id]:
            targets = replacements.get(concept_id, ())
            followed = tuple(target for target in targets if active.get(target)) or targets
            followed = followed if len(followed) == 1 else ()
            consider = tuple(sorted({*targets, *suggestions.get(concept_id, ())} - set(followed)))
            yield concept_id, concept._replace(synonyms=(), obsolete=True, replaced_by=followed, consider=consider)
        else:
            if not concept.label:
                defects.add("labelled concepts that have no active description with their ID", concept_id)
            yield concept_id, concept._replace(label=concept.label or concept_id, parents=parents.get(concept_id, ()))


def _targets(db: Database, query: str, types: Sequence[str]) -> dict[str, tuple[str, ...]]:
    pairs = db.execute(f"SELECT DISTINCT {query} IN (SELECT unnest(?)) ORDER BY ALL", [list(types)]).fetchall()
    return {source: tuple(target for _, target in group if target) for source, group in groupby(pairs, itemgetter(0))}


def _describe(concept_id: str, descriptions: Sequence[tuple[Any, ...]], languages: set[str]) -> Concept:
    """A concept from its descriptions, the preferred ones first, keeping the names in `languages` (none for all)."""
    names: dict[str, Synonym] = {}
    label = full_name = tag = definition = ""
    for kind, term, case_sensitive, code, preferred in descriptions:
        term = " ".join(term.split())
        if kind == DEFINITION:
            definition = definition or term
            continue
        if kind == FULLY_SPECIFIED and (match := _TAGGED.fullmatch(term)):
            term, tag = match[1], tag or match[2]
        if languages and code not in languages:
            continue
        if kind == FULLY_SPECIFIED:
            full_name = full_name or term
        elif preferred:
            label = label or term
        names.setdefault(term, Synonym(term, case_sensitive=bool(case_sensitive)))
    label = label or full_name or next(iter(names), "")
    # A label has no case flag of its own, so one whose case matters is also listed as a synonym.
    synonyms = tuple(name for name in names.values() if name.text != label or name.case_sensitive)
    return Concept(concept_id, label, with_acronyms(label, synonyms), definition, tag=sys.intern(tag))
