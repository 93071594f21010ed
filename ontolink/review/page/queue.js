// The left pane: every note, grouped by patient, with what is left to do in it.

import { $, counted, el, fill, listIn, windowed } from "./dom.js";
import { changed, onChange, state } from "./state.js";
import { openNote } from "./sync.js";

const TABS = { All: () => true, "To do": (row) => !row.reviewed, Done: (row) => row.reviewed };

const showRows = listIn($("#queue-rows"));
const showTabs = listIn($("#queue-tabs"));
const showFoot = listIn($("#queue-foot"));
const inWindow = windowed("div", changed);
const filter = $("#queue-filter");
let tab = "All";
let scrolledTo = null;

export function toggleQueue(open = !$("#app").classList.contains("queue-open")) {
  $("#app").classList.toggle("queue-open", open);
  $("#toggle-queue").setAttribute("aria-expanded", open);
}

export function findNote() {
  toggleQueue(true);
  filter.focus();
  filter.select();
}

function open(id) {
  toggleQueue(false);
  $("#cards").focus();
  return openNote(id);
}

function listed() {
  const words = filter.value.trim().toLowerCase();
  const matches = (row) => !words || `${row.id}\n${row.patient ?? ""}\n${row.date ?? ""}`.toLowerCase().includes(words);
  return [...state.rows.values()].filter((row) => TABS[tab](row) && matches(row));
}

function badge(row) {
  if (row.reviewed) return el("span.tick.accepted", { role: "img", "aria-label": "reviewed" });
  if (row.error) return el("span.count.failed", {}, "failed");
  if (!row.linked) return el("span.count.waiting", { title: "Not linked yet" }, "…");
  return el("span.count", { title: `${counted(row.open, "finding")} to check` }, String(row.open));
}

function rowButton(row, current) {
  const name = row.patient && row.id.startsWith(`${row.patient}/`) ? row.id.slice(row.patient.length + 1) : row.id;
  return el(
    "button.row",
    { "aria-current": current, title: row.id, tabindex: current ? 0 : -1, onclick: () => open(row.id) },
    el("span.name", {}, el("span", {}, name), row.date && el("small", {}, row.date.slice(0, 10))),
    badge(row),
  );
}

/** A note's row, after its patient's name if the row before is another's. */
function rowItems(row, at, rows) {
  const current = row.id === state.current;
  const item = [`row ${row.id}`, [row, current], () => rowButton(row, current)];
  const head = [`head ${row.id}`, row.patient, () => el("h3", {}, row.patient ?? "No patient")];
  return row.patient === (rows[at - 1]?.patient ?? null) ? [item] : [head, item];
}

function drawRows() {
  const rows = listed();
  const items = inWindow(rows, rows.findIndex((row) => row.id === state.current), (some) => some.flatMap(rowItems));
  if (!rows.length) items.push(["none", 0, () => el("p.empty", {}, "No note to list.")]);
  showRows(items);
  if (scrolledTo !== state.current) $("#queue-rows [aria-current=true]")?.scrollIntoView({ block: "nearest" });
  scrolledTo = state.current;
}

function drawFoot() {
  const { unread, ontology } = state.setup;
  const waiting = [...state.rows.values()].filter((row) => !row.linked && !row.error).length;
  const showUnread = () => {
    fill($("#unread ul"), unread.map((reason) => el("li", {}, reason)));
    $("#unread").showModal();
  };
  showFoot(
    [
      unread.length && ["unread", 0, () => el("button.link.warning", { onclick: showUnread }, `${counted(unread.length, "note")} could not be read`)],
      ["about", waiting, () => el("span", {}, waiting ? `Linking: ${counted(waiting, "note")} to go` : ontology)],
    ].filter(Boolean),
  );
}

filter.addEventListener("input", changed);
filter.addEventListener("keydown", ({ key }) => {
  if (key === "Enter" && listed().length) open(listed()[0].id);
  if (key === "Escape") toggleQueue(false), $("#cards").focus();
});
$("#toggle-queue").addEventListener("click", () => toggleQueue());

onChange(() => {
  const button = (name) => el("button", { "aria-pressed": name === tab, onclick: () => ((tab = name), changed()) }, name);
  showTabs(Object.keys(TABS).map((name) => [name, name === tab, () => button(name)]));
  drawRows();
  drawFoot();
});
