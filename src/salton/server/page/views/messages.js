// What stands in for hits, or goes with them.

import { el } from "../core/dom.js";
import { sentence } from "../core/format.js";
import { codePoints, marked } from "../core/marking.js";
import { link, state } from "../core/state.js";

const HEADINGS = {
  busy: "The server is busy",
  unreachable: "The server cannot be reached",
  refused: "That cannot be searched",
};

export const message = (heading, ...body) => el("div.message", {}, el("h2", {}, heading), body);

export function notesOf(notes) {
  const item = (note) => {
    // The server's cure for this one is an option that the page has a link for.
    const [fact, cure] = note.split("; per_file");
    const all = cure !== undefined && [
      " ",
      el("a", { href: link({ sections: true }) }, "List all"),
    ];
    return el("li", {}, sentence(fact), all);
  };
  return notes.length > 0 && el("ul.notes", {}, notes.map(item));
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
