// Which mode does best on the index's labels.

import { get, post } from "../core/api.js";
import { systemName, systemsIn } from "../core/corpus.js";
import { el } from "../core/dom.js";
import * as tables from "./evaluation-tables.js";
import { counted } from "../core/format.js";
import { keysSettled } from "./label-keys.js";
import { loadLabels } from "../core/labels.js";
import { message, notesOf } from "./messages.js";
import { link } from "../core/state.js";
import { verdictOf } from "./verdict.js";

export async function evaluateView(state, signal) {
  await keysSettled();
  await loadLabels();
  const kept = await get("labels/export", signal);
  const grades = Object.values(kept.qrels).flatMap(Object.values);
  if (!grades.some(Boolean))
    return [invitation(), Object.keys(kept.queries).length > 0 && exporting(kept)];
  const modes = systemsIn(state);
  // A query without a relevant label scores 0 in every mode, so it is no evidence for any.
  const report = await post("evaluate", { modes, answerable_only: true }, signal);
  const named = (note) =>
    note.replace(/^\S+/, (word) => (modes.includes(word) ? systemName(word) : word));
  const { heading, text } = verdictOf(report);
  const { labels, documents } = report.about;
  const basis = `from ${counted(labels, "label")} on ${counted(documents, "document")}, unfiltered`;
  return [
    el("div.verdict", {}, el("h2", {}, heading), el("p", {}, text)),
    notesOf([basis, ...report.notes.map(named), ...caveats(report.about, kept)]),
    tables.meansTable(report),
    tables.comparisonsTable(report),
    tables.metricsTable(report),
    tables.queriesTable(report, kept),
    exporting(kept),
  ];
}

function caveats({ queries }, kept) {
  const leftOut = Object.keys(kept.queries).length - queries;
  const some = counted(leftOut, "query", "queries");
  return leftOut > 0 ? [`left out: ${some} with no relevant label`] : [];
}

function invitation() {
  const key = (name) => el("kbd", {}, name);
  return message(
    "No hit is labelled relevant yet",
    el(
      "p",
      {},
      ["Search for something you know, and mark its hits with ", key("r"), " for relevant or "],
      [key("x"), " for not. This view then measures each mode against your labels. "],
      "Labelling in Compare is fairest, since every mode’s hits get judged.",
    ),
    el("a.button", { href: link({ view: "compare" }) }, "Start labelling"),
  );
}

/** The same two files as `salton labels --export` writes. */
function exporting({ queries, qrels, fingerprints = {} }) {
  const lines = Object.entries(queries).map(([_id, text]) => {
    const ids = Object.keys(qrels[_id]).filter((id) => Object.hasOwn(fingerprints, id));
    const own = Object.fromEntries(ids.map((id) => [id, fingerprints[id]]));
    return JSON.stringify({ _id, text, ...(ids.length > 0 && { fingerprints: own }) });
  });
  const button = (name, text) =>
    el("button", { onclick: () => download(name, `${text}\n`) }, `Save ${name}`);
  return tables.section(
    "Export",
    "The index keeps these labels, and eval, calibrate and tune use them when given none.",
    el(
      "div.cures",
      {},
      button("queries.jsonl", lines.join("\n")),
      button("qrels.json", JSON.stringify(qrels, null, 2)),
    ),
    el("pre", {}, "salton eval INDEX --queries queries.jsonl --qrels qrels.json --answerable-only"),
  );
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  el("a", { href, download: name }).click();
  // Some browsers read the address only after the click has returned.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
