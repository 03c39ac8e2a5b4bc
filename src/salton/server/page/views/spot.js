// The reader's spot among the hits, kept while they are drawn anew.

import { byId } from "../core/dom.js";

const view = byId("view");
const cards = () => [...view.querySelectorAll(".hit")];
const controlsOf = (card) => [...card.querySelectorAll("a, button")];
const columnOf = (card) => card.closest(".column")?.ariaLabel ?? "";
const nameOf = (card) => ({ ...card.dataset, column: columnOf(card) });

/** The scroll position and the focused hit, or null while the hits are those of another state. */
export function spotOnScreen() {
  if (view.hasAttribute("aria-busy")) return null;
  const card = document.activeElement.closest(".hit");
  return { scroll: scrollY, hit: card && nameOf(card) };
}

export function returnTo({ scroll, hit }, takesFocus) {
  const title = hit && cardNamed(hit)?.querySelector(".title");
  if (takesFocus) (title || view).focus({ preventScroll: true });
  scrollTo(0, scroll);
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
  const anchor = view.querySelector(".hit:hover") ?? card;
  const held = anchor && { name: nameOf(anchor), top: anchor.getBoundingClientRect().top };
  const scroll = scrollY;

  replace();

  explained.forEach((each) => cardNamed(each)?.querySelector("[aria-keyshortcuts=w]")?.click());
  const same = name && cardNamed(name);
  if (hadFocus) ((same && controlsOf(same)[control]) || view).focus({ preventScroll: true });
  const moved = held && scroll > 0 && cardNamed(held.name);
  if (moved) scrollBy(0, moved.getBoundingClientRect().top - held.top);
  else scrollTo(0, scroll);
}

/** The text decides, since ids shift. Among equal texts, the id does. */
function cardNamed({ id, checksum, column }) {
  const isAlike = (card) => card.dataset.checksum === checksum && columnOf(card) === column;
  const alike = cards().filter(isAlike);
  return alike.find((card) => card.dataset.id === id) ?? alike[0];
}
