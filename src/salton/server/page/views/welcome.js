// What is shown before there is a query.

import { canEmbed, info, MODES, offeredModes } from "../core/corpus.js";
import { el } from "../core/dom.js";
import { counted, shortened } from "../core/format.js";
import { labelledQueries } from "../core/labels.js";
import { message } from "./messages.js";
import { link, state } from "../core/state.js";

const MOST_QUERIES = 5;

export function welcome() {
  if (!info.documents) {
    const command = el("pre", {}, "salton index INDEX SOURCE");
    const cure = el("p", {}, "Add a file or a folder to it, and they will appear here.");
    return message("This index has no documents", cure, command);
  }
  const isSearch = state.view === "search";
  const invitation = isSearch
    ? "Hits come as you type. Label them, and Evaluate shows which mode serves your queries best."
    : "Type a query to see each mode’s hits side by side. A label counts for every mode at once.";
  const modes = offeredModes().map((m) => [
    el("dt", {}, MODES[m].name),
    el("dd", {}, MODES[m].about),
  ]);
  const queries = labelledQueries()
    .slice(-MOST_QUERIES)
    .map((q) => el("li", {}, el("a", { href: link({ q }), dir: "auto" }, shortened(q, 90))));
  return message(
    isSearch ? `Search ${counted(info.documents, "document")}` : "One query, several modes",
    el("p", {}, invitation),
    isSearch && el("a.button", { href: link({ browse: true }) }, "Browse the documents"),
    el("dl.modes", {}, modes),
    info.model !== null &&
      !canEmbed() &&
      el("p", {}, "This index holds your own vectors, which only More like this can use here."),
    queries.length > 0 && [el("h3", {}, "Labelled queries"), el("ul.queries", {}, queries)],
  );
}
