// What a reviewer can do. Buttons and keys both end here.

import { ask } from "./api.js";
import { editDetails } from "./details.js";
import { $, counted, el, hideToast, toast } from "./dom.js";
import { pickConcept } from "./picker.js";
import { changed, isOpen, orderedFindings, selectedFinding, state } from "./state.js";
import { apply, openNote } from "./sync.js";
import { pickWords } from "./words.js";

const MOST_UNDO = 200;

const editable = () => state.note && !state.note.error && !state.offline;

function edit(title, changes, reviewed = null) {
  if (!editable()) return;
  const made = { note: state.note.id, title, changes, reviewed };
  state.undo = [...state.undo.slice(1 - MOST_UNDO), made];
  state.redo = [];
  if ($("#toast button")) hideToast(); // Its Undo would now undo this edit.
  apply(made);
  changed();
}

/** A change to a finding. Whoever corrects a finding has checked it, so it is accepted unless `values` say otherwise. */
function changeOf(finding, values, label = finding.label) {
  const decision = { ...finding.decision, state: "accepted", ...values };
  return { id: finding.id, before: finding, after: { ...finding, label, decision } };
}

const differs = ({ before, after }) => JSON.stringify(before.decision) !== JSON.stringify(after.decision);

export function select(id) {
  state.selected = id;
  changed();
}

export function step(by) {
  const findings = orderedFindings();
  const at = findings.findIndex((finding) => finding.id === state.selected);
  const next = at < 0 ? findings.at(by > 0 ? 0 : -1) : findings[at + by];
  if (next) select(next.id);
}

/** The finding, and the open ones in the note that say the same. */
export function alike(finding) {
  const same = ({ decision }) => ["concept_id", "status", "subject"].every((key) => decision[key] === finding.decision[key]);
  return [...state.note.findings.values()].filter((other) => other === finding || (isOpen(other) && same(other)));
}

/** Accepts or rejects a finding, and moves on to the next that is open. */
export function decide(verdict, { finding = selectedFinding(), withAlike = false } = {}) {
  if (!finding || !editable()) return;
  const changes = (withAlike ? alike(finding) : [finding]).map((each) => changeOf(each, { state: verdict })).filter(differs);
  const findings = orderedFindings();
  const at = findings.indexOf(finding);
  const decided = new Set(changes.map(({ id }) => id));
  const next = [...findings.slice(at + 1), ...findings.slice(0, at)].find((each) => isOpen(each) && !decided.has(each.id));
  if (finding.id === state.selected) state.selected = next?.id ?? null;
  if (changes.length) edit(`${verdict} ${finding.label}`, changes);
  else changed();
}

export function set(values, label = undefined, finding = selectedFinding()) {
  const change = finding && changeOf(finding, values, label);
  if (change && differs(change)) edit(`changed ${finding.label}`, [change]);
}

export async function changeConcept() {
  const finding = selectedFinding();
  if (!finding || !editable()) return;
  const words = state.note.text.quote(finding.decision.spans) || finding.label;
  const first = [{ concept_id: finding.decision.concept_id, label: finding.label }, ...(finding.proposed?.candidates ?? [])];
  const concept = await pickConcept({ title: `Change the term for “${words}”`, words, first });
  if (concept) set({ concept_id: concept.concept_id }, concept.label, finding);
}

export async function changeDetails() {
  const finding = selectedFinding();
  const values = finding && editable() && (await editDetails(finding));
  if (values) set(values, finding.label, finding);
}

/** Adds a finding at a span, or at words that the reviewer is asked for. */
export async function add(span) {
  if (!editable()) return;
  const { id: note, text } = state.note;
  span ??= await pickWords(text);
  if (!span) return;
  const words = text.quote([span]).replace(/\s+/g, " ").slice(0, 200);
  const reading = ask("suggest", { note, span }).catch(() => ({}));
  const concept = await pickConcept({ title: `Add a finding for “${words}”`, words, waitFor: reading });
  if (!concept) return;
  const { status = "present", subject = "patient", onset = null, severity = null, side = null, past = false } = await reading;
  getSelection().removeAllRanges();
  const { concept_id, label } = concept;
  const same = ({ decision }) => decision.concept_id === concept_id && String(decision.spans) === String(span);
  const twin = [...state.note.findings.values()].find(same);
  if (twin) {
    select(twin.id);
    return set({});
  }
  const id = `added-${crypto.randomUUID().slice(0, 8)}`;
  const decision = { state: "accepted", concept_id, spans: [span], status, subject, onset, severity, side, past };
  state.selected = id;
  edit(`added ${label}`, [{ id, before: null, after: { id, label, decision, proposed: null } }]);
}

/** Accepts what is still open, marks the note as reviewed, and opens the next that is not. */
export async function finish() {
  if (!editable()) return;
  const { id, reviewed } = state.note;
  if (!reviewed) {
    const changes = orderedFindings().filter(isOpen).map((finding) => changeOf(finding, {}));
    edit(`finished ${id}`, changes, [false, true]);
  }
  const rows = [...state.rows.values()];
  const at = rows.findIndex((row) => row.id === id);
  const next = [...rows.slice(at + 1), ...rows.slice(0, at)].find((row) => !row.reviewed);
  const button = reviewed ? null : el("button", { onclick: undo }, "Undo");
  if (!next) toast(rows.length > 1 ? `All ${counted(rows.length, "note")} are reviewed.` : `Reviewed ${id}.`, { button });
  else if (!reviewed) toast(`Reviewed ${id}.`, { button });
  if (next) await openNote(next.id);
  else select(null);
}

export const reopen = () => edit(`reopened ${state.note.id}`, [], [true, false]);

export async function stepNote(by) {
  const ids = [...state.rows.keys()];
  const next = ids[ids.indexOf(state.current) + by];
  if (next !== undefined) await openNote(next);
}

export const undo = () => replay("undo", "redo", "Undone");
export const redo = () => replay("redo", "undo", "Redone");

/** Undoes or redoes the last edit, in whichever note it was made. */
async function replay(from, to, word) {
  const made = state[from].at(-1);
  if (!made || state.offline || !(await openNote(made.note)) || state[from].at(-1) !== made) return;
  state[to].push(state[from].pop());
  const back = from === "undo";
  const changes = made.changes.map(({ id, before, after }) => (back ? { id, before: after, after: before } : { id, before, after }));
  apply({ note: made.note, changes, reviewed: back && made.reviewed ? made.reviewed.toReversed() : made.reviewed, of: made });
  toast(`${word}: ${made.title}`);
  select(changes.find(({ after }) => after)?.id ?? null);
}
