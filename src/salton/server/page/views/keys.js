// The keyboard. A key presses the control that names it in `aria-keyshortcuts`.

import { editQuery } from "./controls.js";
import { byId } from "../core/dom.js";
import { editFilter } from "./filter-panel.js";
import { holdLabel, noteKey, startLabelKeys } from "./label-keys.js";
import { recall, remember } from "../core/storage.js";

const MOVES = {
  "/": editQuery,
  f: editFilter,
  j: (card) => step(card, 1),
  k: (card) => step(card, -1),
  h: (card) => cross(card, "previousElementSibling"),
  l: (card) => cross(card, "nextElementSibling"),
};
const ARROWS = { ArrowDown: "j", ArrowUp: "k" };

export function startKeys() {
  const inUse = byId("use-keys");
  inUse.checked = recall("localStorage", "keys") !== "false";
  inUse.addEventListener("change", () => remember("localStorage", "keys", inUse.checked));
  startLabelKeys();
  addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input:not([type=checkbox], [type=radio])");
    const isChord = event.ctrlKey || event.metaKey || event.altKey;
    if (isTyping || isChord) return;
    noteKey(event);
    if (!inUse.checked || document.querySelector("dialog[open]")) return;
    if (press(event)) event.preventDefault();
  });
}

export function focusHit(card) {
  card?.querySelector(".title").focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function press({ key, target, repeat }) {
  const card = target.closest(".hit");
  const move = MOVES[(card && ARROWS[key]) ?? key];
  if (move) {
    move(card);
    return true;
  }
  const controls = [...document.querySelectorAll(`[aria-keyshortcuts="${CSS.escape(key)}"]`)];
  const control = controls.find((each) => [card, null].includes(each.closest(".hit")));
  // A key that is held down would label a whole page unread.
  if (!control || repeat) return false;
  if (control.closest(".judging")) return label(control, target, card);
  control.click();
  return true;
}

function label(button, target, card) {
  if (!target.closest("#view") || !holdLabel(button)) return false;
  if (button.matches(".hit [aria-pressed=false]")) step(card, 1);
  return true;
}

function step(card, by) {
  const cards = [...(card?.parentElement ?? document).querySelectorAll(".hit")];
  focusHit(card ? cards[cards.indexOf(card) + by] : cards[0]);
}

function cross(card, side) {
  let column = card?.closest(".column")?.[side];
  while (column && !column.querySelector(".hit")) column = column[side];
  if (!column) return;
  const cards = [...column.querySelectorAll(".hit")];
  focusHit(cards[[...card.parentElement.children].indexOf(card)] ?? cards.at(-1));
}
