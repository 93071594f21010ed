"""A session's state, in the shapes that the page's scripts read."""

from typing import Any

from ontolink.patients import Evidence
from ontolink.review.findings import Finding
from ontolink.review.session import Entry, Session


def queue_rows(session: Session, since: int) -> dict[str, Any]:
    """The notes that changed after a revision, in the queue's order."""
    rows = [_row(entry) for entry in session.entries.values() if entry.revision > since]
    return {"revision": session.revision, "rows": rows}


def _row(entry: Entry) -> dict[str, Any]:
    note, draft = entry.note, entry.draft
    return {
        "id": note.id,
        "patient": note.patient_id,
        "date": note.date,
        "revision": entry.revision,
        "error": entry.error,
        "linked": draft is not None,
        "findings": len(draft.findings) if draft else 0,
        "open": draft.open if draft else 0,
        "reviewed": bool(draft and draft.reviewed),
    }


def whole_note(session: Session, entry: Entry) -> dict[str, Any]:
    findings = list(map(_finding, entry.draft.findings)) if entry.draft else []
    return {"row": _row(entry), "text": entry.note.text, "findings": findings, "terms": term_list(session, entry)}


def after_change(session: Session, entry: Entry) -> dict[str, Any]:
    return {"row": _row(entry), "terms": term_list(session, entry)}


def _finding(finding: Finding) -> dict[str, Any]:
    proposed = finding.proposed
    return {
        "id": finding.id,
        "decision": finding.decision,
        "label": finding.mention.label or finding.mention.concept_id,
        "proposed": proposed and proposed.to_dict(),
    }


def term_list(session: Session, entry: Entry) -> list[dict[str, Any]]:
    """A term is `checked` once a finding behind it is accepted."""
    findings = {id(each.mention): each for draft in session.drafts(entry) for each in draft.findings}

    def places(evidence: tuple[Evidence, ...]) -> list[dict[str, str]]:
        return [{"note": each.note_id, "finding": findings[id(each.mention)].id} for each in evidence]

    plain = ("concept_id", "label", "status", "onset", "severity", "side", "past")
    return [
        {
            **{name: getattr(term, name) for name in plain},
            "checked": any(findings[id(each.mention)].state == "accepted" for each in term.evidence),
            "evidence": places(term.evidence),
            "against": places(term.against),
        }
        for term in session.terms(entry)
    ]
