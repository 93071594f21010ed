// The keyboard, and the dialog that lists its keys.

import * as actions from "./actions.js";
import { $, el, fill } from "./dom.js";
import { download } from "./download.js";
import { findNote } from "./queue.js";
import { state } from "./state.js";
import { selectedWords } from "./text.js";

const setting = (field, value, key, words) => [[key], words, () => actions.set({ [field]: value })];

const KEYS = {
  Decide: [
    [["A", "Enter"], "Accept, and go to the next", () => actions.decide("accepted")],
    [["R", "Delete"], "Reject, and go to the next", () => actions.decide("rejected")],
    [["Shift+A"], "Accept all like it in the note", () => actions.decide("accepted", { withAlike: true })],
    [["Shift+R"], "Reject all like it in the note", () => actions.decide("rejected", { withAlike: true })],
    [["N"], "Add a finding that was missed", () => actions.add(selectedWords())],
    [["Shift+Enter"], "Accept the rest and finish the note", actions.finish],
    [["Z", "Ctrl+Z"], "Undo", actions.undo],
    [["Shift+Z", "Ctrl+Shift+Z"], "Redo", actions.redo],
  ],
  Correct: [
    [["C"], "Change the term", actions.changeConcept],
    setting("status", "present", "1", "Present"),
    setting("status", "absent", "2", "Absent"),
    setting("status", "uncertain", "3", "Uncertain"),
    setting("status", "hypothetical", "4", "Hypothetical"),
    setting("subject", "patient", "P", "The patient's"),
    setting("subject", "family", "F", "A relative's"),
    setting("subject", "other", "O", "Someone else's"),
    [["D"], "Onset, severity, side, past", actions.changeDetails],
  ],
  Move: [
    [["↓", "J"], "Next finding", () => actions.step(1)],
    [["↑", "K"], "Previous finding", () => actions.step(-1)],
    [["→", "]"], "Next note", () => actions.stepNote(1)],
    [["←", "["], "Previous note", () => actions.stepNote(-1)],
    [["Space"], "Scroll the note down", () => scrollNote(1)],
    [["Shift+Space"], "Scroll the note up", () => scrollNote(-1)],
    [["/"], "Find a note or patient", findNote],
    [["E"], "Download", download],
    [["?"], "Show these keys", showKeys],
  ],
};
const BOUND = new Map(Object.values(KEYS).flat().flatMap(([keys, , action]) => keys.map((key) => [key, action])));
const NAMES = { ArrowDown: "↓", ArrowUp: "↑", ArrowRight: "→", ArrowLeft: "←", " ": "Space", Backspace: "Delete" };
const MAY_REPEAT = new Set(["↓", "↑", "J", "K", "Space", "Shift+Space"]);

function scrollNote(by) {
  $("#page").scrollBy({ top: by * 0.8 * $("#page").clientHeight });
}

export function showKeys() {
  const line = ([keys, words]) => el("div", {}, el("dt", {}, words), el("dd", {}, keys.map((key) => el("kbd", {}, key))));
  fill($("#help-keys"), Object.entries(KEYS).map(([title, lines]) => el("section", {}, el("h3", {}, title), el("dl", {}, lines.map(line)))));
  $("#help").showModal();
}

/** Shift is not named with a sign or a digit, since some keyboards need it to type them. */
function nameOf({ key, shiftKey, ctrlKey, metaKey, altKey }) {
  const name = NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);
  const isSign = /^[ -@[-`]$/.test(name);
  return `${altKey ? "Alt+" : ""}${ctrlKey || metaKey ? "Ctrl+" : ""}${shiftKey && !isSign ? "Shift+" : ""}${name}`;
}

document.addEventListener("keydown", (event) => {
  if (state.current === null || $("dialog[open]") || event.defaultPrevented || event.target.closest("input, select")) return;
  const name = nameOf(event);
  const pressesButton = ["Enter", "Space"].includes(name) && event.target.matches("button:not(.summary)");
  if (!BOUND.has(name) || pressesButton) return;
  event.preventDefault();
  if (!event.repeat || MAY_REPEAT.has(name)) BOUND.get(name)();
});

// A button that was clicked would keep the focus, and Enter would press it again instead of accepting.
$("#app").addEventListener("click", ({ detail }) => {
  if (detail && document.activeElement.matches("#app button")) $("#cards").focus({ preventScroll: true });
});
