// The dialog that searches the ontology, and shows a term's definition, parents and children.

import { ask, conceptOf } from "./api.js";
import { answer, show } from "./dialog.js";
import { $, el, fill, Options } from "./dom.js";

const TYPING_MS = 120;

const input = $("#picker-query");
const about = $("#picker-concept");
const useButton = $("#picker-use");
const options = new Options(input, $("#picker-results"), { onHighlight: (item) => view(item?.concept_id), onChoose: use });

/** The latest search and look-up. Enter waits for both, so that quick typing never picks from an older list. */
let searching = Promise.resolve();
let viewing = Promise.resolve(null);
let ready = null;

/**
 * Resolves to the chosen concept, or null. The `first` terms are listed above those found for the `words`.
 * A choice closes the dialog only once the promise `waitFor` has resolved.
 */
export function pickConcept({ title, words, first = [], waitFor = null }) {
  ready = waitFor;
  $("#picker-title").textContent = title;
  input.value = words.replaceAll(" … ", " ").slice(0, input.maxLength);
  const picked = show($("#picker"));
  input.select();
  list(first, "Searching…");
  search(first, 0);
  return picked;
}

function list(found, whenEmpty) {
  const distinct = found.filter((item, at) => found.findIndex((other) => other.concept_id === item.concept_id) === at);
  const content = ({ concept_id, label, name }) => {
    const synonym = name && name.toLowerCase() !== label.toLowerCase();
    return [el("span.label", {}, label), el("small", {}, concept_id, synonym && ` · ${name}`)];
  };
  options.show(distinct, content, whenEmpty);
}

function search(first, delay) {
  const mine = (searching = (async () => {
    await new Promise((resolve) => setTimeout(resolve, delay));
    if (mine !== searching) return;
    const phrase = input.value.trim();
    let found = [];
    let whenEmpty = phrase ? "No term is near these words." : "Type a name, a synonym or an ID.";
    if (phrase) found = await ask("search", { phrase }).catch((failure) => ((whenEmpty = failure.message), []));
    if (mine !== searching) return;
    const { at } = options;
    list([...first, ...found], whenEmpty);
    if (first.length && at) options.highlight(at);
  })());
}

function view(id, focus = false) {
  const mine = (viewing = id ? conceptOf(id).catch(() => null) : Promise.resolve(null));
  mine.then((concept) => {
    if (mine !== viewing) return;
    useButton.disabled = !concept?.linkable;
    useButton.firstChild.textContent = concept ? `Use “${concept.label}”` : "Use this term";
    fill(about, concept ? describe(concept) : []).scrollTop = 0;
    if (focus) about.focus();
  });
}

function describe({ concept_id, label, definition, synonyms, parents, children, linkable }) {
  const link = (other) => el("li", {}, el("button.link", { onclick: () => view(other.concept_id, true) }, other.label));
  const relatives = (title, list) => [el("h4", {}, title), list.length ? el("ul", {}, list.map(link)) : el("p.muted", {}, "None")];
  return [
    el("h3", {}, label),
    el("code", {}, concept_id),
    !linkable && el("p.notice", {}, "This term lies outside the index, so it cannot be chosen."),
    el(definition ? "p" : "p.muted", {}, definition || "No definition."),
    synonyms.length > 0 && el("p.muted", {}, `Also called: ${synonyms.join("; ")}`),
    relatives("Parents (broader)", parents),
    relatives("Children (narrower)", children),
  ];
}

async function use() {
  const asked = searching;
  await Promise.all([searching, ready]);
  const concept = await viewing;
  if (concept?.linkable && asked === searching && $("#picker").open) answer(concept);
}

input.addEventListener("input", () => search([], TYPING_MS));
useButton.addEventListener("click", use);
about.addEventListener("keydown", ({ key, target }) => key === "Enter" && target === about && use());
