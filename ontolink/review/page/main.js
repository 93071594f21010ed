// Starts the page, and draws its top bar.

import { redo, undo } from "./actions.js";
import "./cards.js";
import { $, counted, figure, toast } from "./dom.js";
import { download } from "./download.js";
import { showKeys } from "./keys.js";
import { onChange, state } from "./state.js";
import { openNote, start } from "./sync.js";
import "./terms.js";

function drawOffline() {
  const { offline, unsaved } = state;
  const lost = unsaved.length ? `Your last ${unsaved.length === 1 ? "change is" : `${unsaved.length} changes are`} not saved.` : "All your changes are saved.";
  const cause = offline?.status === 401 ? "ontolink review was started again. Open the new address that it printed." : "ontolink review has stopped. Start it again, and open the address that it prints.";
  $("#offline").hidden = !offline;
  setText($("#offline"), offline ? `${cause} ${lost}` : "");
}

/** Screen readers read a live region again whenever its text is set. */
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

onChange(() => {
  const reviewed = [...state.rows.values()].filter((row) => row.reviewed).length;
  Object.assign($("#progress progress"), { max: state.rows.size, value: reviewed });
  setText($("#progress-text"), `${figure(reviewed)} of ${counted(state.rows.size, "note")} reviewed`);
  setText($("#saved"), state.offline ? "Not connected" : state.unsaved.length ? "Saving…" : `Saved to ${state.setup.labels}`);
  $("#undo").disabled = !state.undo.length;
  $("#redo").disabled = !state.redo.length;
  drawOffline();
});

$("#undo").addEventListener("click", undo);
$("#redo").addEventListener("click", redo);
$("#show-help").addEventListener("click", showKeys);
$("#show-download").addEventListener("click", download);
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, { error: true }));

try {
  await start();
  $("#app").hidden = false;
} catch {
  $("#locked").hidden = false;
}
if (state.setup) {
  const rows = [...state.rows.values()];
  const first = state.rows.get(sessionStorage.getItem("note")) ?? rows.find((row) => !row.reviewed) ?? rows[0];
  $("#cards").focus();
  openNote(first.id);
}
