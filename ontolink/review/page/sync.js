// Keeping the page and the server in step. An edit shows at once, and is sent in order until the server has it.
//
// An edit is { note, title, changes: [{ id, before, after }], reviewed: [before, after] or null }, where `before` and
// `after` are whole findings, or null for none.

import { ask } from "./api.js";
import { toast } from "./dom.js";
import { NoteText } from "./offsets.js";
import { changed, isOpen, orderedFindings, patientOf, state } from "./state.js";

const POLL_MS = 1000;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

let revision = -1;
/** Counts the edits and openings, so that an answer which one of them has overtaken is known to be stale. */
let turn = 0;
/** Whether another note of the patient has changed since the list was fetched. */
let termsStale = false;
let sending = Promise.resolve();

export async function start() {
  state.setup = await ask("start");
  takeRows(state.setup);
  addEventListener("beforeunload", (event) => state.unsaved.length && event.preventDefault());
  poll();
}

/** Resolves once the server has answered every edit so far. */
export const saved = () => sending;

function takeRows(queue) {
  revision = queue.revision;
  queue.rows.forEach(takeRow);
}

function takeRow(row) {
  if (!(state.rows.get(row.id)?.revision > row.revision)) state.rows.set(row.id, row);
}

function takeNote({ row, text, findings, terms }) {
  takeRow(row);
  state.note = {
    id: row.id,
    text: state.note?.id === row.id ? state.note.text : new NoteText(text),
    findings: new Map(findings.map((finding) => [finding.id, finding])),
    terms,
    reviewed: row.reviewed,
    revision: row.revision,
    error: row.error,
  };
}

/** Shows a note, with a finding selected: the one named, or else the first that is open. False if another overtook it. */
export async function openNote(id, finding = null) {
  if (state.note?.id !== id || state.note.error) {
    const mine = ++turn;
    Object.assign(state, { current: id, note: null, selected: null });
    sessionStorage.setItem("note", id);
    changed();
    await saved();
    const note = await ask("note", { note: id });
    if (mine !== turn) return false;
    takeNote(note);
  }
  state.selected = state.note.findings.has(finding) ? finding : (orderedFindings().find(isOpen)?.id ?? null);
  changed();
  return true;
}

/** Makes an edit to the open note. */
export function apply(edit) {
  const { note } = state;
  for (const { id, after } of edit.changes) after ? note.findings.set(id, after) : note.findings.delete(id);
  note.reviewed = (edit.reviewed?.[1] ?? note.reviewed) && ![...note.findings.values()].some(isOpen);
  turn++;
  state.unsaved.push(edit);
  sending = sending.then(() => send(edit));
}

async function send(edit) {
  const decision = (finding) => finding?.decision ?? null;
  const changes = edit.changes.map(({ id, before, after }) => ({ id, before: decision(before), after: decision(after) }));
  while (state.unsaved.includes(edit)) {
    try {
      const { row, terms, follows } = await ask("change", { note: edit.note, changes, reviewed: edit.reviewed?.[1] });
      takeRow(row);
      if (state.note?.id === edit.note) {
        state.note.terms = terms;
        if (state.note.revision === follows) state.note.revision = row.revision; // Or else another tab came between.
      }
      state.offline = null;
      state.unsaved.shift();
    } catch (failure) {
      if (failure.unreachable ?? true) {
        state.offline = failure;
        changed();
        await pause(POLL_MS);
        continue;
      }
      toast(`Not saved. ${failure.message}`, { error: true });
      for (const stack of ["undo", "redo"]) state[stack] = state[stack].filter((other) => other !== (edit.of ?? edit));
      state.unsaved.shift();
      if (state.note?.id === edit.note) state.note.revision = null;
    }
    await catchUp().catch(() => {}); // The next poll tries again.
    changed();
  }
}

const isStale = () => state.note && state.note.revision !== state.rows.get(state.note.id).revision;

/** Fetches what another tab, the linker or a refused edit has made stale. */
async function catchUp() {
  const { note } = state;
  const mine = turn;
  if (!note || state.unsaved.length) return;
  if (isStale()) {
    const fresh = await ask("note", { note: note.id });
    if (mine === turn) takeNote(fresh);
  } else if (termsStale) {
    const terms = await ask("terms", { note: note.id });
    if (mine === turn) [note.terms, termsStale] = [terms, false];
  }
}

async function poll() {
  for (;;) {
    await pause(POLL_MS);
    try {
      if (state.offline) {
        await ask("start");
        await saved();
        return location.reload(); // The server may have started again, with other notes.
      }
      const queue = await ask("queue", { since: revision });
      if (queue.revision < revision) return location.reload();
      takeRows(queue);
      const patient = patientOf(state.rows.get(state.current));
      termsStale ||= queue.rows.some((row) => row.id !== state.current && patientOf(row) === patient);
      if (!queue.rows.length && !isStale() && !termsStale) continue;
      await catchUp();
    } catch (failure) {
      if (failure.unreachable) state.offline = failure;
    }
    changed();
  }
}
