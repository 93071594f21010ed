// The right pane: the patient's list as it stands, merged from all their notes.

import { $, capital, counted, detailsOf, el, listIn, toast } from "./dom.js";
import { onChange, patientOf, patientsRows, state } from "./state.js";
import { openNote } from "./sync.js";

const showTerms = listIn($("#terms"));
let drawnFor = null;

const isSelected = ({ note, finding }) => note === state.current && finding === state.selected;

/** Goes to the first of some places, or on to the next if one of them is selected. */
function visit(places) {
  const { note, finding } = places[(places.findIndex(isSelected) + 1) % places.length];
  return openNote(note, finding);
}

function termItem(term) {
  const current = term.evidence.some(isSelected);
  const about = [term.concept_id, detailsOf(term), term.evidence.length > 1 && counted(term.evidence.length, "mention")];
  const against = `${term.status === "absent" ? "Suspected" : "Denied"} in ${[...new Set(term.against.map(({ note }) => note))].join(", ")}`;
  const build = () =>
    el(
      "div.term",
      { "aria-current": current },
      el(
        "button.row",
        { title: "Show it in the note", onclick: () => visit(term.evidence) },
        el(`span.tick.${term.checked ? "accepted" : "open"}`, { role: "img", "aria-label": term.checked ? "checked" : "not checked yet" }),
        el("span.name", {}, el("span.label", {}, term.label), el("small", {}, about.filter(Boolean).join(" · "))),
      ),
      term.against.length > 0 && el("button.link.warning", { onclick: () => visit(term.against), title: against }, against),
    );
  return [`term ${term.concept_id}`, [term, current], build];
}

function groupItems(status) {
  const terms = state.note.terms.filter((term) => term.status === status).sort((a, b) => a.label.localeCompare(b.label));
  const head = () => el("h3", {}, el(`span.tag.${status}`, {}, capital(status)), ` ${terms.length}`);
  return terms.length ? [[status, terms.length, head], ...terms.map(termItem)] : [];
}

const presentIds = () => (state.note?.terms ?? []).filter((term) => term.status === "present").map((term) => term.concept_id);

onChange(() => {
  const rows = patientsRows();
  const waiting = rows.filter((row) => !row.linked).length;
  const progress = waiting ? `${counted(waiting, "note")} not linked yet` : `${rows.filter((row) => row.reviewed).length} of ${counted(rows.length, "note")} reviewed`;
  $("#patient-about").textContent = rows[0].patient ? progress : "From this note alone";
  $("#copy").disabled = !presentIds().length;
  if (!state.note && drawnFor === patientOf(rows[0])) return;
  if (drawnFor !== patientOf(rows[0])) $("#terms").scrollTop = 0;
  drawnFor = patientOf(rows[0]);
  const items = state.note ? ["present", "uncertain", "absent"].flatMap(groupItems) : [];
  const none = () => el("p.empty", {}, "No terms. Hypothetical findings and those of other people are not listed.");
  showTerms(items.length || !state.note ? items : [["none", 0, none]]);
});

$("#copy").addEventListener("click", async () => {
  const ids = presentIds();
  await navigator.clipboard.writeText(ids.join(", "));
  toast(`Copied the IDs of ${counted(ids.length, "present term")}.`);
});
