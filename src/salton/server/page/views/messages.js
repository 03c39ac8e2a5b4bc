// What stands in for hits, or goes with them.

import { el } from "../core/dom.js";
import { quoted, sentence } from "../core/format.js";
import { codePoints, marked } from "../core/marking.js";
import { link, state } from "../core/state.js";

const HEADINGS = {
  busy: "The server is busy",
  unreachable: "The server cannot be reached",
  refused: "That cannot be searched",
};

export const message = (heading, ...body) => el("div.message", {}, el("h2", {}, heading), body);

export function notesOf(notes) {
  const items = notes.map((note) => el("li", {}, sentence(note)));
  return notes.length > 0 && el("ul.notes", {}, items);
}

export function correctionOf({ query, corrected }) {
  const typed = el("a", { href: link({ typed: true }) }, el("bdi", {}, quoted(query)));
  const shown = ["Showing hits for ", el("bdi", {}, quoted(corrected ?? ""))];
  return corrected !== null && el("p.notes.corrected", {}, shown, ". Search instead for ", typed);
}

/** A label belongs to the query's text, and Evaluate takes every word of that as whole. */
export function prefixNote(word) {
  const typed = el("a", { href: link({ typed: true }) }, "search as typed");
  const shown = ["Showing hits for words that start with ", el("bdi", {}, quoted(word))];
  return el("p.notes.unfinished", {}, shown, ". Finish the word before you label, or ", typed, ".");
}

/** Without `retry`, no button is offered. */
export function errorMessage(error, retry) {
  const { where, position, kind } = error;
  const hasPosition = Number.isInteger(position);
  let heading = HEADINGS[kind] ?? "Something went wrong";
  if (where) heading = "The filter needs a correction";
  else if (hasPosition) heading = "The query needs a correction";
  else if (kind === "refused" && state.view === "evaluate") heading = "That cannot be evaluated";
  const points = codePoints(`${where ?? state.q} `);
  const at = Math.min(position, points.length - 1);
  const body = [
    hasPosition && el("pre", {}, marked(points, [[at, at + 1]])),
    el("p", {}, sentence(error.message)),
    where !== undefined && el("a.button", { href: link({ where: "" }) }, "Remove the filter"),
    retry !== undefined && kind !== "refused" && el("button", { onclick: retry }, "Try again"),
  ];
  return el("div.message.error", { class: where && "bad-filter" }, el("h2", {}, heading), body);
}
