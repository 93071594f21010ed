// What the page shows. Whoever changes it calls `changed`, and every pane then draws what differs.

export const state = {
  /** What the server said at the start: the labels file's name, the choices for each field, the downloads. */
  setup: null,
  /** Each note's row in the queue, by ID, in order. */
  rows: new Map(),
  /** The ID of the note that is open or is being opened. */
  current: null,
  /** That note once it has arrived: { id, text, findings, terms, reviewed, revision, error }. */
  note: null,
  /** The ID of the selected finding. */
  selected: null,
  order: localStorage.getItem("order") ?? "score",
  /** Edits that the server has not confirmed yet, oldest first. */
  unsaved: [],
  undo: [],
  redo: [],
  /** The Failure that shows the server to be out of reach, or null. */
  offline: null,
};

const listeners = [];
export const onChange = (listener) => listeners.push(listener);
export const changed = () => listeners.forEach((listener) => listener());

export const selectedFinding = () => state.note?.findings.get(state.selected);
export const isOpen = (finding) => finding.decision.state === "open";

/** The findings in the order of the list. A finding keeps its place when it is decided, and added ones come last. */
export function orderedFindings() {
  const start = ({ decision }) => decision.spans[0]?.[0] ?? 0;
  const score = ({ proposed }) => (state.order === "score" ? (proposed?.score ?? 2) : 0);
  return [...(state.note?.findings.values() ?? [])].sort((a, b) => score(a) - score(b) || start(a) - start(b));
}

/** The same for all the notes of a patient. A note without a patient is its own. */
export const patientOf = (row) => (row.patient ? `patient ${row.patient}` : `note ${row.id}`);

export function patientsRows() {
  const patient = patientOf(state.rows.get(state.current));
  return [...state.rows.values()].filter((row) => patientOf(row) === patient);
}

/** The class that gives a finding its colour. */
export const toneOf = ({ status, subject }) => (subject !== "patient" || status === "hypothetical" ? "aside" : status);
