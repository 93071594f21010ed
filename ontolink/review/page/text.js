// The middle pane: the note's text with its findings marked, and the selection of words for a new one.

import { add, select, stepNote } from "./actions.js";
import { request } from "./api.js";
import { $, el, fill } from "./dom.js";
import { onChange, patientsRows, selectedFinding, state, toneOf } from "./state.js";
import { openNote } from "./sync.js";

const BLOCK_UNITS = 2000;

const box = $("#text");
const page = $("#page");
const addButton = $("#add-selected");

/** The marked stretches: { element, ids } for the findings there, and `cues` for those whose status it explains. */
let pieces = [];
let drawn = { text: null, layout: null };
let scrolledTo = null;

const cuesOf = ({ proposed }) => [proposed?.cue, proposed?.subject_cue].filter(Boolean);

/**
 * Cuts the text wherever a span starts or ends, since findings may overlap.
 * It is also cut into blocks at line ends, so that a change in a long note redraws one block and not all.
 */
function layOut({ text, findings }) {
  const edges = new Map([[text.string.length, []]]);
  const addEdges = (span, kind, id) =>
    text.toUnits(span).forEach((at, isEnd) => (edges.get(at) ?? edges.set(at, []).get(at)).push({ kind, id, isEnd }));
  for (const finding of findings.values()) {
    for (const span of finding.decision.spans) addEdges(span, "ids", finding.id);
    for (const span of cuesOf(finding)) addEdges(span, "cues", finding.id);
  }
  const shown = text.string.replace(/\r(?!\n)|[\f\v\x85\u2028\u2029]/g, "\n"); // Same length, so offsets hold.
  const within = { ids: [], cues: [] };
  const blockEnds = new Set();
  for (let at = 0; (at = shown.indexOf("\n", at + BLOCK_UNITS) + 1); ) {
    blockEnds.add(at);
    if (!edges.has(at)) edges.set(at, []);
  }
  const blocks = [el("div")];
  let from = 0;
  pieces = [];
  for (const at of [...edges.keys()].sort((a, b) => a - b)) {
    const words = shown.slice(from, at);
    const marked = words && within.ids.length + within.cues.length;
    if (marked) pieces.push({ element: el("span", {}, words), ids: [...within.ids], cues: [...within.cues] });
    blocks.at(-1).append(marked ? pieces.at(-1).element : words);
    if (blockEnds.has(at)) blocks.push(el("div"));
    for (const { kind, id, isEnd } of edges.get(at)) isEnd ? within[kind].splice(within[kind].indexOf(id), 1) : within[kind].push(id);
    from = at;
  }
  fill(box, blocks);
}

function paint({ findings }) {
  const selected = selectedFinding();
  for (const piece of pieces) {
    const { element, ids, cues } = piece;
    const here = ids.map((id) => findings.get(id));
    const involved = ids.includes(state.selected) || cues.includes(state.selected);
    if (!involved && !piece.involved && piece.painted?.every((finding, at) => finding === here[at])) continue;
    Object.assign(piece, { involved, painted: here });
    const top = here.includes(selected) ? selected : (here.find(({ decision }) => decision.state !== "rejected") ?? here[0]);
    const classes = top ? ["mark", toneOf(top.decision), top.decision.state] : [];
    if (top && top === selected) classes.push("selected");
    if (cues.includes(state.selected)) classes.push("cue");
    element.className = classes.join(" ");
    element.title = here.map(({ label }) => label).join("\n");
  }
}

function showSelected() {
  const mark = pieces.find(({ ids }) => ids.includes(state.selected))?.element;
  if (!mark) return;
  const [{ top, bottom }, frame] = [mark.getBoundingClientRect(), page.getBoundingClientRect()];
  if (top < frame.top + 40 || bottom > frame.bottom - 40) page.scrollTop += top - frame.top - frame.height / 2;
}

function drawHead() {
  const row = state.rows.get(state.current);
  const rows = patientsRows();
  const place = rows.length > 1 && `note ${rows.indexOf(row) + 1} of ${rows.length}`;
  const about = [row.patient && `Patient ${row.patient}`, row.date?.replace("T", " "), place];
  $("#note-title").textContent = $("#note-title").title = row.id;
  $("#note-about").textContent = about.filter(Boolean).join(" · ");
  const ids = [...state.rows.keys()];
  $("#previous").disabled = row.id === ids[0];
  $("#next").disabled = row.id === ids.at(-1);
}

function drawMessage(note) {
  const message = $("#note-message");
  const words = !note ? "Finding the terms in this note…" : note.error ? `This note could not be linked. ${note.error}` : "";
  const shown = words || (note.text.string.trim() ? "" : "This note has no text.");
  if (message.dataset.shown === shown) return;
  message.dataset.shown = shown;
  message.hidden = !shown;
  message.classList.toggle("late", !note);
  const retry = () => openNote(note.id);
  const byHand = () => request("blank", { note: note.id }).then(retry);
  const buttons = [el("button", { onclick: retry }, "Try again"), el("button", { onclick: byHand }, "Add its findings myself")];
  fill(message, [el("p", {}, shown), note?.error && buttons]);
}

onChange(() => {
  const { note } = state;
  drawHead();
  drawMessage(note);
  const layout = note && [...note.findings.keys()].sort().join();
  if (drawn.text !== note?.text) page.scrollTop = 0;
  if (drawn.text !== note?.text || drawn.layout !== layout) note ? layOut(note) : fill(box, (pieces = []));
  drawn = { text: note?.text, layout };
  if (note) paint(note);
  const place = note && `${note.id} ${state.selected}`;
  if (place !== scrolledTo) showSelected();
  scrolledTo = place;
});

/** The span of the words that are selected in the note, or null. */
export function selectedWords() {
  const selection = getSelection();
  const range = state.note && !selection.isCollapsed && selection.getRangeAt(0);
  if (!range || !range.intersectsNode(box)) return null;
  const unitsBefore = (node, offset) => {
    const before = new Range();
    before.selectNodeContents(box);
    const side = before.comparePoint(node, offset);
    if (side === 0) before.setEnd(node, offset);
    return side < 0 ? 0 : before.toString().length;
  };
  return state.note.text.wordsAt(unitsBefore(range.startContainer, range.startOffset), unitsBefore(range.endContainer, range.endOffset));
}

let dragging = false;

function placeAddButton() {
  addButton.hidden = dragging || Boolean(state.offline) || !selectedWords();
  if (addButton.hidden) return;
  const end = [...getSelection().getRangeAt(0).getClientRects()].findLast(({ width }) => width) ?? box.getBoundingClientRect();
  const frame = page.getBoundingClientRect();
  const left = Math.min(end.right - frame.left - addButton.offsetWidth / 2, page.clientWidth - addButton.offsetWidth - 8);
  addButton.style.left = `${Math.max(8, left)}px`;
  addButton.style.top = `${end.bottom - frame.top + page.scrollTop + 6}px`;
}

document.addEventListener("selectionchange", placeAddButton);
box.addEventListener("mousedown", () => (dragging = true));
document.addEventListener("mouseup", () => ((dragging = false), placeAddButton()));
addButton.addEventListener("click", () => add(selectedWords()));

// Where findings overlap, each click selects the next of them.
box.addEventListener("click", ({ target }) => {
  const ids = pieces.find(({ element }) => element === target)?.ids;
  if (ids?.length && getSelection().isCollapsed) select(ids[(ids.indexOf(state.selected) + 1) % ids.length]);
});
$("#previous").addEventListener("click", () => stepNote(-1));
$("#next").addEventListener("click", () => stepNote(1));
