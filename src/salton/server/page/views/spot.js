// The reader's spot among the hits, kept while they are drawn anew.

import { byId } from "../core/dom.js";

const view = byId("view");
const SETTLING_MS = 1000;
const columns = () => view.querySelector(".columns");
const cards = () => [...view.querySelectorAll(".hit")];
const controlsOf = (card) => [...card.querySelectorAll("a, button")];
const columnOf = (card) => card.closest(".column")?.ariaLabel ?? "";
const nameOf = (card) => ({ ...card.dataset, column: columnOf(card) });

/** The scroll position and the focused hit, or null while the hits are those of another state. */
export function spotOnScreen() {
  if (view.hasAttribute("aria-busy")) return null;
  const card = document.activeElement.closest(".hit");
  return { ...scrolling(), hit: card && nameOf(card) };
}

export function returnTo({ hit, ...scrolled }, takesFocus) {
  const title = hit && cardNamed(hit)?.querySelector(".title");
  if (takesFocus) (title || view).focus({ preventScroll: true });
  scrollBack(scrolled);
}

/** The columns of Compare scroll within the window. */
function scrolling() {
  const box = columns();
  return { scroll: scrollY, left: box?.scrollLeft ?? 0, top: box?.scrollTop ?? 0 };
}

function scrollBack({ scroll, left = 0, top = 0 }) {
  scrollTo(0, scroll);
  columns()?.scrollTo(left, top);
}

/**
 * Calls `replace`, and leaves the focus, the open explanations and the pointer on the same texts.
 * If the focused text is gone, no hit gets the focus: the next key would label one unread.
 */
export function keepingSpot(replace) {
  const focused = document.activeElement;
  const hadFocus = view.contains(focused);
  const card = focused.closest(".hit");
  const control = card && controlsOf(card).indexOf(focused);
  const name = card && nameOf(card);
  const explained = cards()
    .filter((each) => each.querySelector(".why:not([hidden])"))
    .map(nameOf);
  const hovered = view.querySelector(".hit:hover");
  const anchor = hovered ?? card;
  const held = anchor && { name: nameOf(anchor), top: anchor.getBoundingClientRect().top };
  const scrolled = scrolling();

  replace();

  explained.forEach((each) => cardNamed(each)?.querySelector("[aria-keyshortcuts=w]")?.click());
  const same = name && cardNamed(name);
  if (hadFocus) ((same && controlsOf(same)[control]) || view).focus({ preventScroll: true });
  scrollBack(scrolled);
  const moved = held && cardNamed(held.name);
  const shift = () => moved.getBoundingClientRect().top - held.top;
  if (moved && scrolled.top > 0) columns()?.scrollBy(0, shift());
  else if (moved && scrolled.scroll > 0) scrollBy(0, shift());
  if (hovered && (!moved || Math.abs(shift()) > 1)) holdOffClicks();
}

/** Another hit has come under the pointer, and a click on its way would label that one. */
function holdOffClicks() {
  const list = view.querySelectorAll(".hits");
  list.forEach((hits) => hits.classList.add("settling"));
  setTimeout(() => list.forEach((hits) => hits.classList.remove("settling")), SETTLING_MS);
}

/** The text decides, since ids shift. Among equal texts, the id does. */
function cardNamed({ id, checksum, column }) {
  const isAlike = (card) => card.dataset.checksum === checksum && columnOf(card) === column;
  const alike = cards().filter(isAlike);
  return alike.find((card) => card.dataset.id === id) ?? alike[0];
}
