// A document's whole text, with its matches and the passage that it was found by.

import { latestOnly, post } from "../core/api.js";
import { watchCommits } from "../core/commits.js";
import { documentText } from "./document-text.js";
import { byId, el, fill } from "../core/dom.js";
import { fieldValue, sentence } from "../core/format.js";
import { hitOf } from "./hits.js";
import { codePoints } from "../core/marking.js";
import { withNeighbours } from "./neighbours.js";
import { placeIn, titleOf, trailOf } from "../core/place.js";
import { go, state } from "../core/state.js";

const dialog = byId("reader");
const nextSignal = latestOnly();
const OUTDATED = "The index has changed since this was opened, so this text may be out of date.";
const notice = el("p.outdated", { role: "status" });
let openedAt; // the state for which the open document was drawn

export function startReader() {
  dialog.addEventListener("close", () => {
    if (state.doc && !dialog.open) go({ doc: "" });
  });
  watchCommits(() => dialog.open && fill(notice, OUTDATED));
}

export async function showReader() {
  const signal = nextSignal();
  const id = state.doc;
  if (!id) return dialog.close();
  // After a commit the id may name other text, which must not replace what is being read.
  if (dialog.open && openedAt === JSON.stringify(state)) return;
  openedAt = null;
  try {
    const found =
      hitOnScreen(id) ?? (await post("documents/get", { ids: [id] }, signal)).documents[0];
    if (found) {
      open(titleOf(found), trailOf(found), factsOf(found), withNeighbours(found, textOf(found)));
      openedAt = JSON.stringify(state);
    } else {
      open("No such document", "", el("p", {}, `The index has no document with the id ${id}.`));
    }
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
  fill(notice);
  fill(dialog, el("div.top", {}, heading, close), notice, scroller);
  if (!dialog.open) dialog.showModal();
  scroller.focus();
  const passage = [...dialog.querySelectorAll(".passage")];
  if (passage.at(-1)?.getBoundingClientRect().bottom > innerHeight) {
    scroller.scrollTop = passage[0].offsetTop - scroller.clientHeight / 4;
  }
}

function factsOf({ id, location, fields }) {
  const source = location ? [["source", placeIn(location, String)]] : [];
  const facts = [["id", id], ...source, ...Object.entries(fields)];
  const row = ([name, value]) => [el("dt", {}, name), el("dd", { dir: "auto" }, fieldValue(value))];
  return el("dl.facts", {}, facts.map(row));
}

function textOf(found) {
  if (!found.text.trim()) return el("p", {}, "This document has no text.");
  if (!found.highlights) return documentText(found);
  const { text, passage, snippet, highlights, text_matches: inText = [] } = found;
  const { length } = codePoints(text);
  const inSnippet = highlights.matches.map((span) => span.map((at) => at + highlights.start));
  // In a huge text, the snippet can lie past the part that the server has marked.
  const beyond = inSnippet.filter(([start]) => start >= (inText.at(-1)?.[1] ?? 0));
  // A whole document as the query would mark nearly every word.
  const matches = state.like ? [] : [...inText, ...beyond];
  const isPart = ([start, end]) => start < end && end - start < length;
  // Keywords score the whole text, so there the snippet stands in for a passage.
  const shown = [highlights.start, highlights.start + codePoints(snippet).length];
  const span = [[passage.start, passage.end], ...(inSnippet.length ? [shown] : [])].find(isPart);
  return documentText(found, matches, span);
}
