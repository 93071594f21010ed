// The dialog in which a finding's words are typed, for those who select without a mouse.

import { answer, show } from "./dialog.js";
import { $, el, Options } from "./dom.js";

const MOST_PLACES = 50;
const AROUND = 45;

const input = $("#words-query");
const options = new Options(input, $("#words-results"), { chooseOnClick: true, onChoose: () => options.chosen && answer(options.chosen) });
let text = null;

/** Resolves to a span of the note, or null. */
export function pickWords(noteText) {
  text = noteText;
  input.value = "";
  list();
  return show($("#words"));
}

function list() {
  const typed = input.value.trim();
  const pattern = typed.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  const spans = new Map();
  for (const match of typed ? text.string.matchAll(new RegExp(pattern, "giu")) : []) {
    const span = text.wordsAt(match.index, match.index + match[0].length);
    if (span && spans.set(String(span), span).size === MOST_PLACES) break;
  }
  const content = (span) => {
    const [start, end] = text.toUnits(span);
    const before = text.string.slice(Math.max(0, start - AROUND), start);
    return el("span.context", {}, `…${before}`, el("mark", {}, text.string.slice(start, end)), `${text.string.slice(end, end + AROUND)}…`);
  };
  options.show([...spans.values()], content, typed ? "The note does not have these words." : "You can also select words in the note with the mouse.");
}

input.addEventListener("input", list);
