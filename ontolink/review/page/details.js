// The dialog for a finding's onset, severity, side, and whether it is past.

import { answer, show } from "./dialog.js";
import { $, AGE_UNITS, ageParts, capital, el, fill } from "./dom.js";
import { state } from "./state.js";

const form = $("#details form");
const fields = form.elements;
const units = Object.keys(AGE_UNITS);

/** Resolves to the new values, or null. */
export function editDetails({ label, decision }) {
  $("#details-title").textContent = label;
  const age = new Map(ageParts(decision.onset));
  for (const name of ["onset", "severity", "side"]) {
    const choices = state.setup.choices[name].map((value) => el("option", { value }, capital(value)));
    fill(fields[name], [el("option", { value: "" }, "Not given"), name === "onset" && el("option", { value: "age" }, "At an age…"), choices]);
    fields[name].value = name === "onset" && age.size ? "age" : (decision[name] ?? "");
  }
  for (const unit of units) fields[unit].value = age.get(unit) ?? "";
  fields.past.checked = decision.past;
  showAge();
  return show($("#details"));
}

function showAge() {
  const wanted = fields.onset.value === "age";
  $("#details-age").hidden = !wanted;
  for (const unit of units) fields[unit].disabled = !wanted;
  fields.Y.setCustomValidity(wanted && units.every((unit) => !fields[unit].value) ? "Give the age at onset." : "");
}

form.addEventListener("input", showAge);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  const age = units.map((unit) => (fields[unit].value ? fields[unit].valueAsNumber + unit : "")).join("");
  answer({
    onset: fields.onset.value === "age" ? `P${age}` : fields.onset.value || null,
    severity: fields.severity.value || null,
    side: fields.side.value || null,
    past: fields.past.checked,
  });
});
