// Dialogs that give an answer.

import { $ } from "./dom.js";

let settle = null;

/** Shows a dialog. Resolves to the value given to `answer`, or to null if it is closed without one. */
export function show(dialog) {
  dialog.showModal();
  return new Promise((resolve) => (settle = { dialog, resolve }));
}

export function answer(value) {
  const { dialog, resolve } = settle ?? {};
  settle = null;
  dialog?.close();
  resolve?.(value);
  $("#cards").focus({ preventScroll: true });
}

for (const dialog of document.querySelectorAll("dialog")) {
  dialog.addEventListener("close", () => settle?.dialog === dialog && !dialog.open && answer(null));
  dialog.addEventListener("click", ({ target }) => target.closest("[data-close]") && dialog.close());
  dialog.addEventListener("mousedown", ({ target }) => target === dialog && dialog.close());
}
