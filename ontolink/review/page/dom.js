// Building the page. Strings always become text nodes, so markup in a note or a label stays text.

export const $ = (selector) => document.querySelector(selector);

/** An element from "tag.class.class", its attributes and "on..." listeners, and its children. */
export function el(name, attributes = {}, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== null && value !== undefined) element.setAttribute(key, value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Lists are flattened, and whatever is false or empty is left out. */
export function fill(element, children) {
  const fragment = new DocumentFragment();
  for (const child of children.flat(3)) if (child) fragment.append(child);
  element.replaceChildren(fragment);
  return element;
}

/**
 * Returns a function that shows a list of items in a container, and rebuilds only those that changed.
 * An item is [key, look, build]. It is built again when the JSON of its look differs.
 */
export function listIn(container) {
  let shown = new Map();
  return (items) => {
    const next = new Map();
    const hadFocus = container.contains(document.activeElement);
    for (const [key, look, build] of items) {
      const json = JSON.stringify(look);
      next.set(key, shown.get(key)?.json === json ? shown.get(key) : { json, element: build() });
    }
    for (const [key, old] of shown) if (next.get(key) !== old) old.element.remove();
    let place = container.firstChild;
    for (const { element } of next.values()) {
      if (element === place) place = place.nextSibling;
      else container.insertBefore(element, place);
    }
    shown = next;
    if (hadFocus && !container.contains(document.activeElement)) $("#cards").focus({ preventScroll: true });
  };
}

const WINDOW = 100;

/**
 * Returns a function that makes items for `listIn` from the part of a long list around one place in it.
 * Buttons at the ends stand for the rest. They are wrapped in `tag`, and call `redraw`.
 */
export function windowed(tag, redraw) {
  let [first, last] = [0, 0];
  let lastPlace = null;
  const more = (key, number, widen) => {
    const build = () => el(tag, {}, el("button.quiet.more", { onclick: () => (widen(), redraw()) }, `${figure(number)} more…`));
    return number > 0 ? [[key, number, build]] : [];
  };
  return (list, place, itemsOf) => {
    const nearEnd = (first > 0 && place < first + 10) || place >= last - 10;
    if ((place !== lastPlace && nearEnd) || first >= list.length) [first, last] = [Math.max(0, place - WINDOW), place + WINDOW];
    lastPlace = place;
    return [
      ...more("before", first, () => (first = Math.max(0, first - 2 * WINDOW))),
      ...itemsOf(list.slice(first, last)),
      ...more("after", list.length - last, () => (last += 2 * WINDOW)),
    ];
  };
}

export const figure = (number) => number.toLocaleString("en");
export const counted = (number, thing) => `${figure(number)} ${thing}${number === 1 ? "" : "s"}`;
export const capital = (word) => word[0].toUpperCase() + word.slice(1);

export const AGE_UNITS = { Y: "year", M: "month", W: "week", D: "day" };

/** The parts of an onset that is an ISO 8601 duration, as [unit, number]. */
export const ageParts = (onset) => [...(onset ?? "").matchAll(/(\d+)([YMWD])/g)].map(([, n, unit]) => [unit, Number(n)]);

/** The onset, severity, side and tense of a finding or a term, in words. */
export function detailsOf({ onset, severity, side, past }) {
  const age = ageParts(onset).map(([unit, number]) => counted(number, AGE_UNITS[unit])).join(" ");
  return [severity, side, onset && (age ? `from ${age}` : `${onset} onset`), past && "past"].filter(Boolean).join(", ");
}

let toastTimer;

/** A passing message, with at most one button. */
export function toast(message, { error = false, button = null } = {}) {
  const box = fill($("#toast"), [el("span", {}, message), button]);
  box.className = error ? "shown error" : "shown";
  clearTimeout(toastTimer);
  toastTimer = setTimeout(hideToast, error ? 10000 : 3500);
}

export function hideToast() {
  fill($("#toast"), []).className = "";
}

/** A list whose options are chosen with the arrow keys in a search field, or with the mouse. */
export class Options {
  items = [];
  at = 0;

  constructor(input, box, { onHighlight = () => {}, onChoose, chooseOnClick = false }) {
    Object.assign(this, { input, box, onHighlight, onChoose, chooseOnClick });
    input.addEventListener("keydown", (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (step) this.highlight(Math.max(0, Math.min(this.items.length - 1, this.at + step)));
      else if (event.key === "Enter" && !event.isComposing) onChoose();
      else if (event.key === "Escape") input.closest("dialog").close(); // A search field would only empty itself.
      else return;
      event.preventDefault();
    });
  }

  get chosen() {
    return this.items[this.at];
  }

  show(items, content, whenEmpty) {
    this.items = items;
    const option = (item, at) => {
      const onclick = () => {
        this.highlight(at);
        this.input.focus();
        if (this.chooseOnClick) this.onChoose();
      };
      return el("div", { role: "option", id: `${this.box.id}-${at}`, onclick, ondblclick: this.onChoose }, content(item));
    };
    fill(this.box, items.length ? items.map(option) : [el("p.empty", { role: "option", "aria-disabled": true }, whenEmpty)]);
    this.highlight(0);
  }

  highlight(at) {
    this.at = at;
    const option = this.items.length ? this.box.children[at] : null;
    for (const other of this.box.children) other.setAttribute("aria-selected", other === option);
    this.input.setAttribute("aria-activedescendant", option?.id ?? "");
    option?.scrollIntoView({ block: "nearest" });
    this.onHighlight(this.chosen);
  }
}
