"""The labels file: JSON Lines as everywhere else, with the state of the review in further keys.

`mentions` holds a note's findings as they stand, and `rejected` the others. Each has a key `review`, with its state and
whatever the linker had said differently. A line with `"reviewed": false` is not gold yet.
"""

import json
import os
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from ontolink.errors import InputError, OntolinkError
from ontolink.formats import note_from_json, note_to_json
from ontolink.formats.jsonl_out import json_line
from ontolink.formats.target import check_target, text_file
from ontolink.records import Mention
from ontolink.review.findings import Draft, Finding, State

_DEFAULTS = {field.name: field.default for field in fields(Mention)}
_ALWAYS_WRITTEN = ("status", "subject")


class LabelsFile:
    """Open in one process at a time. Each save replaces the file whole, so a kill leaves the old one or the new."""

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in (".jsonl", ".ndjson"):
            raise InputError(f"The labels file is JSON Lines, so its name must end in .jsonl, and {path} does not.")
        check_target(path, folder=False)
        self.path, self._real = path, path.resolve()
        self._lock = FileLock(self._real.with_name(f".{self._real.name}.lock"), timeout=0, mode=0o600)
        self._lines: dict[str, tuple[Draft, str]] = {}
        self._version: tuple[int, int] | None = None

    def __enter__(self) -> Self:
        try:
            self._lock.acquire()
        except Timeout:
            raise InputError(f"Another `ontolink review` is using {self.path}. Use its page, or stop it.") from None
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def read(self) -> list[Draft]:
        """A file that cannot be read whole is refused, since the next save would drop the rest."""
        self._version = self._version_on_disk()
        for number, line in enumerate(self._real.read_bytes().splitlines() if self._version else (), 1):
            if line.strip():
                try:
                    draft = _draft(json.loads(line))
                    if draft.note.id in self._lines:
                        raise InputError("an earlier line has the same ID")
                except (InputError, AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
                    reason = error if isinstance(error, InputError) else "the line is damaged"
                    raise InputError(f"{self.path}, line {number}: {reason}. The file was left as it is.") from None
                self._lines[draft.note.id] = draft, line.decode("utf-8-sig") + "\n"
        return [draft for draft, _ in self._lines.values()]

    def save(self, drafts: Iterable[Draft]) -> None:
        if self._version_on_disk() not in (None, self._version):
            raise OntolinkError(f"Another program has changed {self.path}. Start `ontolink review` again to load that.")
        lines = {}
        for draft in drafts:
            known = self._lines.get(draft.note.id)
            lines[draft.note.id] = known if known and known[0] is draft else (draft, json_line(_record(draft)))
        try:
            with text_file(self._real) as file:
                file.writelines(line for _, line in lines.values())
        except OSError as error:
            raise OntolinkError(f"Cannot write {self.path}: {error.strerror or error}.") from None
        self._lines, self._version = lines, self._version_on_disk()

    def _version_on_disk(self) -> tuple[int, int] | None:
        try:
            found = os.stat(self._real)
        except FileNotFoundError:
            return None
        return found.st_mtime_ns, found.st_size


def _record(draft: Draft) -> dict[str, Any]:
    return {
        **note_to_json(draft.note, keep_text=True),
        "mentions": [_finding_record(each) for each in draft.findings if each.state != "rejected"],
        "rejected": [_finding_record(each) for each in draft.findings if each.state == "rejected"],
        "reviewed": draft.reviewed,
    }


def _finding_record(finding: Finding) -> dict[str, Any]:
    values = {name: getattr(finding.mention, name) for name in _DEFAULTS}
    review: dict[str, Any] = {"id": finding.id, "state": finding.state}
    if proposed := finding.proposed:
        review["proposed"] = {
            name: getattr(proposed, name) for name in values if getattr(proposed, name) != values[name]
        }
    said = {name: value for name, value in values.items() if value != _DEFAULTS[name] or name in _ALWAYS_WRITTEN}
    return {**said, "review": review}


def _draft(record: dict[str, Any]) -> Draft:
    if not isinstance(record.get("reviewed"), bool) or not isinstance(record.get("text"), str):
        raise InputError(
            "`ontolink review` did not write this. To review earlier results, give them as the notes, with "
            "--keep-mentions and a new file for --labels"
        )

    def mention(values: dict[str, Any]) -> Mention:
        return note_from_json({"id": "", "text": record["text"], "mentions": [values]}).mentions[0]

    findings: dict[str, Finding] = {}
    for key in ("mentions", "rejected"):
        for values in record.get(key, ()):
            review = values.get("review", {})  # A mention that was added in an editor has none.
            state: State = "rejected" if key == "rejected" else "open" if review.get("state") == "open" else "accepted"
            proposed = mention({**values, "text": "", **review["proposed"]}) if "proposed" in review else None
            id = str(review.get("id", f"{key}-{len(findings)}"))
            while id in findings:
                id += "+"
            findings[id] = Finding(id, state, mention(values), proposed)
            if not findings[id].mention.concept_id:
                raise InputError("a mention has no concept")
    note = note_from_json({**record, "mentions": [], "reviewed": True})
    return Draft(note, tuple(sorted(findings.values(), key=lambda each: each.mention.spans)), record["reviewed"])
