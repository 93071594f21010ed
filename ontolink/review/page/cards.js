// The list of a note's findings. The selected one opens to show its definition and all that can be changed.

import { add, alike, changeConcept, changeDetails, decide, finish, reopen, select, set } from "./actions.js";
import { conceptOf } from "./api.js";
import { $, capital, counted, detailsOf, el, figure, fill, listIn, windowed } from "./dom.js";
import { changed, isOpen, onChange, orderedFindings, selectedFinding, state, toneOf } from "./state.js";
import { selectedWords } from "./text.js";

const UNSURE = 0.7;
const STATE_NAMES = { open: "not checked yet", accepted: "accepted", rejected: "rejected" };

const showCards = listIn($("#cards"));
const inWindow = windowed("li", changed);
let scrolledTo = null;

function summary(finding, selected) {
  const { decision, label, proposed } = finding;
  const tags = [decision.status !== "present" && decision.status, decision.subject !== "patient" && decision.subject];
  const words = state.note.text.quote(decision.spans);
  const score = proposed && el("span.score", { title: "How sure the linker is of the term" }, `${Math.round(100 * proposed.score)}%`);
  if (proposed?.score < UNSURE && isOpen(finding)) score.classList.add("low");
  return el(
    "button.summary",
    { "aria-expanded": selected, tabindex: selected ? 0 : -1, onclick: () => select(finding.id) },
    el(`span.tick.${decision.state}`, { role: "img", "aria-label": STATE_NAMES[decision.state] }),
    el(
      "span.name",
      {},
      el("span.label", {}, label),
      el("small", {}, tags.map((tag) => tag && el(`span.tag.${toneOf(decision)}`, {}, tag)), words && `“${words}”`),
      !selected && detailsOf(decision) && el("small", {}, capital(detailsOf(decision))),
    ),
    score ?? el("span.score", {}, "added"),
  );
}

function quickButtons(finding) {
  const button = (verdict, verb, sign) =>
    el(`button.quiet.${verdict}`, { tabindex: -1, title: verb, "aria-label": `${verb} ${finding.label}`, onclick: () => decide(verdict, { finding }) }, sign);
  return el("span.quick", {}, button("accepted", "Accept", "✓"), button("rejected", "Reject", "✕"));
}

function segments(field, decision, keyOf) {
  const button = (value, at) =>
    el("button", { "aria-pressed": value === decision[field], title: `Key: ${keyOf(value, at)}`, onclick: () => set({ [field]: value }) }, capital(value));
  return el("div.segments", { role: "group", "aria-label": capital(field) }, state.setup.choices[field].map(button));
}

function editor({ decision, proposed }, repeats) {
  const definition = el("p.definition");
  conceptOf(decision.concept_id).then(
    (concept) => (definition.textContent = definition.title = concept ? concept.definition || "The ontology gives no definition." : "This ontology release has no such term."),
    () => {},
  );
  const was = proposed && [
    proposed.concept_id !== decision.concept_id && proposed.label,
    ...["status", "subject"].map((field) => proposed[field] !== decision[field] && proposed[field]),
  ].filter(Boolean).join(", ");
  const button = (name, onclick, words, key) => el(name, { onclick }, words, " ", el("kbd", { "aria-hidden": true }, key));
  const forAll = (verdict, words) => el("button.link", { onclick: () => decide(verdict, { withAlike: true }) }, words);
  return el(
    "div.editor",
    {},
    el("p.about", {}, el("code", {}, decision.concept_id), was && el("span", {}, `was ${was}`)),
    definition,
    segments("status", decision, (_, at) => at + 1),
    segments("subject", decision, (value) => value[0].toUpperCase()),
    el("p.about", {}, el("button.link", { onclick: changeDetails, title: "Key: D" }, capital(detailsOf(decision) || "add onset, severity or side"))),
    el(
      "div.actions",
      {},
      button("button.primary", () => decide("accepted"), "Accept", "A"),
      button("button", () => decide("rejected"), "Reject", "R"),
      button("button", changeConcept, "Change", "C"),
    ),
    repeats > 1 && el("p.about", {}, `${repeats} like this:`, forAll("accepted", "accept all"), forAll("rejected", "reject all")),
  );
}

function cardItem(finding) {
  const selected = finding.id === state.selected;
  const repeats = selected && alike(finding).length;
  const build = () =>
    el(
      `li.card.${finding.decision.state}`,
      { "aria-current": selected },
      summary(finding, selected),
      selected ? editor(finding, repeats) : quickButtons(finding),
    );
  return [`${state.note.id} ${finding.id}`, [finding.decision, repeats], build];
}

/** What to do next, once no finding is open. */
function adviceItem(findings) {
  const { reviewed } = state.note;
  const todo = findings.length ? "Every finding is checked." : "No findings were proposed.";
  const content = reviewed
    ? [el("b", {}, "This note is reviewed."), " ", el("button.link", { onclick: reopen }, "Mark it as not reviewed")]
    : [el("b", {}, todo), " If the note has one that is not marked, select its words. Then finish the note."];
  return ["advice", [reviewed, todo], () => el(`li.advice${reviewed ? ".done" : ""}`, {}, content)];
}

function drawFooter(open) {
  const { note } = state;
  const button = $("#finish");
  const anyLeft = [...state.rows.values()].some((row) => !row.reviewed && row.id !== state.current);
  const words = note?.reviewed ? (anyLeft ? "Next note to review" : "All notes are reviewed") : open ? `Accept ${figure(open)} and finish` : "Finish note";
  if (button.firstChild?.data !== words) fill(button, [words, " ", el("kbd", { "aria-hidden": true }, "⇧ Enter")]);
  $("#add").disabled = !note || Boolean(note.error || state.offline);
  button.disabled = $("#add").disabled || (note.reviewed && !anyLeft);
  button.className = open || button.disabled ? "" : "primary";
}

onChange(() => {
  const findings = orderedFindings();
  const open = findings.filter(isOpen).length;
  const ready = state.note && !state.note.error;
  const cards = inWindow(findings, findings.indexOf(selectedFinding()), (some) => some.map(cardItem));
  showCards(ready && !open ? [adviceItem(findings), ...cards] : cards);
  $("#findings-left").textContent = !ready ? "" : open ? `${figure(open)} of ${figure(findings.length)} left to check` : `${counted(findings.length, "finding")}, all checked`;
  drawFooter(open);
  const place = `${state.note?.id} ${state.selected} ${state.order}`;
  if (place !== scrolledTo) {
    if (selectedFinding()) $("#cards > [aria-current=true]")?.scrollIntoView({ block: "nearest" });
    else $("#cards").scrollTop = 0;
    if ($("#cards").contains(document.activeElement)) $("#cards").focus({ preventScroll: true });
    const finding = selectedFinding();
    $("#announcer").textContent = finding ? `${finding.label}, ${finding.decision.status}, ${finding.decision.subject}` : "";
  }
  scrolledTo = place;
});

$("#order").value = state.order;
$("#order").addEventListener("change", ({ target }) => {
  localStorage.setItem("order", (state.order = target.value));
  $("#cards").focus();
  changed();
});
$("#add").addEventListener("click", () => add(selectedWords()));
$("#finish").addEventListener("click", () => ($("#cards").focus(), finish()));
