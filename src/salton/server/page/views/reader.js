// A document's whole text, with the passage that it was found by.

import { latestOnly, post } from "../core/api.js";
import { byId, el, fill } from "../core/dom.js";
import { fieldValue, sentence } from "../core/format.js";
import { hitOf } from "./hits.js";
import { codePoints, marked } from "../core/marking.js";
import { placeIn, titleOf, trailOf } from "../core/place.js";
import { go, state } from "../core/state.js";

const dialog = byId("reader");
const nextSignal = latestOnly();

export function startReader() {
  dialog.addEventListener("close", () => {
    if (state.doc && !dialog.open) go({ doc: "" });
  });
}

export async function showReader() {
  const signal = nextSignal();
  const id = state.doc;
  if (!id) return dialog.close();
  try {
    const found =
      hitOnScreen(id) ?? (await post("documents/get", { ids: [id] }, signal)).documents[0];
    if (found) open(titleOf(found), trailOf(found), factsOf(found), textOf(found));
    else open("No such document", "", el("p", {}, `The index has no document with the id ${id}.`));
  } catch (error) {
    if (!signal.aborted)
      open("The document cannot be read", "", el("p", {}, sentence(error.message)));
  }
}

/** In Compare a document is listed with a passage for each mode, and the focus says which. */
function hitOnScreen(id) {
  const cards = [document.activeElement.closest(".hit"), ...document.querySelectorAll(".hit")];
  return hitOf(cards.find((card) => card?.dataset.id === id));
}

function open(title, trail, ...body) {
  const heading = el(
    "div",
    {},
    trail !== "" && el("p", {}, trail),
    el("h2", { id: "reader-title", dir: "auto" }, title),
  );
  const close = el(
    "button.quiet",
    { "data-closes": true },
    "Close ",
    el("kbd", { "aria-hidden": "true" }, "Esc"),
  );
  const scroller = el("div.reading", { tabindex: 0, role: "region", "aria-label": "Text" }, body);
  fill(dialog, el("div.top", {}, heading, close), scroller);
  if (!dialog.open) dialog.showModal();
  scroller.focus();
  const passage = dialog.querySelector(".passage");
  if (passage?.getBoundingClientRect().bottom > innerHeight) {
    scroller.scrollTop = passage.offsetTop - scroller.clientHeight / 4;
  }
}

function factsOf({ id, location, fields }) {
  const source = location ? [["source", placeIn(location, String)]] : [];
  const facts = [["id", id], ...source, ...Object.entries(fields)];
  const row = ([name, value]) => [el("dt", {}, name), el("dd", { dir: "auto" }, fieldValue(value))];
  return el("dl.facts", {}, facts.map(row));
}

function textOf({ text, passage, snippet, highlights }) {
  if (!text.trim()) return el("p", {}, "This document has no text.");
  if (!highlights) return el("div.text", { dir: "auto" }, text);
  const points = codePoints(text);
  const matches = highlights.matches.map((span) => span.map((at) => at + highlights.start));
  const isPart = ([start, end]) => start < end && end - start < points.length;
  // Keywords score the whole text, so there the snippet stands in for a passage.
  const shown = [highlights.start, highlights.start + codePoints(snippet).length];
  const span = [[passage.start, passage.end], ...(matches.length ? [shown] : [])].find(isPart);
  const nodes = span
    ? [
        marked(points, matches, 0, span[0]),
        el("mark.passage", {}, marked(points, matches, ...span)),
        marked(points, matches, span[1]),
      ]
    : marked(points, matches);
  return el("div.text", { dir: "auto" }, nodes);
}
