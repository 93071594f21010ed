// The dialog that downloads packets and lists.

import { request } from "./api.js";
import { answer, show } from "./dialog.js";
import { $, counted, el, fill } from "./dom.js";
import { patientOf, patientsRows, state } from "./state.js";
import { saved } from "./sync.js";

const form = $("#download form");
const error = $("#download-error");

/** The rows of the notes that each choice covers. */
function scopes() {
  const all = [...state.rows.values()];
  const unfinished = new Set(all.filter((row) => !row.reviewed).map(patientOf));
  return { patient: patientsRows(), reviewed: all.filter((row) => !unfinished.has(patientOf(row))), all };
}

function choice(name, value, title, description, usable = true) {
  return el("label.choice", {}, el("input", { type: "radio", name, value, disabled: usable ? null : "" }), el("span.name", {}, title, el("small", {}, description)));
}

export async function download() {
  await saved();
  const { patient, reviewed, all } = scopes();
  const last = { format: form.elements.format?.value, scope: form.elements.scope?.value };
  const size = (rows) => {
    const waiting = rows.filter((row) => !row.linked).length;
    return waiting ? `${counted(waiting, "note")} not linked yet` : `${counted(new Set(rows.map(patientOf)).size, "patient")}, ${counted(rows.length, "note")}`;
  };
  fill($("#download-formats"), state.setup.downloads.map((each) => choice("format", each.format, each.title, each.description)));
  fill($("#download-scopes"), [
    choice("scope", "patient", "This patient", patient[0].patient ?? patient[0].id),
    choice("scope", "reviewed", "Fully reviewed patients", size(reviewed), reviewed.length > 0),
    choice("scope", "all", "All patients", size(all)),
  ]);
  form.elements.format.value = last.format || state.setup.downloads[0].format;
  form.elements.scope.value = last.scope && scopes()[last.scope].length ? last.scope : "patient";
  warn();
  await show($("#download"));
}

function warn() {
  const open = scopes()[form.elements.scope.value].reduce((sum, row) => sum + row.open, 0);
  $("#download-open").hidden = !open;
  $("#download-open p").textContent = `${counted(open, "finding")} ${open === 1 ? "is" : "are"} not checked yet.`;
  error.hidden = true;
}

form.addEventListener("input", warn);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const { format, scope, checked_only } = form.elements;
  const [row] = patientsRows();
  const name = scope.value === "patient" ? (row.patient ?? row.id) : `${scope.value}-patients`;
  const button = form.querySelector(".primary");
  button.disabled = true;
  try {
    const response = await request("download", { note: row.id, scope: scope.value, format: format.value, with_open: !checked_only.checked });
    const href = URL.createObjectURL(await response.blob());
    el("a", { href, download: name + response.headers.get("x-suffix") }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
    answer(null);
  } catch (failure) {
    error.textContent = failure.message;
    error.hidden = false;
  }
  button.disabled = false;
});
