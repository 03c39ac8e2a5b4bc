// Likely ends for the word that is being typed.

import { completionOf } from "../core/completion.js";
import { byId, el, fill } from "../core/dom.js";
import { pointerReleased } from "../core/pressing.js";
import { endTyping, go, state } from "../core/state.js";

const MOST_SHOWN = 5;
const input = byId("query");
const list = byId("suggestions");

export function startSuggestions() {
  input.addEventListener("keydown", (event) => {
    const isAtEnd = input.selectionStart === input.value.length;
    const isPlain = !event.shiftKey && !event.altKey && !event.isComposing;
    if (event.key === "ArrowRight" && isAtEnd && isPlain) list.querySelector("button")?.click();
  });
  // The focus stays in the query box, so that typing can go on.
  list.addEventListener("mousedown", (event) => event.preventDefault());
}

export async function showSuggestions() {
  const { q, view } = state;
  const texts = view === "evaluate" ? [] : (await completionOf(state)).suggestions;
  await pointerReleased();
  const items = texts.slice(0, MOST_SHOWN).map((text) => suggestion(text, q));
  if (q === state.q) fill(list, items);
}

function suggestion(text, typed) {
  const onclick = () => {
    // It would undo what has been typed since.
    if (input.value !== typed) return;
    input.focus();
    go({ q: text }, true);
    endTyping();
  };
  const word = text.split(/\s/).at(-1);
  return el("li", {}, el("button.quiet", { "data-name": word, onclick }, el("bdi", {}, word)));
}
